package org.jobd.daemon.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.placement.RankLayout;
import org.junit.jupiter.api.Test;

class EventLoopTest {
  private final List<String> handled = new ArrayList<>();

  private EventLoop loopThatRuns(Runnable buggy) throws IOException {
    EventLoop loop = new EventLoop();
    loop.setFatalBugs(Node::wasThrownInCore);
    loop.soon(buggy);
    loop.soon(() -> handled.add("next"));
    loop.soon(loop::stop);
    return loop;
  }

  @Test
  void aBugInAnAdapterCostsOnlyItsOwnEvent() throws IOException {
    loopThatRuns(() -> List.of().get(0)).run();
    assertThat(handled).containsExactly("next");
  }

  @Test
  void soDoesAPatternThatOverflowsTheStackOnLongInput() throws IOException {
    loopThatRuns(() -> handled.add("matched " + "ab".repeat(500_000).matches("(a|bb?)+"))).run();
    assertThat(handled).containsExactly("next");
  }

  @Test
  void aBugInTheCoreEndsTheLoopBeforeAnotherEvent() throws IOException {
    EventLoop loop = loopThatRuns(() -> RankLayout.maxRanks(null, null));
    assertThatThrownBy(loop::run).hasCauseInstanceOf(NullPointerException.class);
    assertThat(handled).isEmpty();
  }
}
