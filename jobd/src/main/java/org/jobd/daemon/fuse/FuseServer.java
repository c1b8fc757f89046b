package org.jobd.daemon.fuse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * Reads the kernel's requests from a mount's descriptor, and passes them to a file system. The
 * layouts are those of linux/fuse.h.
 *
 * <p>Each request wakes this thread and then its caller, and that is most of what a request costs.
 * So the kernel is told to keep all answers, and that it need not ask before opening or closing a
 * file.
 */
public final class FuseServer {
  private static final int MINOR_VERSION = 31;
  private static final int MAX_DATA_BYTES = 256 << 10;
  private static final int IN_HEADER_BYTES = 40;
  private static final int OUT_HEADER_BYTES = 16;
  private static final int ENOENT = 2;

  /**
   * ASYNC_READ, POSIX_LOCKS, BIG_WRITES, FLOCK_LOCKS, PARALLEL_DIROPS, MAX_PAGES, CACHE_SYMLINKS.
   */
  private static final int FEATURES = 1 | 1 << 1 | 1 << 5 | 1 << 10 | 1 << 18 | 1 << 22 | 1 << 23;

  private static final int LOOKUP = 1;
  private static final int FORGET = 2;
  private static final int GETATTR = 3;
  private static final int SETATTR = 4;
  private static final int READLINK = 5;
  private static final int SYMLINK = 6;
  private static final int MKNOD = 8;
  private static final int MKDIR = 9;
  private static final int UNLINK = 10;
  private static final int RMDIR = 11;
  private static final int RENAME = 12;
  private static final int LINK = 13;
  private static final int READ = 15;
  private static final int WRITE = 16;
  private static final int STATFS = 17;
  private static final int INIT = 26;
  private static final int READDIR = 28;
  private static final int GETLK = 31;
  private static final int SETLK = 32;
  private static final int SETLKW = 33;
  private static final int INTERRUPT = 36;
  private static final int IOCTL = 39;
  private static final int BATCH_FORGET = 42;
  private static final int RENAME2 = 45;
  private static final int RENAME_NOREPLACE = 1;
  private static final int NOTIFY_INVAL_ENTRY = 3;

  private final int fd;
  private final Object lock;
  private final ByteBuffer in = Libc.allocate(MAX_DATA_BYTES + 4096);
  private final ByteBuffer out = Libc.allocate(MAX_DATA_BYTES + OUT_HEADER_BYTES);
  private final long outAddress = Libc.address(out);
  private final ByteBuffer notice = Libc.allocate(512);
  private boolean closed;

  /** Takes over the descriptor. The lock is held during every call of the file system. */
  public FuseServer(int fd, Object lock) {
    this.fd = fd;
    this.lock = lock;
  }

  /** Returns once the file system has been unmounted. */
  public void serve(FileSystem files) {
    long address = Libc.address(in);
    try {
      for (long size;
          (size = Libc.read(fd, address, in.capacity())) > 0
              || Libc.errno() == Libc.EINTR
              || Libc.errno() == ENOENT; ) {
        if (size > 0) {
          synchronized (lock) {
            dispatch(files, in.limit((int) size).position(IN_HEADER_BYTES));
          }
        }
      }
    } finally {
      synchronized (notice) {
        synchronized (lock) {
          closed = true;
          Libc.close(fd);
        }
      }
    }
  }

  /**
   * Has the kernel forget a name and all that is below it. The caller must not hold the lock, since
   * the kernel first waits for the lookups in that directory.
   */
  public void forget(long directory, String name) {
    synchronized (notice) {
      notice.clear().putInt(33 + name.length()).putInt(NOTIFY_INVAL_ENTRY).putLong(0);
      notice
          .putLong(directory)
          .putInt(name.length())
          .putInt(0)
          .put(name.getBytes(ISO_8859_1))
          .put((byte) 0);
      if (!closed) {
        Libc.write(fd, Libc.address(notice), notice.position());
      }
    }
  }

