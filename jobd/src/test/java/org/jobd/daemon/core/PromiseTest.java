package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.jobd.jsh.job.Needs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random work under random faults. The simulation checks the promises as each step happens. */
class PromiseTest {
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
    cluster.loss = random.nextInt(3) * 0.02;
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
        .anyMatch(job -> job.outcome == SimJob.Outcome.SUCCEEDED)
        .anyMatch(job -> job.outcome == SimJob.Outcome.LOST);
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
    } else if (dice < 20) {
      host.submitted.stream().findFirst().ifPresent(SimJob::killCaller);
    } else {
      long millis = random.nextInt(3) == 0 ? random.nextInt(15_000) : random.nextInt(500);
      host.submit(
          new Needs(
              "ann",
              dice % 5 == 0 ? "link" : "gcc",
              dice % 4 == 0 ? Set.of(other) : Set.of(),
              dice % 13 == 0 ? 0 : 1,
              List.of(host.directory(dice % 3 == 0 ? "/own/d" : "/d" + dice % 4))),
          millis);
    }
  }
}
