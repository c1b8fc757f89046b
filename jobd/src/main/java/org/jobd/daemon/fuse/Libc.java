package org.jobd.daemon.fuse;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongSupplier;

/** The C library's calls for descriptors that the JDK cannot adopt. Views need a 64-bit Linux. */
final class Libc {
  static final int EINTR = 4;

  static {
    Native.register(Libc.class, Platform.C_LIBRARY_NAME);
  }

  private Libc() {}

  static native long read(int fd, long address, long size);

  static native long write(int fd, long address, long size);

  static native int close(int fd);

  static native int socket(int domain, int type, int protocol);

  static native int bind(int fd, byte[] address, int size);

  static native int listen(int fd, int backlog);

  static native int accept4(int fd, long address, long size, int flags);

  static native int getsockopt(int fd, int level, int name, int[] value, int[] size);

  static native int setsockopt(int fd, int level, int name, long[] value, int size);

  static native long sendmsg(int fd, long message, int flags);

  static native long recvmsg(int fd, long message, int flags);

  static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  static long address(ByteBuffer direct) {
    return com.sun.jna.Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  static int errno() {
    return Native.getLastError();
  }

  /** Repeats a call that a signal has interrupted, and turns its failure into an exception. */
  static long call(String name, LongSupplier call) throws IOException {
    while (true) {
      long result = call.getAsLong();
      if (result >= 0) {
        return result;
      } else if (errno() != EINTR) {
        throw new IOException(name + " failed with errno " + errno());
      }
    }
  }
}