  private void dispatch(FileSystem files, ByteBuffer request) {
    int body = IN_HEADER_BYTES;
    FuseReply reply = new FuseReply(this, request.getLong(8));
    long node = request.getLong(16);
    switch (request.getInt(4)) {
      case LOOKUP -> files.lookUp(reply, node, name(0));
      case GETATTR -> files.getAttributes(reply, node);
      case SETATTR ->
          files.setAttributes(reply, node, change(request.slice().order(request.order())));
      case READLINK -> files.readLink(reply, node);
      case READ -> files.read(reply, node, request.getLong(body + 8), request.getInt(body + 16));
      case WRITE ->
          files.write(reply, node, request.getLong(body + 8), request.position(body + 40));
      case READDIR -> files.list(reply, node, request.getLong(body + 8), request.getInt(body + 16));
      case SYMLINK -> files.create(reply, node, name(0), 0120777, name(0));
      case MKNOD -> files.create(reply, node, name(16), request.getInt(body), "");
      case MKDIR -> files.create(reply, node, name(8), 040000 | request.getInt(body), "");
      case LINK -> files.link(reply, request.getLong(body), node, name(8));
      case UNLINK, RMDIR -> files.remove(reply, node, name(0));
      case RENAME -> files.rename(reply, node, name(8), request.getLong(body), name(0));
      case RENAME2 -> {
        // The kernel has already found the new name absent, if that is what the caller asks for.
        if (request.getInt(body + 8) == RENAME_NOREPLACE) {
          files.rename(reply, node, name(16), request.getLong(body), name(0));
        } else {
          reply.error(FuseReply.EINVAL);
        }
      }
      case GETLK -> files.lock(reply, node, OptionalLong.empty());
      case SETLK, SETLKW -> files.lock(reply, node, OptionalLong.of(request.getLong(body + 8)));
      case STATFS -> reply.send(statistics());
      case INIT -> reply.send(features(request.getInt(body + 8), request.getInt(body + 12)));
      case IOCTL -> reply.error(FuseReply.ENOTTY);
      case FORGET, BATCH_FORGET, INTERRUPT -> {}
      default -> reply.error(FuseReply.ENOSYS);
    }
  }

  /** Skips some bytes of the request, and reads a name. */
  private String name(int skipped) {
    int start = in.position() + skipped;
    int end = start;
    while (in.get(end) != 0) {
      end++;
    }
    byte[] name = new byte[end - start];
    in.get(start, name).position(end + 1);
    return new String(name, ISO_8859_1);
  }

  private static FileSystem.Change change(ByteBuffer set) {
    int valid = set.getInt(0);
    return new FileSystem.Change(
        (valid & 1) != 0 ? OptionalInt.of(set.getInt(68)) : OptionalInt.empty(),
        (valid & 2) != 0 ? OptionalInt.of(set.getInt(76)) : OptionalInt.empty(),
        (valid & 4) != 0 ? OptionalInt.of(set.getInt(80)) : OptionalInt.empty(),
        (valid & 8) != 0 ? OptionalLong.of(set.getLong(16)) : OptionalLong.empty(),
        (valid & 32) != 0
            ? OptionalLong.of(set.getLong(40) * 1_000_000_000 + set.getInt(60))
            : OptionalLong.empty(),
        (valid & 256) != 0);
  }

  /** A large, half-empty disk. A write that does not fit fails when it is made. */
  private ByteBuffer statistics() {
    ByteBuffer body =
        body()
            .putLong(1L << 30)
            .putLong(1L << 29)
            .putLong(1L << 29)
            .putLong(1L << 30)
            .putLong(1L << 29);
    return body.putInt(4096).putInt(255).putInt(4096).put(new byte[28]);
  }

  private ByteBuffer features(int readAheadBytes, int offered) {
    ByteBuffer body =
        body().putInt(7).putInt(MINOR_VERSION).putInt(readAheadBytes).putInt(offered & FEATURES);
    // So many reads may wait for their files that the kernel need never hold back another job's.
    body.putShort(Short.MAX_VALUE).putShort(Short.MAX_VALUE);
    return body.putInt(MAX_DATA_BYTES)
        .putInt(1)
        .putShort((short) (MAX_DATA_BYTES / 4096))
        .put(new byte[34]);
  }

  ByteBuffer body() {
    return out.clear().position(OUT_HEADER_BYTES);
  }

  /**
   * The kernel refuses an answer only if its request has been given up, so a failure is ignored.
   */
  void send(long request, int errno, ByteBuffer body) {
    body.putInt(0, body.position()).putInt(4, -errno).putLong(8, request);
    if (!closed) {
      Libc.write(fd, outAddress, body.position());
    }
  }
}
