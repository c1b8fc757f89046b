package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;

/** What the parts of tests/benchmark share. */
abstract class Bench {
  static final String SH = "/bin/sh -c true";
  static final String JSH = "jsh -t gcc -H b -c true";

  @BeforeAll
  static void needs() {
    Machine.needsPrograms("hyperfine");
  }

  /** Returns whether this run is only to see that the jobs still run where they should. */
  boolean isTrial() {
    return false;
  }

  /** Returns how often to do what is done so often in a full run. */
  int size(int full) {
    return isTrial() ? Math.max(1, full / 100) : full;
  }

  String twentyHosts() {
    return isTrial() ? "ab" : "abcdefghijklmnopqrst";
  }

  /** A variable could be set anywhere, so the job's own ancestry is looked at. */
  static void assertRanOn(Lab lab, String host, String jsh) {
    assertThat(lab.on("a").words(jsh + " -c 'ps -o ppid= $PPID'"))
        .containsExactly(Long.toString(lab.host(host).spawner()));
  }

  static long cpuNanos(Collection<Lab.Host> hosts) {
    return hosts.stream()
        .flatMap(
            host ->
                Stream.concat(
                    Stream.of(host.daemon.process().toHandle()),
                    host.daemon.process().descendants()))
        .mapToLong(process -> process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos())
        .sum();
  }

  void peakMemory(Lab lab) {
    long kib =
        lab.hosts().stream()
            .mapToLong(
                host ->
                    Processes.field(Disk.read(Path.of("/proc/" + host.jvm() + "/status")), "VmHWM"))
            .max()
            .orElseThrow();
    figure("a JVM's peak memory", kib / 1024.0, "MB");
  }

  void compare(String what, Stopwatch.Times ours, Stopwatch.Times theirs) {
    figure(
        what,
        ours.over(theirs),
        String.format(Locale.ROOT, "(%.2f ms / %.2f ms)", ours.median(), theirs.median()));
  }

  void figure(String what, double value, String unit) {
    print(String.format(Locale.ROOT, "%-52s %8.2f %s", what, value, unit));
  }

  void print(String line) {
    if (!isTrial()) {
      System.out.println(line);
    }
  }
}
