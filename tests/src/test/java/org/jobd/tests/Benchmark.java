package org.jobd.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.tests.Stopwatch.Times;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The parts of tests/benchmark that are about attached jobs. Its name keeps it out of {@code mvn
 * verify}.
 */
@TestMethodOrder(MethodOrderer.MethodName.class)
class Benchmark extends Bench {

  @Test
  void latency() throws InterruptedException {
    try (Lab lab = new Lab("ab", "slots = 8");
        Rival sshd = Rival.sshd(lab, 1);
        Rival slurm = Rival.slurm(lab, 1)) {
      Shell shell = lab.up().on("a");
      String mux = sshd.ssh() + " mux1 true";
      Map<String, Times> rows = new LinkedHashMap<>();
      Thread.sleep(size(20_000)); // the daemons warm up
      Times cold = Stopwatch.time(shell, size(50), JSH);
      Stopwatch.time(shell, size(15_000), JSH);
      List<Times> warm =
          Stopwatch.inTurn(shell, size(20), size(100), SH, JSH, mux, "jsh -t local -c true");
      rows.put("sh -c true", warm.get(0));
      rows.put("jsh, in place", warm.get(3));
      rows.put("jsh", warm.get(1));
      rows.put("jsh, first 50 jobs", cold);
      rows.put("ssh, ControlMaster", warm.get(2));
      rows.put("srun", Stopwatch.time(shell, size(100), slurm.srun() + " true"));
      rows.put("ssh", Stopwatch.time(shell, size(100), sshd.ssh() + " host1 true"));
      assertRanOn(lab, "b", "jsh -t gcc -H b");
      assertThat(shell.out(sshd.ssh() + " mux1 printenv SSH_CONNECTION")).contains("127.0.0.2");
      assertThat(shell.out(slurm.srun() + " printenv SLURMD_NODENAME")).isEqualTo("node1\n");

      print(
          String.format(
              Locale.ROOT,
              "%-22s %10s %10s %8s %8s %8s",
              "One no-op",
              "median ms",
              "p99 ms",
              "/ sh",
              "p99 / sh",
              "/ master"));
      rows.forEach(
          (name, times) ->
              print(
                  String.format(
                      Locale.ROOT,
                      "%-22s %10.2f %10.2f %8.2f %8.2f %8.2f",
                      name,
                      times.median(),
                      times.percentile(99),
                      times.over(warm.get(0)),
                      times.percentile(99) / warm.get(0).median(),
                      times.over(warm.get(2)))));
      figure("the very first job", cold.millis().get(0), "ms");
      peakMemory(lab);
      Disk.write(Shell.DIST.resolveSibling("latency.svg"), Chart.svg(rows));
    }
  }

  @Test
  void make() throws InterruptedException {
    try (Lab lab = new Lab("ab", "slots = 8").up()) {
      Shell shell = lab.on("a");
      int lines = size(1000);
      String local = "make -rs -j8";
      String remote = local + " SHELL='jsh -t gcc -H b'";
      lab.write("Makefile", makefile(lines, "test $${JOBD_HOST-b} = b;"));
      Thread.sleep(size(20_000)); // nobody builds in a daemon's first seconds
      Times first = Stopwatch.time(shell, 1, remote);
      Stopwatch.time(shell, size(15), remote);
      List<Times> warm = Stopwatch.inTurn(shell, size(9), 1, local, remote);
      compare("make -j8, 1,000 no-ops / local", warm.get(1), warm.get(0));
      compare("the same, as the daemons' first build", first, warm.get(0));
      assertRanOn(lab, "b", "jsh -t gcc -H b");

      for (String line : List.of("echo $@ >/dev/null", "rm -f $@")) {
        lab.write("Makefile", makefile(lines, line));
        Stopwatch.time(shell, size(3), "jmake -rs -j8");
        List<Times> inPlace = Stopwatch.inTurn(shell, size(5), 1, "make -rs -j1", "jmake -rs -j1");
        figure(
            "jmake adds to `" + line + "`",
            (inPlace.get(1).median() - inPlace.get(0).median()) / lines,
            "ms");
      }

      lab.write("Makefile", makefile(lines, "touch $@"));
      shell.out("jmake -s");
      List<Times> rebuild = Stopwatch.inTurn(shell, size(10), size(10), "make -s", "jmake -s");
      compare("no-op rebuild of 1,000 targets, jmake / make", rebuild.get(1), rebuild.get(0));
    }
  }

