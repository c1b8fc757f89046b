package org.jobd.daemon.peer.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.channel.Channel;
import org.apache.sshd.common.channel.RemoteWindow;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.common.util.threads.ThreadUtils;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.Wire;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jspecify.annotations.Nullable;

/**
 * A wire over an open SSH channel. Frames sent in one turn of the event loop are batched into as
 * few packets as possible.
 */
final class SshWire implements Wire {
  static final String CHANNEL_TYPE = "link@jobd";

  /** Enough to keep the socket busy, but little enough not to delay a heartbeat or a short job. */
  private static final long CONGESTED_BYTES = 256 << 10;

  /**
   * Streams hold back long before this limit, so exceeding it means that the peer has stopped
   * reading.
   */
  private static final long MAX_UNSENT_BYTES = 32 << 20;

  private static final int MAX_SPARE_PACKETS = 4;

  private final EventLoop loop;
  private final Channel channel;
  private final SshSocket socket;
  private final Queue<Buffer> spares;
  private final FrameReader frames = new FrameReader();
  private final Queue<ByteBuffer> queued = new ArrayDeque<>();
  private final Runnable flush = this::flush;
  private @Nullable FrameListener listener;
  private long queuedBytes;

  /** The bytes queued here, inside MINA, or for the socket. */
  private long unsentBytes;

  private boolean flushScheduled;
  private boolean closed;

  SshWire(Ssh ssh, Channel channel) {
    this.loop = ssh.loop;
    this.spares = ssh.sparePackets;
    this.channel = channel;
    this.socket = SshSocket.of(channel.getSession());
    socket.markAuthenticated(
        reason -> {
          closed = true;
          requireNonNull(listener).closed(reason);
        });
    channel.addCloseFutureListener(unused -> loop.soon(() -> close("connection closed")));
  }

  @Override
  public void listen(FrameListener listener) {
    this.listener = listener;
  }

  @Override
  public void send(List<ByteBuffer> frame) {
    if (closed) {
      return;
    }
    for (ByteBuffer piece : frame) {
      queued.add(piece);
      queuedBytes += piece.remaining();
      unsentBytes += piece.remaining();
    }
    if (unsentBytes > MAX_UNSENT_BYTES) {
      close("it stopped reading");
    }
    flushSoon();
  }

  @Override
  public boolean isCongested() {
    return unsentBytes > CONGESTED_BYTES;
  }

  @Override
  public void close(String reason) {
    closed = true;
    queued.clear();
    socket.abort(reason);
  }

  /** Every frame is handled before this returns, so the SSH window can be released at once. */
  void received(byte[] data, int offset, int length) throws IOException {
    ByteBuffer input = ByteBuffer.wrap(data, offset, length);
    try {
      for (byte[] frame; !closed && (frame = frames.next(input)) != null; ) {
        requireNonNull(listener).frame(frame);
      }
    } catch (MalformedFrameException e) {
      close(String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      loop.reportBug(e);
      close("internal error");
    }
    channel.getLocalWindow().release(length);
  }

  void flushSoon() {
    if (!flushScheduled) {
      flushScheduled = true;
      loop.soon(flush);
    }
  }

  private void flush() {
    flushScheduled = false;
    RemoteWindow window = channel.getRemoteWindow();
    try {
      for (int size;
          !closed
              && (size =
                      (int)
                          Math.min(queuedBytes, Math.min(window.getSize(), window.getPacketSize())))
                  > 0; ) {
        window.consume(size);
        write(size);
      }
    } catch (IOException e) {
      close("SSH failed: " + e.getMessage());
    }
  }

  private void write(int size) throws IOException {
    Session session = channel.getSession();
    boolean bulk = size >= Limits.CHUNK_BYTES / 2;
    Buffer spare = bulk ? spares.poll() : null;
    Buffer packet =
        spare != null
            ? session.prepareBuffer(SshConstants.SSH_MSG_CHANNEL_DATA, spare.clear(false))
            : session.createBuffer(
                SshConstants.SSH_MSG_CHANNEL_DATA,
                (bulk ? SshSettings.PACKET_BYTES : size) + 2 * Integer.BYTES);
    packet.putUInt(channel.getRecipient());
    packet.putUInt(size);
    for (int left = size; left > 0; ) {
      ByteBuffer frame = queued.element();
      int count = Math.min(left, frame.remaining());
      packet.putRawBytes(frame.array(), frame.arrayOffset() + frame.position(), count);
      left -= count;
      if (!frame.position(frame.position() + count).hasRemaining()) {
        queued.remove();
      }
    }
    queuedBytes -= size;
    // During a key exchange MINA blocks writes from any thread but its own. The loop's thread must
    // not block, since it performs the exchange.
    ThreadUtils.runAsInternal(packet, channel::writePacket)
        .addListener(
            written ->
                loop.soon(
                    () -> {
                      if (bulk && spares.size() < MAX_SPARE_PACKETS) {
                        spares.add(packet);
                      }
                      sent(size);
                    }));
  }

  private void sent(int size) {
    boolean wasCongested = isCongested();
    unsentBytes -= size;
    if (wasCongested && !isCongested() && !closed) {
      requireNonNull(listener).drained();
    }
  }
}
