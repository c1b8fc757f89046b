package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.daemon.core.Simulation.GIB;
import static org.jobd.daemon.core.Simulation.countByHost;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PlacementTest {
  private Simulation cluster = Simulation.of(3, 4);

  private SimHost a() {
    return cluster.host("a");
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void aBurstSpreadsBeforeAnyHostHasAnswered() {
    List<SimJob> jobs = a().burst(6, "gcc", 1000);
    cluster.run(1);
    assertThat(countByHost(jobs)).isEqualTo(Map.of("a", 2L, "b", 2L, "c", 2L));
  }

  @Test
  void tiesRotate() {
    for (int i = 0; i < 9; i++) {
      a().submit("gcc", 1);
      cluster.run(10);
    }
    assertThat(countByHost(cluster.jobs)).isEqualTo(Map.of("a", 3L, "b", 3L, "c", 3L));
  }

  @Test
  void loadRanksHostsButDoesNotShutThem() {
    cluster.host("b").updateLoad(9, 16 * GIB);
    cluster.run(300);
    List<SimJob> first = a().burst(8, "gcc", 1000);
    cluster.run(1);
    List<SimJob> more = a().burst(4, "gcc", 1000);
    cluster.run(1);
    assertThat(countByHost(first)).isEqualTo(Map.of("a", 4L, "c", 4L));
    assertThat(countByHost(more)).isEqualTo(Map.of("b", 4L));
  }

  @Test
  void theLoadThatOurOwnJobsLeftBehindIsNotHeldAgainstAHost() {
    for (int i = 0; i < 4; i++) {
      a().submit("gcc", 300_000, "b");
    }
    cluster.run(300_001).host("b").updateLoad(4, 16 * GIB);
    assertThat(cluster.run(300).host("a").statusOf("b").record().load().otherProcesses()).isZero();
  }

  @Test
  void aHostShortOfMemoryIsPassedOver() {
    cluster = new Simulation(1);
    Stream.of("a", "b").forEach(name -> cluster.add(name, 4).type("link", 4, 2 * GIB));
    cluster.start().host("a").updateLoad(0, GIB);
    cluster.run(300);
    List<SimJob> jobs = a().burst(3, "link", 100);
    cluster.run(1);
    assertThat(countByHost(jobs)).isEqualTo(Map.of("b", 3L));
  }

  @Test
  void waitingJobsStartInOrderWithinARoundTripAndSendNothingMeanwhile() {
    a().burst(12, "gcc", 5000);
    List<SimJob> waiting = a().burst(100, "gcc", 10);
    cluster.run(10);
    List<Object> sent = new ArrayList<>();
    a().onMessageSent = sent::add;
    cluster.run(4900);
    assertThat(sent)
        .noneMatch(
            message ->
                message instanceof ToExecutor.Ticket || message instanceof ToExecutor.Withdraw);

    cluster.run(200);
    assertThat(waiting).allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED);
    assertThat(waiting.get(0).waitedMillis()).isEqualTo(5000);
    assertThat(waiting.stream().map(SimJob::waitedMillis))
        .isSortedAccordingTo(Comparator.comparing(millis -> (millis + 5) / 10));
  }

  @Test
  void oneWaitingJobTakesWhicheverHostComesFreeFirst() {
    for (String host : List.of("a", "b", "c")) {
      IntStream.range(0, 4)
          .forEach(
              i -> cluster.host("b").submit("gcc", host.equals("c") && i == 0 ? 700 : 9000, host));
    }
    cluster.run(300);
    SimJob job = a().submit("gcc", 10);
    cluster.run(402);
    assertThat(job.host).isEqualTo("c");
  }

  @Test
  void ticketsDoNotGrowWithTheQueue() {
    List<Object> sent = new ArrayList<>();
    a().onMessageSent = sent::add;
    a().burst(5000, "gcc", 10);
    assertThat(sent).hasSize(12 + 12);
  }

  @Test
  void whatNoHostCouldTakeIsRefusedAtOnce() {
    assertThat(a().submit("gcx", 1).message)
        .contains("unknown job type 'gcx'", "default, gcc, link");
    assertThat(a().submit("gcc", 1, "z").message).contains("unknown host 'z'", "a, b, c");

    cluster
        .host("b")
        .node
        .configure(cluster.host("b").type("link", 0, 0).type("gcc", 4, 99 * GIB).config());
    cluster.run(1);
    assertThat(a().submit("link", 1, "b").message).contains("b has no slots for link");
    assertThat(a().submit("gcc", 1, "b").message)
        .contains("b has 16.0G of memory and the job needs 99.0G");
  }

  @Test
  void aJobWhoseOnlyHostIsDownWaitsForItButNotPastLostAfter() {
    cluster.host("b").crash();
    SimJob tooEarly = a().submit("gcc", 1, "b");
    cluster.run(9000);
    SimJob inTime = a().submit("gcc", 1, "b");
    assertThat(tooEarly.outcome).isNull();
    cluster.run(1000).host("b").recover();
    assertThat(tooEarly.message).contains("b is down (connection refused)");
    cluster.run(10);
    assertThat(inTime.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);
  }

  @Test
  void aCancelledJobNeverRuns() {
    a().burst(12, "gcc", 100);
    SimJob job = a().submit("gcc", 1);
    cluster.run(50);
    job.killCaller();
    cluster.run(1000);
    assertThat(job.started()).isFalse();
  }

  @Test
  void workThatHadNotStartedOnAFrozenHostGoesElsewhere() {
    cluster.host("b").frozen = true;
    List<SimJob> jobs = a().burst(12, "gcc", 10);
    cluster.run(600);
    assertThat(jobs)
        .allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED && !job.host.equals("b"));
  }

  @Test
  void aLossIsReportedOnlyOnceTheLeaseHasRunOut() {
    SimJob job = a().submit("gcc", 99_000, "b");
    cluster.run(1000).cut("b", "a");
    cluster.run(10_000);
    assertThat(job.outcome).isNull();
    cluster.run(1300);
    assertThat(job.message).contains("lost host b");
  }

  @Test
  void aLossIsReportedAtOnceWhenTheHostComesBackWithoutTheJob() {
    SimJob job = a().submit("gcc", 99_000, "b");
    cluster.run(1000).host("b").crash();
    cluster.run(1000).host("b").recover();
    cluster.run(10);
    assertThat(job.message).contains("its jobd restarted");
  }
}
