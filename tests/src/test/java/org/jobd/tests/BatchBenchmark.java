package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jobd.tests.Stopwatch.Times;
import org.junit.jupiter.api.Test;

/** The parts of tests/benchmark that are about every-host and detached jobs. */
class BatchBenchmark extends Bench {
  @Test
  void fanOut() {
    Machine.needsPrograms("pdsh");
    int hosts = twentyHosts().length();
    try (Lab lab = new Lab(twentyHosts(), "").up();
        Rival sshd = Rival.sshd(lab, hosts)) {
      Shell shell = lab.on("a").with("PDSH_SSH_ARGS", "-F " + sshd.directory() + "/ssh_config %h");
      String all = "jsh --all true";
      Stopwatch.time(shell, size(1500), all);
      List<Times> times =
          Stopwatch.inTurn(
              shell, size(5), size(10), all, "pdsh -S -R ssh -w mux[1-" + hosts + "] true");
      compare("jsh --all on 20 hosts / pdsh", times.get(0), times.get(1));
      long before = cpuNanos(List.of(lab.host("a")));
      Stopwatch.time(shell, size(500), all);
      figure(
          "the submitter's CPU for each host",
          (cpuNanos(List.of(lab.host("a"))) - before) / 1e6 / size(500) / hosts,
          "ms");
      assertThat(shell.out("jsh --all -c 'echo $(ps -o ppid= $PPID)'").lines())
          .containsExactlyInAnyOrderElementsOf(
              lab.hosts().stream().map(host -> host.name + ": " + host.spawner()).toList());
    }
  }

  /**
   * Each job notes when it runs, so a gap includes the start of one bash and the end of another.
   */
  @Test
  void queue() {
    try (Lab lab = new Lab("ab", "").up()) {
      int jobs = Math.max(3, size(1000));
      String submit = "jobctl submit --all -H b --queue q -o /dev/null ";
      List<String> times =
          lab.on("a")
              .words(
                  "first=$("
                      + submit
                      + "--hold true); for i in $(seq "
                      + jobs
                      + "); do last=$("
                      + submit
                      + "bash -c 'echo $EPOCHREALTIME >>$JOBD_HOST'); done; jobctl release $first; jobctl wait $last; cat b");
      assertThat(times).hasSize(jobs);
      Times gaps =
          new Times(
              IntStream.range(1, jobs)
                  .mapToObj(
                      n ->
                          1000
                              * (Double.parseDouble(times.get(n))
                                  - Double.parseDouble(times.get(n - 1))))
                  .toList());
      figure("from one job of a queue to the next", gaps.median(), "ms");
      figure("the same, p99", gaps.percentile(99), "ms");
    }
  }

  @Test
  void submit() throws IOException {
    try (Lab lab = new Lab("a", "").up()) {
      Shell shell = lab.on("a");
      String submit = "jobctl submit --hold true";
      Times first = Stopwatch.time(shell, size(50), submit);
      Stopwatch.time(shell, size(1000), submit);
      List<Times> warm = Stopwatch.inTurn(shell, size(10), size(100), submit, SH);
      compare("jobctl submit / sh -c true", warm.get(0), warm.get(1));
      compare("the same, the first 50", first, warm.get(1));
      figure("one disk sync", syncs(lab.work.resolve("synced")).median(), "ms");
      assertThat(shell.json("jobctl jobs --json"))
          .hasSize(size(50) + size(1000) + size(10) * size(100));
    }
  }

