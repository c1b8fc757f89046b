package org.jobd.daemon.peer;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jspecify.annotations.Nullable;

/**
 * Shares one wire between control messages and streams, so that bulk data delays neither a
 * heartbeat nor another job.
 *
 * <p>A control message goes to the wire at once. The messages of one stream keep their order, and
 * streams take turns whenever the wire has room. Large messages are sent one at a time, in
 * fragments, and only once the receiver has reserved memory for them.
 */
final class Multiplexer implements Wire.FrameListener {
  /** The multiplexer's own frame types, which are the same in both directions. */
  private static final int ANNOUNCE = 32;

  private static final int ACCEPT = 33;
  private static final int FRAGMENT = 34;

  /** A message up to this size waits for no other stream. */
  private static final int SMALL_BYTES = 8 << 10;

  /** The largest message that is sent unfragmented: room for one chunk of data and its fields. */
  private static final int MAX_UNFRAGMENTED_BYTES = Limits.CHUNK_BYTES + SMALL_BYTES;

  private static final int FRAGMENT_BYTES = 32 << 10;

  /**
   * More than all jobs' requests and windows can add up to. Exceeding it means that the peer has
   * stopped reading.
   */
  private static final long MAX_QUEUED_BYTES = 96 << 20;

  /** A link counts as busy for this long after a piece of bulk data. */
  private static final long BUSY_MILLIS = 1000;

  /**
   * A sender that stalls this long within a large message is cut off, to free the memory for other
   * links.
   */
  private static final long STALL_MILLIS = 60_000;

  /** A queued message, or its unsent remainder. */
  private record QueuedMessage(List<ByteBuffer> pieces, int bytes, Runnable sent) {}

  private record StreamQueue(Object key, Queue<QueuedMessage> messages) {}

  private final EventLoop loop;
  private final Wire wire;
  private final Wire.FrameListener listener;
  private final Throttle memory;
  private final Map<Object, StreamQueue> streams = new HashMap<>();

  /** The streams that can send now, in the order of their turns. */
  private final Queue<StreamQueue> ready = new ArrayDeque<>();

  /** The streams whose next message is large. The first stream's message has been announced. */
  private final Queue<StreamQueue> large = new ArrayDeque<>();

  private long queuedBytes;
  private Throttle.@Nullable Permit permit;
  private @Nullable ByteBuffer reassembly;
  private long lastBulkMillis = Long.MIN_VALUE / 2;
  private boolean closed;

  /** The throttle bounds the large messages that all links are receiving, in bytes. */
  Multiplexer(EventLoop loop, Wire wire, Throttle memory, Wire.FrameListener listener) {
    this.loop = loop;
    this.wire = wire;
    this.memory = memory;
    this.listener = listener;
    wire.listen(this);
  }

  void send(Message control) {
    wire.send(control.toBuffers());
  }

  void send(Object stream, Message message) {
    send(stream, message, () -> {});
  }

  /**
   * Sends a message on the stream with this key. The callback runs once the message has left the
   * queue, even if the wire closes first, and must not send.
   */
  void send(Object key, Message message, Runnable sent) {
    List<ByteBuffer> pieces = message.toBuffers();
    int bytes = pieces.get(0).getInt(0);
    StreamQueue stream = streams.get(key);
    if (closed
        || (stream == null
            && (bytes <= SMALL_BYTES || (bytes <= MAX_UNFRAGMENTED_BYTES && !isCongested())))) {
      wire.send(pieces);
      sent.run();
      return;
    }
    queuedBytes += bytes;
    if (stream == null) {
      stream =
          new StreamQueue(key, new ArrayDeque<>(List.of(new QueuedMessage(pieces, bytes, sent))));
      streams.put(key, stream);
      schedule(stream);
    } else {
      stream.messages.add(new QueuedMessage(pieces, bytes, sent));
    }
    if (queuedBytes > MAX_QUEUED_BYTES) {
      wire.close("it stopped reading");
    }
    sendQueued();
  }

  /** Returns whether jobs should hold back their output. */
  boolean isCongested() {
    return wire.isCongested();
  }

  boolean isReceivingBulk() {
    boolean waitsForOurMemory = permit != null && reassembly == null;
    return waitsForOurMemory || EventLoop.millis() - lastBulkMillis < BUSY_MILLIS;
  }

  void close(String reason) {
    wire.close(reason);
  }

