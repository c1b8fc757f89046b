package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BatchTest {
  private static final JobControls FREE = new JobControls(false, false, List.of());

  private final Set<String> cancelled = new HashSet<>();
  private Simulation cluster = Simulation.of(3, 2);

  private SimHost a() {
    return cluster.host("a");
  }

  private static BatchSpec spec(String sweep, String queue, int retries, String... hosts) {
    return new BatchSpec(
        "job",
        new Constraints(
            "ann", "gcc", Set.of(hosts), 1, List.of(), queue, true, ResourceRequest.DEFAULT),
        sweep.isEmpty() ? ArraySpec.NONE : ArraySpec.parse(sweep),
        false,
        retries,
        false,
        0);
  }

  private static BatchSpec everywhere(String queue) {
    return new BatchSpec(
        "job",
        new Constraints(
            "ann",
            "gcc",
            new TreeSet<>(Set.of("a", "b", "c")),
            0,
            List.of(),
            queue,
            true,
            ResourceRequest.DEFAULT),
        ArraySpec.NONE,
        true,
        0,
        true,
        0);
  }

  private long submit(BatchSpec spec) {
    return a().store.submit(spec, FREE);
  }

  private String reason(long job) {
    return a().node.batch().find(job).orElseThrow().reason();
  }

  private JobStatus stored(long job) {
    return a().store.jobs.get(job);
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void eachHostTakesTheNextOfAQueueAtOnceAndTheEpilogWaitsForAll() {
    cluster.host("c").runner.millis = () -> 5000;
    IntStream.range(0, 3).forEach(n -> submit(everywhere("blast")));
    cluster.run(1000);
    List<SimRunner.Run> onB = cluster.runs.stream().filter(run -> run.host.equals("b")).toList();
    assertThat(onB).extracting(run -> run.key.run().job()).containsExactly(1L, 2L, 3L);
    assertThat(cluster.runs).hasSize(3 + 3 + 1);
    assertThat(reason(3)).isEqualTo("waiting behind 1@a in queue blast");
    cluster.run(30_000);
    assertThat(cluster.runs.stream().filter(run -> run.key.run().ordinal() == 3))
        .extracting(run -> run.host + run.key.run().job())
        .containsExactly("a1", "a2", "a3");
  }

  @Test
  void aQueueHoldsAcrossSubmittersAndItsJobsSpread() {
    for (SimHost host : cluster.hosts.values()) {
      IntStream.range(0, 10).forEach(n -> host.store.submit(spec("", "one", 0), FREE));
    }
    cluster.run(60_000);
    assertThat(cluster.runs).hasSize(30).extracting(run -> run.host).contains("a", "b", "c");
  }

  @Test
  void aLargeArrayNeitherFloodsHostsNorShutsOutAnAttachedJob() {
    List<Object> sent = new ArrayList<>();
    a().onMessageSent = sent::add;
    long job = submit(spec("1-100000", "", 0));
    assertThat(sent).hasSizeLessThan(20);
    SimJob attached = cluster.run(20).host("a").submit("gcc", 1);
    cluster.run(10_000);
    assertThat(attached.waitedMillis()).as("it gets the next slot").isBetween(50L, 110L);
    a().node.batch().cancel(List.of(job), "enough");
  }

  @Test
  void thousandsOfKindsOfJobAndOfJobsWithNoSlotAreBounded() {
    List<Object> sent = new ArrayList<>();
    cluster.host("b").onMessageSent = sent::add;

    cluster.host("c").runner.millis = () -> 10_000;
    IntStream.range(0, 400)
        .forEach(
            n ->
                submit(
                    new BatchSpec(
                        "job",
                        new Constraints(
                            "ann",
                            "gcc",
                            Set.of("c"),
                            0,
                            List.of(),
                            "",
                            true,
                            ResourceRequest.DEFAULT),
                        ArraySpec.NONE,
                        true,
                        0,
                        false,
                        0)));
    cluster.run(100);
    List<Long> kinds =
        IntStream.range(0, 4500).mapToObj(n -> submit(spec("", "q" + n, 0, "b"))).toList();
    cluster.run(9000);
    a().node.batch().cancel(kinds, "enough");
    assertThat(cluster.host("c").runner.records).hasSize(256);
    assertThat(sent)
        .noneMatch(
            message ->
                message instanceof ToSubmitter.TicketAnswer answer
                    && answer.verdict() == ToSubmitter.Verdict.REFUSED);
  }

  @Test
  void aJobForOneHostIsNotForgottenBehindOneForOthers() {
    submit(spec("", "q", 0, "a", "b"));
    long behind = submit(spec("", "q", 0, "c"));
    cluster.run(1000);
    assertThat(stored(behind).state()).isEqualTo(JobStatus.State.FINISHED);
  }

  @Test
  void aRetryAvoidsTheHostsWhereItFailedWhileAnotherIsUp() {
    cluster.host("c").runner.status = run -> 1;
    cluster.host("c").runner.millis = () -> 1;
    long sweep = submit(spec("1-100", "", 1));
    cluster.run(20_000);
    assertThat(stored(sweep).taskCounts().finished()).isEqualTo(100);

    cluster.host("b").crash();
    long alone = cluster.run(1000).host("a").store.submit(spec("", "", 2, "b", "c"), FREE);
    cluster.run(5000);
    assertThat(stored(alone))
        .extracting(JobStatus::state, JobStatus::attempts)
        .containsExactly(JobStatus.State.FAILED, 3);
  }

  @Test
  void onlyAFewLargeScriptsAreOnTheirWayAtOnceAndSmallOnesPass() {
    cluster = Simulation.of(3, 20);
    a().sendingMillis = 5000;
    BatchSpec small = spec("", "", 0);
    IntStream.range(0, 30)
        .forEach(
            n ->
                submit(
                    new BatchSpec(
                        "large", small.constraints(), ArraySpec.NONE, false, 0, false, 4 << 20)));
    long last = submit(small);
    cluster.run(1000);
    assertThat(cluster.runs).hasSize(5 + 1);
    assertThat(stored(last).state()).isEqualTo(JobStatus.State.FINISHED);
  }

  @Test
  void aRetryKeepsItsPlaceInAQueue() {
    cluster = Simulation.of(1, 2);
    a().runner.status = run -> run.attempt() == 1 ? 1 : 0;
    IntStream.range(0, 3).forEach(n -> submit(spec("", "q", 1)));
    cluster.run(5000);
    assertThat(cluster.runs)
        .extracting(run -> run.key.run().job())
        .containsExactly(1L, 1L, 2L, 2L, 3L, 3L);
  }

  @Test
  void aTaskForAHostThatLeavesTheListFailsAndTheEpilogRuns() {
    cluster.host("c").crash();
    long job = submit(everywhere(""));
    cluster.run(1000);
    a().node.membership().setHosts(cluster.listed().subList(0, 2));
    cluster.run(1000);
    assertThat(stored(job))
        .extracting(JobStatus::status, JobStatus::reason)
        .containsExactly(255, "task c: c left jobd.hosts before it could run");
    assertThat(cluster.runs).hasSize(3);
  }

  @Test
  void theMillionthTaskIsTheLast() {
    JobControls held = FREE.withHeld(true);
    List<Long> jobs =
        LongStream.range(0, 10)
            .mapToObj(n -> a().store.submit(spec("1-100000", "", 0), held))
            .toList();
    assertThat(a().node.batch().reserve(spec("", "", 0), Long.MAX_VALUE)).contains("1,000,000");
    a().node.batch().cancel(jobs, "enough");
    assertThat(a().node.batch().reserve(spec("", "", 0), 100)).contains("heap");
  }

  @Test
  void aJobOnASilentHostStaysRunningUnlessItMayBeTriedAgain() {
    cluster.host("b").runner.millis = () -> 40_000;
    long patient = submit(spec("", "", 0, "b"));
    cluster.host("c").node.admission().drain(true);
    long retried = cluster.run(500).host("a").store.submit(spec("", "", 1, "b", "c"), FREE);
    cluster.run(5000).partition("a", "b");
    cluster.host("c").node.admission().drain(false);
    cluster.run(20_000);
    assertThat(reason(patient)).startsWith("b is silent");
    assertThat(stored(retried))
        .extracting(JobStatus::state, JobStatus::attempts, JobStatus::host)
        .containsExactly(JobStatus.State.FINISHED, 2, "c");
    cluster.heal();
    cluster.run(25_000);
    assertThat(stored(patient).state()).isEqualTo(JobStatus.State.FINISHED);
    assertThat(cluster.runs.get(1).result.ending())
        .as("the attempt that was given up is ended")
        .isEqualTo(Result.Ending.SIGNALLED);
  }

  @Test
  void aJobWaitsForAHostThatIsDownAndSaysSo() {
    cluster.host("b").crash();
    long job = cluster.run(100).host("a").store.submit(spec("", "", 0, "b"), FREE);
    cluster.run(100_000);
    assertThat(reason(job)).contains("b is down");
  }

  @Test
  void aFailureCancelsALongChainOfDependents() {
    cluster.hosts.values().forEach(host -> host.runner.status = run -> 3);
    long last = submit(spec("", "", 2));
    for (int n = 0; n < 5000; n++) {
      last =
          a().store
              .submit(
                  spec("", "", 0),
                  FREE.withDependencies(
                      List.of(new Dependency(Dependency.Kind.SUCCEEDED, new JobId(last, "a")))));
    }
    cluster.run(20_000);
    assertThat(stored(1)).extracting(JobStatus::status, JobStatus::attempts).containsExactly(3, 3);
    assertThat(stored(last).reason()).isEqualTo("it was to run after 5000@a, which was cancelled");
    assertThat(cluster.runs).hasSize(3);
  }

  @ParameterizedTest
  @MethodSource("org.jobd.daemon.core.PromiseTest#seeds")
  void noTaskIsLostOrRepeatedWhateverDies(int seed) {
    cluster = new Simulation(seed);
    Random random = cluster.random;
    Stream.of("a", "b", "c")
        .forEach(
            name ->
                cluster.add(name, 3).runner.millis =
                    () -> random.nextInt(random.nextInt(10) == 0 ? 20_000 : 300));
    cluster.hosts.values().forEach(host -> host.store.stalls = true);
    cluster.delayMicros = 100L << random.nextInt(10);
    cluster.start();
    boolean reboots = seed % 2 == 0;
    for (int step = 0; step < 400; step++) {
      act(cluster.host(Character.toString('a' + random.nextInt(3))), reboots);
      cluster.run(random.nextInt(400));
    }
    cluster.heal();
    for (SimHost host : cluster.hosts.values()) {
      host.store.full = false;
      host.recover();
      host.store.jobs.keySet().forEach(job -> host.node.batch().hold(job, false));
    }
    cluster.run(1_500_000);
    cluster
        .hosts
        .values()
        .forEach(host -> host.store.jobs.values().forEach(job -> check(host, job, reboots)));
  }

  private void act(SimHost host, boolean reboots) {
    Random random = cluster.random;
    int dice = random.nextInt(100);
    long some = 1L + random.nextInt(1 + host.store.jobs.size());
    if (host.node == null || host.frozen) {
      if (dice < 30) {
        host.recover();
      }
    } else if (dice < 8) {
      host.crash();
      if (reboots && dice < 3) {
        host.runner.reboot();
      }
    } else if (dice < 10) {
      host.frozen = true;
    } else if (dice < 14) {
      cluster.cut(host.name, host.name.equals("a") ? "b" : "a");
    } else if (dice < 20) {
      cluster.heal();
    } else if (dice < 28) {
      host.store.full = dice < 22;
    } else if (dice < 32) {
      host.node.batch().cancel(List.of(some), "cancelled");
      cancelled.add(some + "@" + host.name);
    } else if (dice < 40) {
      host.node.batch().hold(some, dice < 34);
    } else if (dice < 70) {
      host.store.submit(
          dice < 48
              ? everywhere("q")
              : dice < 52 ? spec("", "q", 0) : spec(dice < 60 ? "1-9%4" : "", "", 0),
          FREE);
    }
  }

  private void check(SimHost origin, JobStatus job, boolean reboots) {
    List<SimRunner.Run> runs =
        cluster.runs.stream()
            .filter(
                run -> run.key.keeper().equals(origin.name) && run.key.run().job() == job.number())
            .toList();
    assertThat(runs)
        .extracting(run -> run.key.run().ordinal())
        .as("no task of %s ran twice", job)
        .doesNotHaveDuplicates();
    long succeeded =
        runs.stream()
            .filter(
                run ->
                    run.key.run().ordinal() < job.taskCounts().tasks() && run.result.status() == 0)
            .count();
    // A crash can undo a cancellation that was not yet on disk, but not the end of the tasks that
    // it killed.
    assertThat(
            job.state() == JobStatus.State.FINISHED
                || cancelled.contains(job.id())
                || (reboots && job.reason().contains("lost")))
        .as("%s", job)
        .isTrue();
    if (job.state() == JobStatus.State.FINISHED) {
      assertThat(succeeded).as("no false success: %s", job).isEqualTo(job.taskCounts().tasks());
    }
  }
}