  /** Six slots can get through either makefile in the time of twelve short jobs. */
  @Test
  void order() {
    try (Lab lab = new Lab("abc", "slots = 2").up()) {
      Shell shell = lab.on("a");
      double seconds = size(500) / 1000.0;
      String shortJobs = makefile(60, "sleep " + seconds + "; echo $$JOBD_HOST >>hosts");
      String chain =
          IntStream.range(0, 12)
              .mapToObj(
                  n ->
                      "c"
                          + n
                          + ":"
                          + (n == 0 ? "" : " c" + (n - 1))
                          + "\n\t@sleep "
                          + seconds
                          + ";\n")
              .collect(joining());
      lab.write("long", shortJobs + "all: one\none:\n\t@sleep " + 12 * seconds + ";\n");
      lab.write("chain", shortJobs + "all: c11\n" + chain);
      for (String makefile : List.of("long", "chain")) {
        List<Double> millis = Stopwatch.time(shell, 2, "jmake -rf " + makefile).millis();
        figure(
            makefile + ": the first build / the best order", millis.get(0) / 12_000 / seconds, "");
        figure(
            makefile + ": the second build / the best order", millis.get(1) / 12_000 / seconds, "");
      }
      assertThat(shell.words("cat hosts")).hasSize(4 * 60).containsOnly("a", "b", "c");
    }
  }

  @Test
  void streams() {
    try (Lab lab = new Lab("ab", "slots = 8").up();
        Rival sshd = Rival.sshd(lab, 1)) {
      Shell shell = lab.on("a");
      int bytes = size(500_000_000);
      String source = " head -c " + bytes + " /dev/zero";
      String jsh = "jsh -H b" + source;
      Times first = Stopwatch.time(shell, 1, jsh);
      Stopwatch.time(shell, size(3), jsh);
      List<Times> warm =
          Stopwatch.inTurn(
              shell,
              size(7),
              1,
              jsh,
              sshd.ssh() + " mux1" + source,
              sshd.ssh() + " -c aes128-gcm@openssh.com host1" + source);
      compare("500 MB of stdout / ssh", warm.get(0), warm.get(1));
      compare("the same / ssh with AES-GCM", warm.get(0), warm.get(2));
      compare("the same, as the daemons' first job / ssh", first, warm.get(1));
      assertThat(shell.out(jsh + " | wc -c")).isEqualTo(bytes + "\n");
      assertRanOn(lab, "b", "jsh -H b");
      peakMemory(lab);
    }
  }

  @Test
  void slots() {
    try (Lab lab = new Lab("abc", "slots = 4").up()) {
      fillSlots(lab, "100 ms jobs on 3 x 4 slots / make -j12");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10})
  void delay(int millis) {

    try (Lab lab = new Lab("abc", "slots = 4");
        Namespaces network = new Namespaces(lab)) {
      network.connect(millis);
      Shell shell = lab.up().on("a");
      String link = millis + " ms each way: ";
      fillSlots(lab, link + "100 ms jobs / make -j12");

      double roundTrip = network.roundTripMillis("a", "b");
      Times alone = Stopwatch.time(shell, size(300), JSH);
      Times home = Stopwatch.time(shell, size(300), "jsh -t gcc -H a -c true");
      figure(link + "a ping", roundTrip, "ms");
      figure(link + "a no-op", alone.median(), "ms");
      figure(link + "round trips a job", (alone.median() - home.median()) / roundTrip, "");

      List<Shell.Started> bulk =
          Stream.generate(() -> shell.start("exec jsh -H b cat /dev/zero >/dev/null"))
              .limit(3)
              .toList();
      Wait.until(
          "the streams run", () -> lab.host("a").sees("b").path("running").asInt() == bulk.size());
      Times beside = Stopwatch.time(shell, size(200), JSH);
      figure(link + "a no-op beside 3 endless streams", beside.median(), "ms");
      figure(link + "the slowest of those", beside.percentile(100), "ms");
      assertThat(bulk).as("no lease ran out").allMatch(stream -> stream.process().isAlive());
    }
  }

  @Test
  void idle() throws InterruptedException {
    try (Lab lab = new Lab(twentyHosts(), "").up()) {
      // These two sleeps are the measurement: first for the compilers to finish, then for the
      // sample.
      Thread.sleep(size(120_000));
      long millis = size(60_000);
      long before = cpuNanos(lab.hosts());
      Thread.sleep(millis);
      long used = cpuNanos(lab.hosts()) - before;
      figure(
          "CPU of an idle daemon among 20",
          used / 1e4 / millis / lab.hosts().size(),
          "% of a core");
      peakMemory(lab);
      assertRanOn(lab, "b", "jsh -H b");
    }
  }

  private void fillSlots(Lab lab, String what) {
    Shell shell = lab.on("a");
    int jobs = Math.max(24, size(600));
    String remote = "make -rs -j24 SHELL='jsh -t gcc'";
    lab.write("Makefile", makefile(jobs, "sleep 0.1; echo $${JOBD_HOST-} >>hosts"));
    Stopwatch.time(shell, size(2), remote);
    assertThat(shell.words("cat hosts")).hasSize(size(2) * jobs).containsOnly("a", "b", "c");
    List<Times> times = Stopwatch.inTurn(shell, size(3), 1, remote, "make -rs -j12");
    compare(what, times.get(0), times.get(1));
  }

  private static String makefile(int targets, String line) {
    return "all: "
        + IntStream.range(0, targets).mapToObj(n -> "t" + n).collect(joining(" "))
        + "\nt%:\n\t@"
        + line
        + "\n";
  }
}
