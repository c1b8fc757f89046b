package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.jsh.job.Request.ViewPolicy.REPEAT_HERE;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.status.AttemptStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EarlyStartTest {
  private static final long DELAY_MILLIS = 10;

  private final Simulation cluster = Simulation.of(3, 4);
  private final SimHost a = cluster.host("a");

  /** A host names its lease in its first answer, and no job starts early before that. */
  @BeforeEach
  void runAJobOnEachHost() {
    cluster.delayMicros = 1000 * DELAY_MILLIS;
    cluster.hosts.keySet().forEach(host -> a.submitWithViews(anyOf(host), REPEAT_HERE, 2000));
    cluster.run(3000);
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  private static Constraints anyOf(String... hosts) {
    return new Constraints("ann", "gcc", Set.of(hosts), 1, List.of());
  }

  private SimJob command(Constraints constraints) {
    return a.submit(constraints, TransferSpec.NONE, JobKind.COMMAND, 5);
  }

  private long millisUntilStart(SimJob job) {
    cluster.run(700);
    assertThat(job.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);
    return job.waitedMillis();
  }

  @Test
  void aJobWithOneHostStartsWithItsTicket() {
    assertThat(millisUntilStart(command(anyOf("b")))).isEqualTo(DELAY_MILLIS);
  }

  @Test
  void theTimeForWhichAHostHoldsACommandIsNotPartOfItsAttempt() {
    IntStream.range(0, 40).forEach(n -> a.submit(anyOf("b"), 5));
    cluster.run(1000);
    a.recordedAttempts.clear();
    List<SimJob> jobs = Stream.generate(() -> a.submit(anyOf("b"), 100)).limit(12).toList();
    cluster.run(2000);
    assertThat(jobs).allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED);
    assertThat(a.recordedAttempts).hasSize(12);
    for (AttemptStatus attempt : a.recordedAttempts) {
      long middle = (attempt.startMillis() + attempt.endMillis()) / 2;
      assertThat(a.recordedAttempts)
          .filteredOn(other -> other.startMillis() <= middle && middle < other.endMillis())
          .hasSizeBetween(1, 4);
    }
  }

  @Test
  void oneThatCouldGoElsewhereWaitsForItsGrant() {
    assertThat(millisUntilStart(command(anyOf("b", "c")))).isEqualTo(3 * DELAY_MILLIS);
  }

  @Test
  void unlessItsBuildHasAJobThereAlready() {
    a.submit(anyOf("b"), 1000);
    a.submit(anyOf("c"), 1000);
    cluster.run(100);
    assertThat(millisUntilStart(a.submit(anyOf("b", "c"), 5))).isEqualTo(DELAY_MILLIS);
  }

  @Test
  void aViewStartsWithItsTicketAndLeavesASilentHost() {
    a.mounts.put("/own", "a");
    Constraints own = anyOf("b", "c").withDirectories(List.of(a.directory("/own")));
    millisUntilStart(a.submitWithViews(own, REPEAT_HERE, 5));
    assertThat(millisUntilStart(a.submitWithViews(own, REPEAT_HERE, 5))).isEqualTo(DELAY_MILLIS);

    cluster.host("b").frozen = true;
    List<SimJob> jobs =
        Stream.generate(() -> a.submitWithViews(own, REPEAT_HERE, 5)).limit(4).toList();
    cluster.run(2500);
    assertThat(jobs)
        .allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED && job.host.equals("c"));
  }

  @Test
  void aCommandThatArrivesAfterItsLeaseNeverRuns() {
    cluster.host("b").frozen = true;
    SimJob job = command(anyOf("b"));
    cluster.run(12_000);
    assertThat(job.outcome).isEqualTo(SimJob.EndState.LOST);
    cluster.host("b").recover();
    cluster.run(1000);
    assertThat(job.started()).isFalse();
  }

  @Test
  void aJobThatFindsItsHostFullAfterAllGoesToAnother() {
    a.submit(anyOf("b"), 9000);
    a.submit(anyOf("c"), 9000);
    a.submit(anyOf("c"), 9000);
    cluster.run(100);
    IntStream.range(0, 3).forEach(i -> cluster.host("b").submit("gcc", 9000, "b"));
    SimJob job = a.submit(anyOf("b", "c"), 5);
    millisUntilStart(job);
    assertThat(job.attempts).extracting(attempt -> attempt.grant.host()).containsExactly("b", "c");
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 24})
  void shortJobsKeepTheSlotsFullBehindASlowLink(int window) {
    long start = cluster.millis();
    int jobs = cluster.jobs.size() + 1200;
    while (cluster.jobs.size() < jobs || !a.submitted.isEmpty()) {
      while (a.submitted.size() < window && cluster.jobs.size() < jobs) {
        a.submit("gcc", 100);
      }
      cluster.run(1);
    }
    assertThat(cluster.millis() - start).isLessThan(10_600);
  }
}
