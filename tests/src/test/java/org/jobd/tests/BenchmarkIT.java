package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs the benchmark at a size that measures nothing, to see that its jobs still run where it says.
 */
class BenchmarkIT extends Benchmark {
  @Override
  int size(int full) {
    return Math.max(1, full / 100);
  }

  @Override
  void print(String line) {
    assertThat(line).doesNotContain("NaN", "Infinity");
  }
}
