package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.daemon.core.SimSubmission.job;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.jobd.daemon.model.HostConfig;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.status.JobStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Who goes first, and who gives way. Hosts a and b only submit. */
class OrderTest {
  private final Simulation cluster = new Simulation(1);
  private final SimHost a = cluster.add("a", 0);
  private final SimHost b = cluster.add("b", 0);

  private SimHost worker(String name, int slots, long jobMillis) {
    SimHost host = cluster.add(name, slots);
    host.runner.millis = () -> jobMillis;
    return host;
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void priorityComesFirstAndThenAge() {
    worker("w", 1, 100);
    job().from(cluster.start().host("a"));
    List<SimSubmission.Submitted> jobs = new ArrayList<>();
    for (int priority : List.of(-1, 1, 9, 1, 5)) {
      cluster.run(5);
      jobs.add(job().priority(priority).time(1000 - jobs.size()).from(priority == 9 ? b : a));
    }
    cluster.run(1000);
    assertThat(Stream.of(2, 4, 1, 3, 0).map(n -> jobs.get(n).startedMillis())).isSorted();
  }

  @Test
  void usersShareEvenlyHoweverManyHostsTheySubmitFrom() {
    worker("w", 4, 100);
    cluster.start();
    List<SimSubmission.Submitted> anns =
        List.of(job().tasks(200).from(a), job().tasks(200).from(b));
    SimSubmission.Submitted bobs = job().by("bob").tasks(200).from(cluster.run(50).host("a"));
    cluster.run(4000);
    assertThat(bobs.runs().size()).isBetween(76, 82);
    assertThat(anns).allSatisfy(job -> assertThat(job.runs().size()).isBetween(38, 44));
  }

  @Test
  void onOneSlotSubmittersTakeTurns() {
    worker("w", 1, 100);
    job().tasks(100).from(cluster.start().host("a"));
    SimSubmission.Submitted late = job().from(cluster.run(250).host("b"));
    assertThat(cluster.run(100).runs).last().isEqualTo(late.runs().get(0));
  }

  @Test
  void onlyAJobThatEndsInTimePassesAWideOne() {
    worker("w", 4, 10_000);
    SimSubmission.Submitted first = job().cpus(2).time(10_000).from(cluster.start().host("a"));
    SimSubmission.Submitted wide = job().exclusive().from(cluster.run(10).host("a"));
    cluster.run(10);
    SimSubmission.Submitted untimed = job().by("bob").from(b);
    SimSubmission.Submitted slow = job().time(20_000).from(a);
    SimSubmission.Submitted stream = job().time(1000).tasks(30).from(a);
    cluster.run(9900);
    assertThat(stream.runs()).hasSize(18);
    assertThat(wide.reason()).isEqualTo("waiting for a whole host");
    assertThat(untimed.reason()).contains("behind a larger job");
    cluster.run(200);
    assertThat(wide.startedMillis() - first.startedMillis()).isBetween(10_000L, 10_005L);
    assertThat(List.of(untimed.runs(), slow.runs())).allMatch(List::isEmpty);
  }

  @Test
  void nothingPassesAJobThatWaitsForOneWithNoTimeLimit() {
    worker("w", 2, 1000);
    job().from(cluster.start().host("a"));
    SimSubmission.Submitted wide = job().cpus(2).from(cluster.run(10).host("a"));
    SimSubmission.Submitted quick = job().time(1).from(cluster.run(10).host("a"));
    cluster.run(5000);
    assertThat(quick.startedMillis()).isGreaterThan(wide.startedMillis());
  }

  @ParameterizedTest
  @MethodSource("org.jobd.daemon.core.PromiseTest#seeds")
  void noStreamOfSmallJobsStarvesAWideOne(int seed) {
    Random random = new Random(seed);
    worker("w", 8, 0).runner.millis = () -> 50 + random.nextInt(450);
    cluster.start();
    Stream.of("ann", "bob", "cy")
        .forEach(
            user ->
                job()
                    .by(user)
                    .tasks(300)
                    .time(random.nextInt(2) * 500L)
                    .from(random.nextBoolean() ? a : b));
    a.burst(100, "gcc", 1);
    cluster.run(random.nextInt(1000));
    SimSubmission.Submitted wide = job().by("dee").cpus(2 + random.nextInt(7)).from(b);
    cluster.run(1100);
    assertThat(wide.runs()).hasSize(1);
  }

  @Test
  void anUrgentJobEvictsWhatItNeedsOnOneHostAndTheVictimRunsAgain() {
    Stream.of("w", "x", "y").forEach(name -> worker(name, 2, 5000));
    SimSubmission.Submitted low = job().preemptible().tasks(6).from(cluster.start().host("a"));
    SimSubmission.Submitted equal = job().from(cluster.run(100).host("b"));
    SimSubmission.Submitted urgent = job().priority(1).from(cluster.run(100).host("b"));
    cluster.run(3000);
    assertThat(List.of(urgent.runs().size(), equal.runs().size())).containsExactly(1, 0);
    assertThat(low.runs()).filteredOn(run -> run.result != null).hasSize(1);
    cluster.run(20_000);
    assertThat(low.stored())
        .extracting(JobStatus::state, JobStatus::attempts)
        .containsExactly(JobStatus.State.FINISHED, 2);
  }

  @Test
  void nothingIsEvictedInVainAndTheLeastUrgentGoFirst() {
    worker("w", 4, 5000);
    job().from(cluster.start().host("a"));
    List<SimSubmission.Submitted> low =
        Stream.of(-1, -3, -2)
            .map(priority -> job().preemptible().priority(priority).from(a))
            .toList();
    SimSubmission.Submitted whole = job().exclusive().priority(1).from(cluster.run(100).host("b"));
    assertThat(cluster.run(2000).runs).allMatch(run -> run.result == null);
    whole.cancel();
    List<SimJob> attached = b.burst(2, "gcc", 1000);
    cluster.run(20);
    assertThat(attached).allMatch(SimJob::started);
    assertThat(low)
        .extracting(job -> job.runs().get(0).result != null)
        .containsExactly(false, true, true);
  }

  @Test
  void nothingIsEvictedForMemoryThatOtherProgramsHold() {
    SimHost worker = worker("w", 2, 30_000);
    cluster.start();
    worker.updateLoad(0, 12 * Simulation.GIB);
    SimSubmission.Submitted low = job().preemptible().memory(8 * Simulation.GIB).from(a);
    SimSubmission.Submitted large =
        job().priority(1).memory(14 * Simulation.GIB).from(cluster.run(6000).host("b"));
    SimSubmission.Submitted small = job().from(cluster.run(6000).host("b"));
    assertThat(cluster.run(10).runs)
        .containsExactly(low.runs().get(0), small.runs().get(0))
        .allMatch(run -> run.result == null);
    large.cancel();
  }

  @Test
  void aJobWaitsForAMetricAndIsRefusedOverALabelOrASize() {
    SimHost worker = worker("w", 2, 100);
    worker.labels = Map.of("os", "old");
    worker.types.put(
        "gcc",
        new HostConfig.TypeLimit(
            2,
            0,
            new JobTemplate(
                Map.of(), new JobTemplate.Ceilings(9, Long.MAX_VALUE, Long.MAX_VALUE, 9, 5))));
    cluster.start();
    worker.node.admission().updateMetrics(Map.of("gpus", "0"), Optional.empty());
    SimSubmission.Submitted job = job().require("gpus>=1,os=old").from(cluster.run(10).host("a"));
    assertThat(cluster.run(20_000).runs).isEmpty();
    assertThat(job.reason()).contains("w does not meet gpus>=1 (it has 0)");
    worker.node.admission().updateMetrics(Map.of("gpus", "1"), Optional.empty());
    assertThat(cluster.run(10).runs).hasSize(1);
    Map.of(
            "os=new",
            job().require("os=new"),
            "3 slots",
            job().cpus(3),
            "of memory",
            job().memory(17 * Simulation.GIB),
            "--priority 5",
            job().priority(6),
            "-n 3",
            job().ranks(3))
        .forEach(
            (cause, ask) ->
                assertThat(a.node.placement().whyNever(ask.constraints())).contains(cause));
  }

  @Test
  void aWorkstationServesOtherHostsOnlyWhileItsOwnerIsAway() {
    SimHost desk = worker("w", 3, 20_000);
    desk.idleForMillis = 5000;
    SimSubmission.Submitted guest = job().from(cluster.start().host("a"));
    SimSubmission.Submitted own = job().from(desk);
    desk.node.workstation().updatePresence(false);
    assertThat(cluster.run(5000).runs).isEqualTo(own.runs()).hasSize(1);
    desk.node.workstation().updatePresence(false);
    SimJob attached = cluster.run(10).host("a").submit("gcc", 1000);
    assertThat(cluster.run(10).runs).hasSize(2);

    desk.node.workstation().updatePresence(true);
    cluster.run(2000);
    assertThat(a.statusOf("w").state()).isEqualTo(HostStatus.State.OWNER_ACTIVE);
    assertThat(guest.reason()).contains("w is owner-active");
    assertThat(own.runs().get(0).result).isNull();
    assertThat(attached.process.lowered && attached.outcome == SimJob.EndState.SUCCEEDED).isTrue();

    cluster.run(3000).host("w").node.workstation().updatePresence(false);
    assertThat(cluster.run(10).runs).last().isEqualTo(guest.runs().get(1));
  }

  @Test
  void aJobThatSavesItsStateOutlivesItsHostWithNoRetries() {
    Stream.of("w", "x").forEach(name -> worker(name, 1, 30_000));
    SimSubmission.Submitted job = job().checkpoint().from(cluster.start().host("a"));
    SimHost first = cluster.run(100).host(job.hosts().get(0));
    first.crash();
    first.runner.reboot();
    cluster.run(60_000);
    assertThat(job.hosts()).containsExactlyInAnyOrder("w", "x");
    assertThat(job.stored().state()).isEqualTo(JobStatus.State.FINISHED);
  }
}
