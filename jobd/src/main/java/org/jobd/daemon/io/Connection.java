package org.jobd.daemon.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Queue;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A non-blocking stream socket on the event loop. Writes made while one batch of events is handled
 * are sent in one system call. Writing never blocks, so writers must limit how much they queue.
 */
public final class Connection implements EventLoop.Handler {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** Far more writes than flow control allows, so the other end must have stopped reading. */
  private static final int MAX_BACKLOG = 20_000;

  /** Receives a connection's data, and is told when it closes. */
  public interface ConnectionListener {
    /** The buffer must be consumed during the call. An exception closes the connection. */
    void received(ByteBuffer data);

    /** Returns the most bytes that the next read should take. */
    default int maxReadBytes() {
      return Integer.MAX_VALUE;
    }

    /** Called once, whichever end closed, and never from inside a method of the connection. */
    void closed(String reason);
  }

  private record PendingWrite(ByteBuffer data, @Nullable Runnable written) {}

  private final EventLoop loop;
  private final SocketChannel channel;
  private final SelectionKey key;
  private final Queue<PendingWrite> backlog = new ArrayDeque<>();
  private final Runnable flush = this::flush;
  private @Nullable ConnectionListener listener;
  private boolean flushing;
  private boolean paused;
  private boolean closingWhenFlushed;
  private boolean closed;

  /** The channel may still be connecting. Nothing is read before {@link #listen}. */
  public Connection(EventLoop loop, SocketChannel channel) throws IOException {
    this.loop = loop;
    this.channel = channel;
    this.key = loop.register(channel, 0, this);
  }

  public void listen(ConnectionListener listener) {
    this.listener = listener;
    updateInterest(false);
  }

  /**
   * Reads any data that has already arrived, which saves a turn of the event loop when the other
   * end speaks first.
   */
  public void readNow() {
    try {
      read();
    } catch (IOException | RuntimeException e) {
      failed(e);
    }
  }

  public void write(ByteBuffer data) {
    write(data, null);
  }

  /**
   * Queues data. The callback runs once the kernel has accepted all of it, and never runs if the
   * connection closes first.
   */
  public void write(ByteBuffer data, @Nullable Runnable written) {
    if (backlog.size() >= MAX_BACKLOG) {
      close("it stopped reading");
    } else if (!closed && !closingWhenFlushed) {
      backlog.add(new PendingWrite(data, written));
      if (!flushing && channel.isConnected()) {
        flushing = true;
        loop.soon(flush);
      }
    }
  }

  /** Queues a frame. The callback is as for {@link #write(ByteBuffer, Runnable)}. */
  public void send(Message message, @Nullable Runnable written) {
    List<ByteBuffer> pieces = message.toBuffers();
    for (int i = 0; i < pieces.size(); i++) {
      write(pieces.get(i), i == pieces.size() - 1 ? written : null);
    }
  }

  /** Stops or resumes reading. */
  public void pause(boolean on) {
    paused = on;
    if (!closed) {
      updateInterest((key.interestOps() & SelectionKey.OP_WRITE) != 0);
    }
  }

  /** Closes once the backlog has been written. */
  public void closeWhenFlushed() {
    closingWhenFlushed = true;
    if (backlog.isEmpty()) {
      close("finished");
    }
  }

  public void close(String reason) {
    if (closed) {
      return;
    }
    closed = true;
    backlog.clear();
    try {
      channel.close();
    } catch (IOException e) {
      LOG.debug("cannot close a socket", e);
    }
    ConnectionListener currentListener = listener;
    if (currentListener != null) {
      loop.soon(() -> currentListener.closed(reason));
    }
  }

  @Override
  public void ready(SelectionKey selected) throws IOException {
    int ready = selected.readyOps();
    if ((ready & SelectionKey.OP_CONNECT) != 0
        ? channel.finishConnect()
        : (ready & SelectionKey.OP_WRITE) != 0) {
      flush();
    }
    if ((ready & SelectionKey.OP_READ) != 0) {
      read();
    }
  }

  @Override
  public void failed(Throwable cause) {
    if (!(cause instanceof IOException || cause instanceof MalformedFrameException)) {
      loop.reportBug(cause);
    }
    close(
        Objects.requireNonNullElse(cause.getMessage(), cause.toString()).toLowerCase(Locale.ROOT));
  }

  private void read() throws IOException {
    if (closed || paused) {
      return;
    }
    ByteBuffer buffer = loop.readBuffer.clear();
    buffer.limit(Math.min(buffer.capacity(), requireNonNull(listener).maxReadBytes()));
    int count = channel.read(buffer);
    if (count < 0) {
      close("connection closed");
    } else if (count > 0) {
      requireNonNull(listener).received(buffer.flip());
    }
  }

  private void flush() {
    try {
      boolean kernelHasRoom = true;
      while (kernelHasRoom && !backlog.isEmpty()) {
        ByteBuffer batch = gather();
        consume(channel.write(batch));
        kernelHasRoom = !batch.hasRemaining();
      }
    } catch (IOException e) {
      // The other end has gone, but its last data may be unread, so leave it to read() to close.
      backlog.clear();
    } catch (RuntimeException e) {
      failed(e);
    }
    flushing = !backlog.isEmpty();
    if (closingWhenFlushed && !flushing) {
      close("finished");
    } else if (!closed) {
      updateInterest(flushing);
    }
  }

  private ByteBuffer gather() {
    ByteBuffer batch = loop.writeBuffer.clear();
    for (Iterator<PendingWrite> all = backlog.iterator(); all.hasNext() && batch.hasRemaining(); ) {
      ByteBuffer data = all.next().data;
      int count = Math.min(data.remaining(), batch.remaining());
      batch.put(batch.position(), data, data.position(), count).position(batch.position() + count);
    }
    return batch.flip();
  }

  private void consume(int written) {
    int left = written;
    for (PendingWrite head; (head = backlog.peek()) != null; ) {
      int count = Math.min(left, head.data.remaining());
      head.data.position(head.data.position() + count);
      left -= count;
      if (head.data.hasRemaining()) {
        return;
      }
      backlog.remove();
      if (head.written != null) {
        head.written.run();
      }
    }
  }

  private void updateInterest(boolean wantsWrite) {
    key.interestOps(
        channel.isConnectionPending()
            ? SelectionKey.OP_CONNECT
            : (paused ? 0 : SelectionKey.OP_READ) | (wantsWrite ? SelectionKey.OP_WRITE : 0));
  }
}
