package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The part of tests/benchmark that counts what one compile in a view costs the network. */
class ViewBenchmark extends Bench {
  private static final int DELAY_MILLIS = 10;
  private static final String COMPILE = "jsh -H b gcc -g -O2 -MD -c t.c";

  private record Measured(double compileMillis, double pingMillis) {}

  @Test
  void viewNetwork() {
    Measured near = measure(0);
    Measured far = measure(DELAY_MILLIS);
    figure(
        "round trips for a warm compile",
        (far.compileMillis - near.compileMillis) / (far.pingMillis - near.pingMillis),
        "");
  }

  private Measured measure(int delayMillis) {
    try (Lab lab = new Lab("ab", "");
        Namespaces network = new Namespaces(lab)) {
      network.connect(delayMillis);
      lab.hide("b", lab.work, Path.of("/usr/lib/gcc"), Path.of("/usr/include"));
      Shell shell = lab.up().on("a");
      Machine.needs(lab.host("a").sees("b").path("views").asBoolean(), "user namespaces and FUSE");
      lab.write(
          "t.c",
          "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return puts(\"\") < 0; }\n");
      String link = delayMillis + " ms each way: ";

      long before = network.bytesMoved("b");
      figure(link + "a host's first compile", Stopwatch.time(shell, 1, COMPILE).median(), "ms");
      figure(link + "it moves", (network.bytesMoved("b") - before) / 1e6, "MB");

      Stopwatch.time(shell, size(200), COMPILE);
      before = network.bytesMoved("b");
      double warm = Stopwatch.time(shell, size(100), COMPILE).median();
      figure(link + "a warm compile", warm, "ms");
      figure(link + "it moves", (network.bytesMoved("b") - before) / 1e3 / size(100), "kB");
      assertThat(shell.json("jobctl history -n 1 --json").get(0).get("files").asText())
          .isEqualTo("view");
      return new Measured(warm, network.roundTripMillis("a", "b"));
    }
  }
}
