package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.daemon.core.Simulation.GIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.resource.Constraints;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AdmissionTest {
  private final Simulation cluster = new Simulation(1);
  private final SimHost a = cluster.add("a", 0);
  private final SimHost b = cluster.add("b", 0);
  private final SimHost worker =
      cluster
          .add("worker", 2)
          .type("link", 1, 0)
          .type("big", 2, 10 * GIB)
          .type("small", 2, 4 * GIB);

  @BeforeEach
  void start() {
    cluster.start();
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void submittersTakeTurnsAndEachOnesOldestGoesFirst() {
    List<SimJob> jobs = new ArrayList<>();
    for (SimHost submitter : List.of(a, a, a, b, a, b, b, a)) {
      jobs.add(submitter.submit("link", 100));
      cluster.run(5);
    }
    cluster.run(1000);
    assertThat(Stream.of(0, 3, 1, 5, 2, 6, 4, 7).map(n -> jobs.get(n).startedMicros))
        .doesNotContain(-1L)
        .isSorted();
  }

  @Test
  void aTypeAtItsLimitHoldsUpNoOther() {
    a.burst(3, "link", 1000);
    SimJob compile = b.submit("gcc", 1);
    cluster.run(5);
    assertThat(compile.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);
  }

  @Test
  void aJobThatWaitsBesideFreeSlotsIsToldOfItsTypesLimit() {
    SimJob second = a.burst(2, "link", 1000).get(1);
    cluster.run(500);
    assertThat(a.node.placement().whyWaiting(second.constraints))
        .isEqualTo("waiting for a slot of type link");
  }

  @Test
  void memoryIsNotPromisedTwice() {
    List<SimJob> jobs = a.burst(2, "big", 20_000);
    cluster.run(19_000);
    assertThat(jobs).extracting(SimJob::started).containsExactly(true, false);
    assertThat(a.node.placement().whyWaiting(jobs.get(1).constraints))
        .isEqualTo("waiting for memory");
  }

  @Test
  void aJobStartsWhenOthersFreeTheMemory() {
    worker.updateLoad(0, GIB);
    SimJob job = a.submit("small", 1);
    SimJob needsNone = a.submit("gcc", 1);
    cluster.run(30_000);
    assertThat(List.of(job.started(), needsNone.started())).containsExactly(false, true);
    worker.updateLoad(0, 5 * GIB);
    cluster.run(1);
    assertThat(job.started()).isTrue();
  }

  @Test
  void aStreamOfSmallJobsDoesNotStarveALargeOne() {
    worker.updateLoad(0, 12 * GIB);
    a.submit("small", 100);
    cluster.run(10);
    SimJob large = b.submit("big", 1);
    for (int i = 0; i < 20; i++) {
      cluster.run(50);
      a.submit("small", 100);
    }
    assertThat(large.waitedMillis()).isBetween(90L, 100L);
  }

  @Test
  void aJobWithNoSlotStartsHoweverBusyTheHostIs() {
    a.burst(5, "gcc", 1000);
    SimJob nested = a.submit(new Constraints("ann", "gcc", Set.of("worker"), 0, List.of()), 1);
    cluster.run(5);
    assertThat(nested.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);
  }

  @Test
  void aFrozenSubmitterHoldsSlotsForOneGrantsLifeAtMost() {
    b.burst(2, "gcc", 100);
    cluster.run(5);
    a.burst(50, "gcc", 100);
    cluster.run(5);
    a.frozen = true;
    SimJob other = b.submit("gcc", 1);
    cluster.run(100 + Timing.GRANT_TIMEOUT_MILLIS + Timing.TICK_MILLIS);
    assertThat(other.started()).isTrue();
  }

  @Test
  void drainingLetsRunningJobsFinishAndStartsNoMore() {
    List<SimJob> jobs = a.burst(3, "gcc", 100);
    cluster.run(5);
    worker.node.admission().drain(true);
    cluster.run(2000);
    assertThat(jobs)
        .extracting(job -> job.outcome)
        .containsExactly(SimJob.EndState.SUCCEEDED, SimJob.EndState.SUCCEEDED, null);
    worker.node.admission().drain(false);
    cluster.run(5);
    assertThat(jobs.get(2).started()).isTrue();
  }

  @Test
  void aJobThatRunsABuildLendsItsSlot() {
    List<SimJob> outer = a.burst(2, "gcc", 1000);
    cluster.run(5);
    SimJob recipe = a.submit("gcc", 10);
    Runnable takeBack = worker.node.admission().lend(outer.get(0).attached.id(), "ann");
    cluster.run(20);
    assertThat(recipe.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);
    takeBack.run();
    SimJob later = a.submit("gcc", 10);
    cluster.run(500);
    assertThat(later.started()).isFalse();
  }
}
