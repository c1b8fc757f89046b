package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The part of tests/benchmark that is about controllers. */
class ControllersBenchmark extends Bench {
  private static final String THREE = "controllers = [a, b, c]";

  @Test
  void controllers() {
    double none = tasksPerSecond("");
    double three = tasksPerSecond(THREE);
    figure("an array of no-ops, with no controller", none, "tasks a second");
    figure(
        "the same, with one",
        isTrial() ? 0 : tasksPerSecond("controllers = [a]"),
        "tasks a second");
    figure("the same, with three", three, "tasks a second");
    figure("three / none", three / none, "");
  }

  /** The first array warms the daemons up, and the better of the next two counts. */
  private double tasksPerSecond(String conf) {
    try (Lab lab = new Lab("abc", "slots = 4\n" + conf).up()) {
      int tasks = size(10_000);
      lab.write("array", "jobctl wait $(jobctl submit --array 1-" + tasks + " true)");
      List<Double> millis = Stopwatch.time(lab.on("a"), 3, "sh array").millis();
      assertThat(lab.work.toFile().list()).hasSize(3 * tasks + 1);
      peakMemory(lab);
      return 1000 * tasks / Math.min(millis.get(1), millis.get(2));
    }
  }

  /** Each task notes when it runs. The longest gap is the time for which the queue stood still. */
  @Test
  void failover() {
    try (Lab lab = new Lab("abcd", "slots = 0\n" + THREE)) {
      Lab.Host worker = lab.host("d").configure("slots = 2");
      Shell shell = lab.up().on("d");
      String job =
          shell.out(
              "jobctl submit -o /dev/null --array 1-100000 bash -c 'echo $EPOCHREALTIME >>times; sleep 0.02'");
      for (String signal : isTrial() ? List.of("KILL") : List.of("KILL", "STOP")) {
        List<Double> pauses = new ArrayList<>();
        for (int turn = 0; turn < size(10); turn++) {
          Lab.Host leader = worker.awaitLeader(3);
          int before = awaitMoreTasks(lab, 20 + 7 * turn);
          Processes.signal(signal, leader.jvm());
          awaitMoreTasks(lab, 20);
          pauses.add(longestGap(lab, before - 1));
          if (signal.equals("KILL")) {
            leader.daemon.outcome();
          }
          leader.recover();
          lab.awaitUp();
        }
        Stopwatch.Times times = new Stopwatch.Times(pauses);
        figure("the queue's pause after " + signal + " of its leader", times.median(), "s");
        figure("the same, the longest", Collections.max(pauses), "s");
      }
      shell.out("jobctl cancel " + job);
    }
  }

  private static int awaitMoreTasks(Lab lab, int more) {
    int wanted = (int) lab.read("times").lines().count() + more;
    Wait.until("tasks run", () -> lab.read("times").lines().count() >= wanted);
    return wanted;
  }

  private static double longestGap(Lab lab, int from) {
    double[] times =
        lab.read("times").lines().skip(from).mapToDouble(Double::parseDouble).sorted().toArray();
    return IntStream.range(1, times.length)
        .mapToDouble(n -> times[n] - times[n - 1])
        .max()
        .orElseThrow();
  }
}
