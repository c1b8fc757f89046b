package org.jobd.daemon.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.wire.Message;
import org.junit.jupiter.api.Test;

class MultiplexerTest {
  private final Throttle memory = new Throttle(1 << 20);

  /** One end of a wire that is congested while it holds two frames. */
  private static final class End implements Wire, Wire.FrameListener {
    final Queue<byte[]> unsent = new ArrayDeque<>();
    final List<String> received = new ArrayList<>();
    Multiplexer multiplexer;
    End other;

    @Override
    public void listen(FrameListener listener) {}

    @Override
    public void send(List<ByteBuffer> frame) {
      ByteBuffer content = ByteBuffer.allocate(frame.get(0).getInt());
      frame.forEach(content::put);
      unsent.add(content.array());
    }

    @Override
    public boolean isCongested() {
      return unsent.size() >= 2;
    }

    @Override
    public void close(String reason) {
      multiplexer.closed(reason);
    }

    @Override
    public void frame(byte[] content) {
      received.add(content[1] + ":" + (content.length - 2));
    }

    @Override
    public void drained() {}

    @Override
    public void closed(String reason) {}

    void deliver(int rounds) {
      for (int round = 0; round < rounds; round++) {
        for (End end : List.of(this, other)) {
          if (!end.unsent.isEmpty()) {
            end.other.multiplexer.frame(end.unsent.remove());
            end.multiplexer.drained();
          }
        }
      }
    }
  }

  private End link() throws IOException {
    End sender = new End();
    sender.other = new End();
    sender.other.other = sender;
    for (End end : List.of(sender, sender.other)) {
      end.multiplexer = new Multiplexer(new EventLoop(), end, memory, end);
    }
    return sender;
  }

  private static Message message(int number, int bytes) {
    return out -> out.u8(1).u8(number).rest(ByteBuffer.allocate(bytes));
  }

  @Test
  void aLargeMessageHoldsUpOnlyItsOwnStream() throws IOException {
    End sender = link();
    sender.multiplexer.send("script", message(1, 1_000_000));
    sender.multiplexer.send("script", message(2, 10));
    sender.multiplexer.send("second", message(3, 100_000));
    sender.deliver(5);
    assertThat(sender.other.multiplexer.isReceivingBulk()).isTrue();
    sender.multiplexer.send(message(4, 10));
    sender.multiplexer.send("output", message(5, 60_000));
    sender.deliver(100);
    assertThat(sender.other.received)
        .containsExactly("4:10", "5:60000", "1:1000000", "2:10", "3:100000");
  }

  @Test
  void linksShareTheMemoryForLargeMessagesAndAClosedOneGivesItBack() throws IOException {
    End first = link();
    End second = link();
    List<String> left = new ArrayList<>();
    first.multiplexer.send("a", message(1, 700_000), () -> left.add("first"));
    second.multiplexer.send("a", message(2, 700_000), () -> left.add("second"));
    first.deliver(3);
    second.deliver(100);
    assertThat(second.other.received).isEmpty();
    first.close("cut");
    first.other.close("cut");
    second.deliver(100);
    assertThat(second.other.received).containsExactly("2:700000");
    assertThat(left).containsExactly("first", "second");
  }
}