  @Test
  void array() {
    try (Lab lab = new Lab("abc", "slots = 4").up()) {
      Shell shell = lab.on("a");
      int tasks = size(10_000);
      lab.write("array", "jobctl wait $(jobctl submit --array 1-" + tasks + " true)");
      List<Double> millis = Stopwatch.time(shell, 2, "sh array").millis();
      figure(
          "an array of 10,000 no-ops, on cold daemons",
          1000 * tasks / millis.get(0),
          "tasks a second");
      figure("the next such array", 1000 * tasks / millis.get(1), "tasks a second");
      assertThat(lab.work.toFile().list()).hasSize(2 * tasks + 1);

      Stopwatch.time(shell, size(10_000), JSH);
      List<Times> before = Stopwatch.inTurn(shell, size(10), size(100), JSH, SH);
      String queued =
          shell.out("jobctl submit -H c -o /dev/null --array 1-100000 sleep 1000").strip();
      List<Times> after = Stopwatch.inTurn(shell, size(10), size(100), JSH, SH);
      compare("jsh / sh -c true, with nothing queued", before.get(0), before.get(1));
      compare("the same, with 100,000 tasks queued", after.get(0), after.get(1));
      peakMemory(lab);
      Wait.until(
          "the array runs",
          () -> shell.out("jobctl show " + queued).contains("0/100000 done, 4 running"));
      shell.out("jobctl cancel " + queued);
    }
  }

  @Test
  void slurm() {
    try (Lab lab = new Lab("ab", "slots = 4").up();
        Rival slurm = Rival.slurm(lab, 2)) {
      Shell shell = lab.slurmOn("a");
      // The real commands start in their network namespace, so that entering it is not timed.
      Shell real = lab.on("a").through(slurm.directory() + "/bin/slurm-lab-run");
      for (String command : List.of("sbatch --hold --wrap true", "squeue")) {
        Times ours = new Times(new ArrayList<>());
        Times theirs = new Times(new ArrayList<>());
        for (int turn = 0; turn < size(10); turn++) {
          ours.millis().addAll(Stopwatch.time(shell, size(20), command).millis());
          theirs.millis().addAll(Stopwatch.time(real, size(20), command).millis());
        }
        compare(command + " / Slurm's", ours, theirs);
      }
      assertThat(shell.out("squeue -h").lines()).hasSize(size(10) * size(20));
      assertThat(real.out("squeue -h").lines()).hasSize(size(10) * size(20));
      shell.out("scancel --me");
    }
  }

  @Test
  void squeue() {
    try (Lab lab = new Lab("abc", "slots = 4").up()) {
      Shell shell = lab.slurmOn("a");
      Stopwatch.time(shell, size(10_000), JSH);
      List<Times> before = Stopwatch.inTurn(shell, size(10), size(100), JSH, SH);
      shell.out("sbatch -w c -o /dev/null -a 1-100000 --wrap 'sleep 1000'");
      figure(
          "squeue with 100,000 tasks queued",
          Stopwatch.time(shell, size(100), "squeue").median(),
          "ms");
      figure(
          "squeue --array, with a line for each",
          Stopwatch.time(shell, size(5), "squeue --array").median(),
          "ms");
      Shell.Started watcher = shell.start("until [ -e done ]; do squeue >listing; sleep 0.1; done");
      List<Times> beside = Stopwatch.inTurn(shell, size(10), size(100), JSH, SH);
      compare("jsh / sh -c true, with nothing queued", before.get(0), before.get(1));
      compare("the same, beside ten of those squeue a second", beside.get(0), beside.get(1));
      figure("jsh's p99, with nothing queued", before.get(0).percentile(99), "ms");
      figure("jsh's p99, beside squeue", beside.get(0).percentile(99), "ms");
      Wait.until("the array is listed", () -> lab.read("listing").contains("_[5-100000]"));
      shell.out("touch done; scancel --me");
      assertThat(watcher.outcome().status()).isZero();
    }
  }

  private Times syncs(Path file) throws IOException {
    List<Double> millis = new ArrayList<>();
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      while (millis.size() < size(200)) {
        long start = System.nanoTime();
        channel.write(ByteBuffer.allocate(4096));
        channel.force(true);
        millis.add((System.nanoTime() - start) / 1e6);
      }
    }
    return new Times(millis);
  }
}