  /** Queues a stream for its next message, or forgets the stream if it is empty. */
  private void schedule(StreamQueue stream) {
    QueuedMessage head = stream.messages.peek();
    if (head == null) {
      streams.remove(stream.key);
    } else if (head.bytes <= MAX_UNFRAGMENTED_BYTES) {
      ready.add(stream);
    } else if (large.add(stream) && large.size() == 1) {
      announce();
    }
  }

  private void announce() {
    QueuedMessage head = large.element().messages.element();
    head.pieces.get(0).position(Integer.BYTES);
    send(out -> out.u8(ANNOUNCE).u32(head.bytes));
  }

  private void sendQueued() {
    for (StreamQueue stream; !closed && !wire.isCongested() && (stream = ready.poll()) != null; ) {
      QueuedMessage head = stream.messages.element();
      if (head.bytes <= MAX_UNFRAGMENTED_BYTES) {
        wire.send(head.pieces);
      } else if (sendFragment(head)) {
        ready.add(stream);
        continue;
      } else if (large.remove(stream) && !large.isEmpty()) {
        announce();
      }
      queuedBytes -= stream.messages.remove().bytes;
      schedule(stream);
      head.sent.run();
    }
  }

  /** Returns whether more of the message is left. */
  private boolean sendFragment(QueuedMessage message) {
    ByteBuffer piece =
        message.pieces.stream().filter(ByteBuffer::hasRemaining).findFirst().orElseThrow();
    ByteBuffer fragment =
        piece.slice(piece.position(), Math.min(FRAGMENT_BYTES, piece.remaining()));
    piece.position(piece.position() + fragment.remaining());
    send(out -> out.u8(FRAGMENT).rest(fragment));
    return message.pieces.stream().anyMatch(ByteBuffer::hasRemaining);
  }

  @Override
  public void frame(byte[] content) {
    if (content.length > SMALL_BYTES) {
      lastBulkMillis = EventLoop.millis();
    }
    switch (content[0]) {
      case ANNOUNCE -> announced(Decoder.decode(content, in -> in.u8() == ANNOUNCE ? in.u32() : 0));
      case ACCEPT -> accepted();
      case FRAGMENT -> fragmentReceived(content);
      default -> listener.frame(content);
    }
  }

  private void announced(int bytes) {
    if (permit != null || bytes == 0 || bytes > Limits.MAX_FRAME_BYTES) {
      throw new MalformedFrameException(
          "a large message was announced out of turn, or is over the limit");
    }
    permit =
        memory.request(
            bytes,
            granted -> {
              reassembly = ByteBuffer.allocate(bytes);
              lastBulkMillis = EventLoop.millis();
              send(out -> out.u8(ACCEPT));
              closeIfStalled(granted);
            });
  }

  private void closeIfStalled(Throttle.Permit watched) {
    loop.after(
        STALL_MILLIS,
        () -> {
          if (permit == watched && EventLoop.millis() - lastBulkMillis >= STALL_MILLIS) {
            wire.close("it stopped within a large message");
          } else if (permit == watched) {
            closeIfStalled(watched);
          }
        });
  }

  private void accepted() {
    if (large.isEmpty() || ready.contains(large.element())) {
      throw new MalformedFrameException("a large message was accepted unasked");
    }
    ready.add(large.element());
    sendQueued();
  }

  @SuppressWarnings("ByteBufferBackingArray") // the buffer comes from ByteBuffer.allocate
  private void fragmentReceived(byte[] content) {
    ByteBuffer message = reassembly;
    if (message == null || content.length - 1 > message.remaining()) {
      throw new MalformedFrameException("a fragment belongs to no message");
    }
    if (!message.put(content, 1, content.length - 1).hasRemaining()) {
      releaseMemory();
      listener.frame(message.array());
    }
  }

  private void releaseMemory() {
    Throttle.Permit held = permit;
    permit = null;
    reassembly = null;
    if (held != null) {
      held.release();
    }
  }

  @Override
  public void drained() {
    // Resume paused jobs first; otherwise a long message would keep them paused until its end.
    listener.drained();
    sendQueued();
  }

  @Override
  public void closed(String reason) {
    closed = true;
    releaseMemory();
    streams.values().forEach(stream -> stream.messages.forEach(message -> message.sent.run()));
    streams.clear();
    listener.closed(reason);
  }
}
