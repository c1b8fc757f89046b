package org.jobd.tests;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Times commands with hyperfine, which starts them with no shell and far less noise than a JVM. */
final class Stopwatch {
  /** The times of one command's runs. */
  record Times(List<Double> millis) {
    double median() {
      return percentile(50);
    }

    double percentile(int rank) {
      return millis.stream().sorted().toList().get((millis.size() * rank + 99) / 100 - 1);
    }

    double over(Times other) {
      return median() / other.median();
    }
  }

  private Stopwatch() {}

  static Times time(Shell shell, int runs, String command) {
    return inTurn(shell, 1, runs, command).get(0);
  }

  /** The commands take turns of so many runs, so that the machine's drift touches all alike. */
  static List<Times> inTurn(Shell shell, int turns, int runs, String... commands) {
    List<Times> all =
        Stream.generate(() -> new Times(new ArrayList<>())).limit(commands.length).toList();
    for (int turn = 0; turn < turns; turn++) {
      for (int i = 0; i < commands.length; i++) {
        List<Double> millis = all.get(i).millis;
        shell
            .with("TIMED", commands[i])
            .json(
                "hyperfine --shell=none --style=none --runs="
                    + runs
                    + " --export-json ~/times.json \"$TIMED\" >&2 && cat ~/times.json")
            .at("/results/0/times")
            .forEach(seconds -> millis.add(1000 * seconds.asDouble()));
      }
    }
    return all;
  }
}
