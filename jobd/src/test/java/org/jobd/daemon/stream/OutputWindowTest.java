package org.jobd.daemon.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.junit.jupiter.api.Test;

class OutputWindowTest {
  @Test
  void growsOnlyWithinTheSharedBudgetAndGivesItBack() {
    MemoryBudget budget = new MemoryBudget(100_000);
    OutputWindow window = new OutputWindow(budget);
    int credit = ToJob.Credit.INITIAL_BYTES;
    for (int i = 0; i < 100; i++) {
      int cost = window.receive(credit);
      credit += window.deliver(cost) - cost;
    }
    assertThat(credit).isEqualTo(64 << 10);
    window.close();
    assertThat(budget.tryTake(100_000)).isTrue();
  }

  @Test
  void outputBeyondTheCreditIsRefused() {
    OutputWindow window = new OutputWindow(new MemoryBudget(0));
    window.receive(ToJob.Credit.INITIAL_BYTES);
    assertThatThrownBy(() -> window.receive(1)).isInstanceOf(MalformedFrameException.class);
  }
}
