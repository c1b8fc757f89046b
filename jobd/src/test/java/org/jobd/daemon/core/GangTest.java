package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.daemon.core.SimSubmission.job;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.jobd.jsh.status.JobStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Jobs over several hosts. */
class GangTest {
  private Simulation cluster = Simulation.of(3, 2);

  private SimHost host(String name) {
    return cluster.host(name);
  }

  @BeforeEach
  void jobsTakeAWhile() {
    cluster.hosts.values().forEach(host -> host.runner.millis = () -> 10_000);
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void itStartsNowhereUntilItHasEverySlotAndThenKeepsThem() {
    job().on("c").from(host("a"));
    SimSubmission.Submitted gang = job().ranks(6).from(cluster.run(10).host("b"));
    cluster.run(9000);
    assertThat(gang.runs()).isEmpty();
    assertThat(gang.reason()).startsWith("waiting for 6 slots at once, and now on c");
    SimSubmission.Submitted late = job().from(cluster.run(2000).host("a"));
    cluster.run(5000);
    assertThat(gang.hosts()).containsExactlyInAnyOrder("a", "b", "c");
    assertThat(late.runs()).isEmpty();
    cluster.run(5000);
    assertThat(gang.stored())
        .extracting(JobStatus::state, JobStatus::host)
        .containsExactly(JobStatus.State.FINISHED, "a,b,c");
  }

  @Test
  void itMovesToHostsThatComeFreeFirst() {
    host("c").runner.millis = () -> 1000;
    Stream.of("b", "c").forEach(name -> job().on(name).cpus(2).from(host("a")));
    SimSubmission.Submitted gang = job().ranks(2).cpus(2).from(cluster.run(10).host("a"));
    cluster.run(3000);
    assertThat(gang.hosts()).containsExactlyInAnyOrder("a", "c");
  }

  @Test
  void anEvictionOnOneHostQueuesTheWholeJobAgain() {
    SimSubmission.Submitted gang = job().ranks(6).preemptible().from(host("a"));
    SimSubmission.Submitted urgent = job().on("c").priority(1).from(cluster.run(100).host("b"));
    cluster.run(100);
    assertThat(urgent.runs()).hasSize(1);
    assertThat(gang.runs()).hasSize(3).allMatch(run -> run.result != null);
    cluster.run(30_000);
    assertThat(gang.stored())
        .extracting(JobStatus::state, JobStatus::attempts)
        .containsExactly(JobStatus.State.FINISHED, 2);
  }

  @Test
  void whileItWaitsItNeitherPassesAWideJobNorHoldsUpAnUrgentOne() {
    job().on("c").cpus(2).from(host("a"));
    job().on("a").time(5000).from(host("a"));
    SimSubmission.Submitted wide = job().on("a").cpus(2).from(cluster.run(10).host("a"));
    job().on("a", "c").ranks(3).time(100).from(cluster.run(10).host("a"));
    job().on("b", "c").ranks(4).from(host("a"));
    SimSubmission.Submitted urgent = job().on("b").priority(1).from(cluster.run(1000).host("a"));
    assertThat(cluster.run(100).runs).containsAll(urgent.runs()).hasSize(3);
    cluster.run(4000);
    assertThat(wide.runs()).hasSize(1);
  }

  @Test
  void itFailsIfOneOfItsHostsReboots() {
    SimSubmission.Submitted gang = job().ranks(6).from(host("a"));
    cluster.run(100).host("c").crash();
    host("c").runner.reboot();
    host("c").recover();
    cluster.run(5000);
    assertThat(gang.stored().status()).isEqualTo(255);
    assertThat(gang.stored().reason()).startsWith("lost: c ");
  }

  @ParameterizedTest
  @MethodSource("org.jobd.daemon.core.PromiseTest#seeds")
  void gangsFromEverywhereNeverDeadlockWhateverDies(int seed) {
    cluster = new Simulation(seed);
    Random random = cluster.random;
    Stream.of("a", "b", "c", "d")
        .forEach(name -> cluster.add(name, 3).runner.millis = () -> random.nextInt(2000));
    cluster.delayMicros = 100L << random.nextInt(9);
    cluster.start();
    boolean faults = seed % 2 == 0;
    List<SimSubmission.Submitted> jobs = new ArrayList<>();
    for (int step = 0; step < 150; step++) {
      SimHost host = host(Character.toString('a' + random.nextInt(4)));
      SimSubmission ask =
          job()
              .by("u" + random.nextInt(3))
              .ranks(random.nextInt(13))
              .priority(random.nextInt(3))
              .time(2000L * random.nextInt(2));
      if (host.node == null || host.frozen) {
        host.recover();
      } else if (faults && random.nextInt(8) == 0) {
        host.crash();
      } else if (faults && random.nextInt(12) == 0) {
        host.frozen = true;
      } else {
        jobs.add((random.nextBoolean() ? ask.preemptible() : ask).from(host));
      }
      cluster.run(random.nextInt(600));
    }
    cluster.hosts.values().forEach(SimHost::recover);
    cluster.run(400_000);
    assertThat(jobs)
        .extracting(SimSubmission.Submitted::stored)
        .allMatch(
            job ->
                job.state() == JobStatus.State.FINISHED
                    || (faults && job.reason().startsWith("lost")));
  }
}
