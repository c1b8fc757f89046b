package org.jobd.daemon.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GateTest {
  @Test
  void itLetsOnlySoManyInAndSkipsThoseThatLeft() {
    Gate gate = new Gate(2);
    List<Integer> entered = new ArrayList<>();
    List<Gate.Pass> passes =
        IntStream.range(0, 5).mapToObj(n -> gate.enter(() -> entered.add(n))).toList();
    Stream.of(2, 0, 0).forEach(n -> passes.get(n).leave());
    assertThat(entered).containsExactly(0, 1, 3);
  }
}
