package org.jobd.daemon.fuse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A Unix stream socket that can carry file descriptors beside its bytes. For one thread. */
public final class DescriptorSocket implements AutoCloseable {
  private static final int AF_UNIX = 1;
  private static final int STREAM_CLOEXEC = 1 | 0x80000;
  private static final int SOCK_CLOEXEC = 0x80000;
  private static final int SOL_SOCKET = 1;
  private static final int SO_PEERCRED = 17;
  private static final int SO_RCVTIMEO = 20;
  private static final int SCM_RIGHTS = 1;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MSG_CMSG_CLOEXEC = 0x40000000;

  /**
   * One buffer holds a struct msghdr, its iovec, its control message and the data, at these places.
   */
  private static final int IOVEC = 56;

  private static final int CONTROL = 72;
  private static final int CONTROL_HEADER_BYTES = 16;
  private static final int DATA = 104;
  private static final int DATA_BYTES = 16 << 10;
  private static final ThreadLocal<ByteBuffer> BUFFER =
      ThreadLocal.withInitial(() -> Libc.allocate(DATA + DATA_BYTES));

  /** The process at the other end, as the kernel says. */
  public record Credentials(int pid, long uid) {}

  private final int fd;
  private final List<Integer> received = new ArrayList<>();

  private DescriptorSocket(int fd) {
    this.fd = fd;
  }

  /** Listens on an abstract address, which has no file and so can leave none behind. */
  public static DescriptorSocket listen(String name) throws IOException {
    byte[] address =
        ByteBuffer.allocate(3 + name.length())
            .order(ByteOrder.nativeOrder())
            .putShort((short) AF_UNIX)
            .put((byte) 0)
            .put(name.getBytes(ISO_8859_1))
            .array();
    int fd = (int) Libc.call("socket", () -> Libc.socket(AF_UNIX, STREAM_CLOEXEC, 0));
    Libc.call("bind", () -> Libc.bind(fd, address, address.length));
    Libc.call("listen", () -> Libc.listen(fd, 4096));
    return new DescriptorSocket(fd);
  }

  public static void closeDescriptor(int descriptor) {
    Libc.close(descriptor);
  }

  public DescriptorSocket accept() throws IOException {
    return new DescriptorSocket(
        (int) Libc.call("accept", () -> Libc.accept4(fd, 0, 0, SOCK_CLOEXEC)));
  }

  public Credentials peer() throws IOException {
    int[] ucred = new int[3];
    Libc.call(
        "getsockopt", () -> Libc.getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ucred, new int[] {12}));
    return new Credentials(ucred[0], Integer.toUnsignedLong(ucred[1]));
  }

  /** Makes {@link #receive} fail after so long without data. 0 is for ever. */
  public void setTimeout(int seconds) throws IOException {
    Libc.call(
        "setsockopt",
        () -> Libc.setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, new long[] {seconds, 0}, 16));
  }

  /** Sends all the data, with up to four descriptors. */
  public void send(ByteBuffer data, List<Integer> descriptors) throws IOException {
    for (List<Integer> fds = descriptors; data.hasRemaining(); fds = List.of()) {
      int size = Math.min(data.remaining(), DATA_BYTES);
      ByteBuffer message = message(size, fds.isEmpty() ? 0 : DATA - CONTROL);
      message.put(DATA, data, data.position(), size);
      message
          .position(CONTROL)
          .putLong(CONTROL_HEADER_BYTES + 4L * fds.size())
          .putInt(SOL_SOCKET)
          .putInt(SCM_RIGHTS);
      fds.forEach(message::putInt);
      long address = Libc.address(message);
      data.position(
          data.position()
              + (int) Libc.call("sendmsg", () -> Libc.sendmsg(fd, address, MSG_NOSIGNAL)));
    }
  }

  /** Returns the next bytes, or none at the end. They are valid until this thread's next call. */
  public ByteBuffer receive() throws IOException {
    ByteBuffer message = message(DATA_BYTES, DATA - CONTROL);
    long address = Libc.address(message);
    int count = (int) Libc.call("recvmsg", () -> Libc.recvmsg(fd, address, MSG_CMSG_CLOEXEC));
    long controlBytes = message.getLong(40) == 0 ? 0 : message.getLong(CONTROL);
    for (int at = CONTROL_HEADER_BYTES; at < controlBytes; at += Integer.BYTES) {
      received.add(message.getInt(CONTROL + at));
    }
    return message.slice(DATA, count);
  }

  /** Returns the descriptors that have arrived, which the caller must then close. */
  public List<Integer> takeDescriptors() {
    List<Integer> taken = List.copyOf(received);
    received.clear();
    return taken;
  }

  private static ByteBuffer message(int dataBytes, int controlBytes) {
    ByteBuffer message = BUFFER.get().clear();
    long address = Libc.address(message);
    message.putLong(0).putLong(0).putLong(address + IOVEC).putLong(1);
    message.putLong(address + CONTROL).putLong(controlBytes).putLong(0);
    return message.putLong(address + DATA).putLong(dataBytes);
  }

  @Override
  public void close() {
    takeDescriptors().forEach(Libc::close);
    Libc.close(fd);
  }
}
