package org.jobd.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.jobd.tests.Stopwatch.Times;
import org.junit.jupiter.api.Test;

/** The part of tests/benchmark that measures what jmake adds to Ninja and to ccache. */
class ToolsBenchmark extends Bench {
  @Test
  void tools() {
    Machine.needsPrograms("ninja", "ccache");
    try (Lab lab = new Lab("ab", "").up()) {
      Shell shell = lab.on("a").with("CCACHE_DIR", lab.root.resolve("cache"));
      int files = size(200);
      lab.write(
          "build.ninja",
          "rule cc\n  command = gcc -c $in -o $out\n"
              + IntStream.rangeClosed(1, files)
                  .mapToObj(n -> "build " + n + ".o: cc " + n + ".c\n")
                  .collect(joining()));
      shell.out(
          "for n in $(seq "
              + files
              + "); do echo \"int v$n;\" >$n.c; done; touch -d yesterday *.c");
      assertThat(shell.out("jmake >/dev/null; ninja")).contains("no work to do");
      List<Times> noOp = Stopwatch.inTurn(shell, size(10), size(20), "ninja", "jmake");
      figure(
          "jmake adds to a no-op Ninja build", noOp.get(1).median() - noOp.get(0).median(), "ms");

      lab.write("Makefile", "CC = ccache gcc\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n");
      Stopwatch.time(shell, size(10), "jmake -sB");
      List<Times> hits = Stopwatch.inTurn(shell, size(9), 1, "make -sB -j1", "jmake -sB -j1");
      figure(
          "jmake adds to a ccache hit",
          (hits.get(1).median() - hits.get(0).median()) / files,
          "ms");
      assertThat(shell.out("JMAKE_SUMMARY=1 jmake -sB 2>&1")).contains("0 jobs");
    }
  }
}
