package org.jobd.tests;

import org.junit.jupiter.api.Nested;

/**
 * Runs the benchmark at a size that measures nothing, to see that its jobs still run where it says.
 */
class BenchmarkIT {
  @Nested
  class Attached extends Benchmark {
    @Override
    boolean isTrial() {
      return true;
    }
  }

  @Nested
  class Detached extends BatchBenchmark {
    @Override
    boolean isTrial() {
      return true;
    }
  }

  @Nested
  class InView extends ViewBenchmark {
    @Override
    boolean isTrial() {
      return true;
    }
  }

  @Nested
  class Tools extends ToolsBenchmark {
    @Override
    boolean isTrial() {
      return true;
    }
  }

  @Nested
  class Shipped extends ShipBenchmark {
    @Override
    boolean isTrial() {
      return true;
    }
  }
}
