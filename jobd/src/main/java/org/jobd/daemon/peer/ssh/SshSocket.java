package org.jobd.daemon.peer.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.sshd.common.io.AbstractIoWriteFuture;
import org.apache.sshd.common.io.IoHandler;
import org.apache.sshd.common.io.IoService;
import org.apache.sshd.common.io.IoSession;
import org.apache.sshd.common.io.IoWriteFuture;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.helpers.AbstractSession;
import org.apache.sshd.common.util.Readable;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.common.util.closeable.AbstractCloseable;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jspecify.annotations.Nullable;

/** Adapts a TCP connection on the event loop to MINA's {@link IoSession}. */
final class SshSocket extends AbstractCloseable
    implements IoSession, Connection.ConnectionListener {
  /**
   * Bounds the memory that an unauthenticated peer can take up by sending requests and never
   * reading.
   */
  private static final long MAX_UNAUTHENTICATED_UNSENT_BYTES = 64 << 10;

  /**
   * Linux doubles this value. By default the buffer could grow to 4 MB, and on a slow link a
   * heartbeat would wait for seconds behind the buffered data.
   */
  private static final int SEND_BUFFER_BYTES = 208 << 10;

  private static final AtomicLong IDS = new AtomicLong();

  private static final class WriteFuture extends AbstractIoWriteFuture {
    WriteFuture(Object id) {
      super(id, null);
    }
  }

  private final long id = IDS.incrementAndGet();
  private final Map<Object, Object> attributes = new ConcurrentHashMap<>();
  private final EventLoop loop;
  private final Connection connection;
  private final IoHandler mina;
  private final SocketAddress remote;
  private final SocketChannel channel;

  /** Keeps writes in order, since MINA writes from its own thread after a new key exchange. */
  private final Queue<Runnable> writes = new ConcurrentLinkedQueue<>();

  private Consumer<String> onClose = reason -> {};
  private @Nullable String closeReason;
  private boolean authenticated;
  private long unsentBytes;

  SshSocket(EventLoop loop, SocketChannel channel, SocketAddress remote, IoHandler mina)
      throws IOException {
    this.loop = loop;
    this.channel =
        channel
            .setOption(StandardSocketOptions.TCP_NODELAY, true)
            .setOption(StandardSocketOptions.SO_SNDBUF, SEND_BUFFER_BYTES);
    this.connection = new Connection(loop, channel);
    this.remote = remote;
    this.mina = mina;
  }

  static SshSocket dial(EventLoop loop, InetSocketAddress address, IoHandler mina)
      throws IOException {
    SocketChannel channel = SocketChannel.open();
    try {
      channel.configureBlocking(false);
      channel.connect(address);
      return new SshSocket(loop, channel, address, mina);
    } catch (IOException e) {
      channel.close();
      throw e;
    } catch (UnsupportedAddressTypeException e) {
      channel.close();
      throw new IOException("its address is IPv6, which this host lacks; give its IPv4 address", e);
    }
  }

  /** Starts the SSH protocol. The callback runs once, when the connection has closed. */
  AbstractSession open(Consumer<String> closed) throws IOException {
    onClose = closed;
    try {
      mina.sessionCreated(this);
    } catch (Exception e) {
      throw new IOException(e.getMessage(), e);
    }
    connection.listen(this);
    return AbstractSession.getSession(this);
  }

  static SshSocket of(Session session) {
    return (SshSocket) session.getIoSession();
  }

  /**
   * Called once the peer has authenticated. Lifts the limit on unsent bytes, and replaces the close
   * callback.
   */
  void markAuthenticated(Consumer<String> closed) {
    authenticated = true;
    onClose = closed;
  }

  boolean isConnected() {
    return channel.isConnected();
  }

  /** Closes the connection. The first reason given is the one reported. */
  void abort(String reason) {
    setCloseReason(reason);
    connection.close(reason);
  }

  /** Records why the connection is about to close, unless a reason is already recorded. */
  void setCloseReason(String reason) {
    if (closeReason == null) {
      closeReason = reason;
    }
  }

  @Override
  public void received(ByteBuffer data) {
    try {
      mina.messageReceived(this, Readable.readable(data));
    } catch (Exception e) {
      abort("SSH failed: " + e.getMessage());
    }
  }

  @Override
  public void closed(String reason) {
    setCloseReason(reason);
    close(true);
    try {
      mina.sessionClosed(this);
    } catch (Exception e) {
      log.debug("closing a session failed", e);
    }
    onClose.accept(requireNonNull(closeReason));
  }

  @Override
  public IoWriteFuture writeBuffer(Buffer buffer) {
    ByteBuffer data = ByteBuffer.wrap(buffer.array(), buffer.rpos(), buffer.available());
    WriteFuture future = new WriteFuture(this);
    writes.add(() -> write(data, future));
    if (loop.inLoop()) {
      runWrites();
    } else {
      loop.soon(this::runWrites);
    }
    return future;
  }

  private void runWrites() {
    for (Runnable write; (write = writes.poll()) != null; ) {
      write.run();
    }
  }

  private void write(ByteBuffer data, WriteFuture future) {
    int size = data.remaining();
    unsentBytes += size;
    if (!authenticated && unsentBytes > MAX_UNAUTHENTICATED_UNSENT_BYTES) {
      abort("it does not read");
    }
    connection.write(
        data,
        () -> {
          unsentBytes -= size;
          future.setValue(true);
        });
  }

  @Override
  protected void doCloseImmediately() {
    loop.soon(() -> connection.close("connection closed"));
    super.doCloseImmediately();
  }

  @Override
  public long getId() {
    return id;
  }

  @Override
  public SocketAddress getRemoteAddress() {
    return remote;
  }

  @Override
  public @Nullable SocketAddress getLocalAddress() {
    return channel.socket().getLocalSocketAddress();
  }

  @Override
  public @Nullable SocketAddress getAcceptanceAddress() {
    return getLocalAddress();
  }

  @Override
  public @Nullable Object getAttribute(Object key) {
    return attributes.get(key);
  }

  @Override
  public @Nullable Object setAttribute(Object key, Object value) {
    return attributes.put(key, value);
  }

  @Override
  public @Nullable Object setAttributeIfAbsent(Object key, Object value) {
    return attributes.putIfAbsent(key, value);
  }

  @Override
  public @Nullable Object removeAttribute(Object key) {
    return attributes.remove(key);
  }

  @Override
  public void suspendRead() {
    loop.soon(() -> connection.pause(true));
  }

  @Override
  public void resumeRead() {
    loop.soon(() -> connection.pause(false));
  }

  @Override
  public void shutdownOutputStream() {
    throw new UnsupportedOperationException("only port forwarding needs this");
  }

  @Override
  public IoService getService() {
    throw new UnsupportedOperationException("only a limit on sessions per user needs this");
  }
}
