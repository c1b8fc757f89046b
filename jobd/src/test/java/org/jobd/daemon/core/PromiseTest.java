package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random work under random faults. The simulation checks the promises as each step happens. */
class PromiseTest {
  private static final TransferSpec FILES = new TransferSpec.Files(List.of(), List.of());
  private static final TransferSpec COMPILE =
      new TransferSpec.OneCompile(
          new Compile(
              Bytes.of("cc"), "c", Bytes.of("a.c"), Bytes.of("a.o"), List.of(), Optional.empty()));

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 60));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noFalseSuccessNoSecondRunNoOrphanAndNoLeakedSlot(int seed) {
    Simulation cluster = new Simulation(seed);
    Random random = cluster.random;
    for (int i = 0; i < 5; i++) {
      cluster.add("h" + i, 1 + random.nextInt(4)).type("link", 1, Simulation.GIB).lostAfterMillis =
          2000L + random.nextInt(10_000);
    }
    cluster.host("h1").mounts.put("/own", "h1");
    cluster.host("h2").mounts.put("/", "h2");
    cluster.delayMicros = 100L << random.nextInt(10);
    cluster.lossRate = random.nextInt(3) * 0.02;
    cluster.start();
    for (int step = 0; step < 1000; step++) {
      act(cluster, cluster.host("h" + random.nextInt(5)), "h" + random.nextInt(5));
      cluster.run(random.nextInt(300));
    }
    cluster.hosts.values().stream()
        .filter(host -> host.node != null)
        .forEach(host -> host.node.admission().drain(false));
    cluster.heal();
    cluster.hosts.values().forEach(SimHost::recover);
    cluster.run(300_000).assertSettles();
    assertThat(cluster.jobs)
        .anyMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED)
        .anyMatch(job -> job.outcome == SimJob.EndState.LOST)
        .anyMatch(job -> job.outcome == SimJob.EndState.STOPPED)
        .anyMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED && job.attempts.size() > 1)
        .anyMatch(job -> job.ranHere)
        .anyMatch(
            job ->
                job.attempts.stream()
                    .anyMatch(attempt -> attempt.view != null && attempt.view.committed));
  }

  private static void act(Simulation cluster, SimHost host, String other) {
    Random random = cluster.random;
    int dice = random.nextInt(100);
    if (host.node == null || host.frozen) {
      if (dice < 10) {
        host.recover();
      }
    } else if (dice < 1) {
      host.crash();
    } else if (dice < 3) {
      host.frozen = true;
    } else if (dice < 7 && !other.equals(host.name)) {
      cluster.cut(host.name, other);
    } else if (dice < 9) {
      cluster.heal();
    } else if (dice < 14) {
      host.node.admission().drain(dice == 9);
    } else if (dice < 18) {
      host.fileVersions.merge(SimView.anyInput(random), 1, Integer::sum);
    } else if (dice < 22) {
      host.build.ifPresent(host.node.attached()::endBuild);
      host.build = dice == 18 ? Optional.empty() : Optional.of(host.node.attached().beginBuild(1));
    } else if (dice < 33) {
      List<SimJob> jobs = List.copyOf(host.submitted);
      if (!jobs.isEmpty()) {
        disturb(jobs.get(random.nextInt(jobs.size())), random);
      }
    } else {
      submit(host, other, random);
    }
  }

  private static void disturb(SimJob job, Random random) {
    switch (random.nextInt(6)) {
      case 0 -> job.killCaller();
      case 1 -> job.attached.cancel("ann");
      case 2 -> job.attached.signalled(Signals.INT);
      default -> {
        job.attached.signalled(Signals.TSTP);
        job.later(1000L * random.nextInt(5000), () -> job.attached.signalled(Signals.CONT));
      }
    }
  }

  private static void submit(SimHost host, String other, Random random) {
    long millis = random.nextInt(3) == 0 ? random.nextInt(15_000) : random.nextInt(500);
    Constraints constraints =
        new Constraints(
            random.nextBoolean() ? "ann" : "bob",
            random.nextInt(5) == 0 ? "link" : "gcc",
            random.nextInt(4) == 0 ? Set.of(other) : Set.of(),
            random.nextInt(13) == 0 ? 0 : 1,
            List.of(host.directory(random.nextInt(3) == 0 ? "/own/d" : "/d" + random.nextInt(4))));
    Set<String> everyHost = new TreeSet<>(host.simulation.hosts.keySet());
    SimJob job =
        switch (random.nextInt(12)) {
          case 8, 9, 10 ->
              host.submitWithViews(constraints, Request.ViewPolicy.REPEAT_HERE, millis);
          case 11 -> host.submitWithViews(constraints, Request.ViewPolicy.NEVER_HERE, millis);
          case 0 -> host.submit(constraints, TransferSpec.NONE, JobKind.COMMAND, millis);
          case 1 ->
              host.submit(constraints.withDirectories(List.of()), FILES, JobKind.COMMAND, millis);
          case 2, 3 ->
              host.submit(
                  constraints.withShippingHosts(new ShippingHosts(Set.of(), everyHost, false)),
                  COMPILE,
                  JobKind.UNDER_MAKE,
                  millis);
          case 4 ->
              host.submit(
                  new Constraints(
                      constraints.user(), "gcc", everyHost, 0, constraints.directories()),
                  TransferSpec.NONE,
                  JobKind.EVERY_HOST,
                  millis);
          default -> host.submit(constraints, millis);
        };
    job.status = random.nextInt(10) == 0 ? 1 : 0;
  }
}
