package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.daemon.io.EventLoop;
import org.jspecify.annotations.Nullable;

/**
 * One end of an in-memory wire from a daemon to itself, which lets a job that runs on its
 * submitting host take the same code path as a remote job.
 */
final class Loopback implements Wire {
  private final EventLoop loop;
  private Loopback other = this;
  private @Nullable FrameListener listener;
  private boolean closed;

  private Loopback(EventLoop loop) {
    this.loop = loop;
  }

  static Loopback pair(EventLoop loop) {
    Loopback one = new Loopback(loop);
    one.other = new Loopback(loop);
    one.other.other = one;
    return one;
  }

  Wire otherEnd() {
    return other;
  }

  @Override
  public void listen(FrameListener listener) {
    this.listener = listener;
  }

  @Override
  public void send(List<ByteBuffer> frame) {
    ByteBuffer joined = ByteBuffer.allocate(frame.get(0).getInt());
    frame.forEach(joined::put);
    byte[] content = joined.array();
    loop.soon(
        () -> {
          if (!closed) {
            requireNonNull(other.listener).frame(content);
          }
        });
  }

  @Override
  public boolean isCongested() {
    return false;
  }

  @Override
  public void close(String reason) {
    if (!closed) {
      for (Loopback end : List.of(this, other)) {
        end.closed = true;
        loop.soon(() -> requireNonNull(end.listener).closed(reason));
      }
    }
  }
}
