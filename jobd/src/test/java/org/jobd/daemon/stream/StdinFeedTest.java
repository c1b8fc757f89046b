package org.jobd.daemon.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.junit.jupiter.api.Test;

class StdinFeedTest {
  private final List<ToLauncher> orders = new ArrayList<>();
  private final List<ToJob> sent = new ArrayList<>();

  @Test
  void aPipeIsConsumedOnlyAsFarAsTheJobRead() {
    StdinFeed feed = new StdinFeed(Invocation.FileKind.PIPE, false, orders::add);
    feed.attach(sent::add);
    feed.arrived(ByteBuffer.allocate(10));
    feed.taken(10);
    feed.arrived(ByteBuffer.allocate(10));
    feed.seekTo(13);
    assertThat(orders)
        .containsExactly(
            new ToLauncher.Read(true),
            new ToLauncher.SeekInput(10),
            new ToLauncher.Read(true, 10),
            new ToLauncher.SeekInput(13));
  }

  @Test
  void aJobThatWasShownTooManyPiecesMayHaveMissedTheRest() {
    StdinFeed feed = new StdinFeed(Invocation.FileKind.PIPE, false, orders::add);
    feed.attachPeeking(sent::add);
    for (int pieces = 1; pieces <= 1000; pieces++) {
      feed.arrived(ByteBuffer.allocate(1));
      feed.taken(pieces);
      assertThat(feed.isPeekEnough(pieces)).isEqualTo(pieces < 1000);
    }
  }

  @Test
  void whatWasTypedGoesToTheNextHostIfTheFirstCouldNotStart() {
    StdinFeed feed = new StdinFeed(Invocation.FileKind.TERMINAL, false, orders::add);
    ByteBuffer line = ByteBuffer.wrap(new byte[] {'y', '\n'});
    feed.attach(message -> {});
    feed.arrived(line);
    feed.detach();
    feed.attach(sent::add);
    assertThat(sent).containsExactly(new ToJob.Input(true, line));
  }
}
