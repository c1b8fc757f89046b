package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The parts of tests/benchmark that build $PROJECT, with its own makefile, on hosts that cannot see
 * it.
 */
class ShipBenchmark extends Bench {
  /** One build's time, and the CPU time of all that ran on the submitter. */
  private record Cost(double millis, double cpuMillis) {}

  @Test
  void view() {
    compareWithDistcc("view", "views = true");
  }

  @Test
  void ship() {
    compareWithDistcc("preprocessed", "views = false");
  }

  private void compareWithDistcc(String files, String conf) {
    Machine.needsRoot();
    Machine.needsPrograms("distcc", "distccd", "unshare");
    Path project =
        Path.of(
                isTrial()
                    ? "../make-integration/sample"
                    : System.getenv().getOrDefault("PROJECT", "../make-integration/sample"))
            .toAbsolutePath();
    try (Lab lab = new Lab("abc", "slots = 1\n" + conf)) {
      lab.host("a").configure("types.gcc.slots = 0");
      List<String> servers = new ArrayList<>();
      for (String name : List.of("b", "c")) {
        lab.hide(name, lab.work);
        int port = Lab.freePort();
        lab.host(name)
            .shell
            .start(
                "exec distccd --no-detach --daemon --listen 127.0.0.1 --allow 127.0.0.1 --enable-tcp-insecure --jobs 1 --nice 0 --log-stderr --port "
                    + port);
        servers.add("127.0.0.1:" + port + "/1");
        if (files.equals("view")) {
          lab.hide(name, Path.of("/usr/lib/gcc"), Path.of("/usr/include"));
        }
      }
      Shell shell =
          lab.up()
              .on("a")
              .with("PROJECT", project)
              .with("DISTCC_HOSTS", String.join(" ", servers))
              .with("DISTCC_FALLBACK", 0);
      List<Cost> ours = new ArrayList<>();
      List<Cost> theirs = new ArrayList<>();
      for (int turn = 0; turn < size(9); turn++) {
        ours.add(build(lab, shell, "jmake -j4 CC=gcc"));
        theirs.add(build(lab, shell, "make -j4 CC='distcc gcc'"));
      }
      int compiles = shell.words("find . -name '*.o'").size();
      long shipped =
          shell
              .json("jobctl history -n 10000 --json")
              .valueStream()
              .filter(job -> job.get("type").asText().equals("gcc"))
              .filter(job -> job.get("files").asText().equals(files))
              .count();
      assertThat(shipped).as("the compiles whose objects came from other hosts").isPositive();
      figure(
          "compiles that were repeated or stayed here", compiles - shipped / (double) size(9), "");
      figure("compiles", compiles, "");
      report("the first build", ours.subList(0, 1), theirs, compiles);
      report("all builds", ours, theirs, compiles);
    }
  }

  private void report(String which, List<Cost> ours, List<Cost> theirs, int compiles) {
    compare(which + ": jmake / distcc", times(ours, Cost::millis), times(theirs, Cost::millis));
    compare(
        "the submitter's CPU for a compile",
        times(ours, cost -> cost.cpuMillis / compiles),
        times(theirs, cost -> cost.cpuMillis / compiles));
  }

  private static Stopwatch.Times times(List<Cost> costs, Function<Cost, Double> figure) {
    return new Stopwatch.Times(costs.stream().map(figure).toList());
  }

  /** The daemon's share is that of its JVM and of the jobs, such as links, that ran under it. */
  private static Cost build(Lab lab, Shell shell, String make) {
    Disk.empty(lab.work);
    shell.out("cp -R \"$PROJECT\"/. .");
    long before = daemonMillis(lab.host("a"));
    List<Double> seconds =
        shell
            .words("TIMEFORMAT='%R %U %S'; { time " + make + " >/dev/null 2>&3; } 3>&2 2>&1")
            .stream()
            .map(Double::valueOf)
            .toList();
    return new Cost(
        1000 * seconds.get(0),
        1000 * (seconds.get(1) + seconds.get(2))
            + (make.startsWith("jmake") ? daemonMillis(lab.host("a")) - before : 0));
  }

  private static long daemonMillis(Lab.Host host) {
    return Stream.concat(
            Stream.of(host.daemon.process().toHandle()), host.daemon.process().descendants())
        .mapToLong(process -> Processes.cpuMillis(process.pid()))
        .sum();
  }
}
