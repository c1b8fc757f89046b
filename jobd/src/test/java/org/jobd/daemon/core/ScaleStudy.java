package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jobd.daemon.peer.WireSize;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.text.Text;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The part of tests/benchmark that is simulated. {@link ScaleTest} holds smaller runs to the bars.
 */
class ScaleStudy {
  @ParameterizedTest
  @CsvSource({"10, 3000", "100, 300", "1000, 60"})
  void placement(int hosts, int seconds) {
    for (Workload.Speeds speeds : Workload.Speeds.values()) {
      Workload work = new Workload(Integer.getInteger("seed", 21), hosts, seconds, speeds);
      double ideal = work.idealMillis();
      double real = work.realMillis();
      print(
          "%d hosts, speeds %s: mean time / ideal".formatted(hosts, Text.word(speeds)),
          real / ideal,
          "(%.0f ms / %.0f ms, %d jobs)".formatted(real, ideal, work.cluster().jobs.size()));
    }
  }

  @Test
  void gossip() {
    Simulation cluster = Simulation.of(1000, 4).run(40_000);
    print(
        "1,000 hosts: a drain reaches 99% in",
        millisToSpread(cluster, host -> host.node.admission().drain(true), HostRecord::draining)
            / 1000.0,
        "s");
    print(
        "1,000 hosts: a rise in load reaches 99% in",
        millisToSpread(
                cluster,
                host -> host.updateLoad(3, Simulation.GIB),
                record -> record.load().otherProcesses() == 3)
            / 1000.0,
        "s");
    print("1,000 idle hosts: the one that sends most", mostBytesPerSecond(cluster) / 1000, "kB/s");
    keepBusy(cluster);
    print(
        "1,000 hosts: the most that an idle one sends, if half are busy",
        mostBytesPerSecond(cluster) / 1000,
        "kB/s");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void queue(int directories) {
    nanosPerJob(1000, directories);
    for (int waiting : List.of(100, 10_000)) {
      print(
          "%d waiting jobs in %d directories: a placement".formatted(waiting, directories),
          nanosPerJob(waiting, directories) / 1000,
          "us");
    }
  }

  /** Returns the longest that a change took, of those made at five hosts. */
  static long millisToSpread(
      Simulation cluster, Consumer<SimHost> change, Predicate<HostRecord> shows) {
    long longest = 0;
    for (SimHost changed :
        cluster.hosts.values().stream()
            .filter(host -> !host.statusOf(host.name).record().draining())
            .limit(5)
            .toList()) {
      long start = cluster.millis();
      change.accept(changed);
      while (cluster.hosts.values().stream()
              .filter(host -> shows.test(host.node.membership().find(changed.name).record()))
              .count()
          < 0.99 * cluster.hosts.size()) {
        assertThat(cluster.run(100).millis() - start).isLessThan(100_000);
      }
      longest = Math.max(longest, cluster.millis() - start);
    }
    return longest;
  }

  /** Has every second host run short jobs of its own, without end. */
  static void keepBusy(Simulation cluster) {
    List<SimHost> hosts = List.copyOf(cluster.hosts.values());
    IntStream.range(0, hosts.size()).filter(n -> n % 2 == 1).forEach(n -> keepBusy(hosts.get(n)));
    cluster.run(10_000);
  }

  private static void keepBusy(SimHost host) {
    host.submit("gcc", 300, host.name);
    host.simulation.after(host.simulation.random.nextInt(800), () -> keepBusy(host));
  }

  /** Counts for a minute, at the hosts that {@link #keepBusy} leaves idle. */
  static double mostBytesPerSecond(Simulation cluster) {
    List<SimHost> hosts = List.copyOf(cluster.hosts.values());
    long[] bytes = new long[hosts.size()];
    IntStream.range(0, hosts.size())
        .filter(n -> n % 2 == 0)
        .forEach(n -> hosts.get(n).onMessageSent = message -> bytes[n] += WireSize.of(message));
    cluster.run(60_000);
    return LongStream.of(bytes).max().orElseThrow() / 60.0;
  }

  /** Real time, for both ends and the simulator, while the queue is kept at its length. */
  private static double nanosPerJob(int waiting, int directories) {
    Simulation cluster = Simulation.of(10, 4);
    SimHost a = cluster.host("a");
    long start = 0;
    int jobs = 100_000;
    while (cluster.jobs.size() < waiting + 2 * jobs) {
      while (a.submitted.size() < 40 + waiting) {
        start = cluster.jobs.size() == waiting + jobs ? System.nanoTime() : start;
        a.submitIn("/d" + cluster.jobs.size() % directories);
      }
      cluster.run(1);
    }
    return (System.nanoTime() - start) / (double) jobs;
  }

  private static void print(String what, double value, String unit) {
    System.out.println(String.format(Locale.ROOT, "%-64s %8.2f %s", what, value, unit));
  }
}
