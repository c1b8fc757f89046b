package org.jobd.daemon.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobNumbersTest {
  @TempDir Path state;

  @Test
  void noNumberIsUsedAgainAfterACrash() throws IOException {
    JobNumbers first = new JobNumbers(state, Runnable::run);
    assertThat(first.next()).isEqualTo(1);
    long last = IntStream.range(0, 2500).mapToLong(i -> first.next()).max().orElseThrow();
    assertThat(new JobNumbers(state, Runnable::run).next()).isGreaterThan(last);
  }

  @Test
  void numbersAreReservedAheadAndGoOnWhileTheDiskStalls() throws IOException {
    List<Runnable> stalled = new ArrayList<>();
    JobNumbers numbers = new JobNumbers(state, stalled::add);
    while (stalled.isEmpty()) {
      assertThat(numbers.next()).isLessThan(600);
    }
    long last = IntStream.range(0, 2500).mapToLong(i -> numbers.next()).max().orElseThrow();
    assertThat(Files.readString(state.resolve("next-job")).strip()).isEqualTo("1001");
    stalled.get(0).run();
    assertThat(new JobNumbers(state, Runnable::run).next()).isGreaterThan(last);
  }

  @Test
  void aDamagedFileIsNamedAndLeft() throws IOException {
    Files.writeString(state.resolve("next-job"), "12x");
    assertThatThrownBy(() -> new JobNumbers(state, Runnable::run))
        .hasMessageContaining("next-job is damaged");
    assertThat(state.resolve("next-job")).hasContent("12x");
  }
}
