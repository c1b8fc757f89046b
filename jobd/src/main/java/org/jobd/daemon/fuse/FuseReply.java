package org.jobd.daemon.fuse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;

/**
 * The answer to one request of the kernel. Its methods must be called with the server's lock held.
 */
public final class FuseReply {

  public static final int EIO = 5;
  public static final int EXDEV = 18;
  public static final int EINVAL = 22;
  public static final int ENOTTY = 25;
  public static final int ENOSYS = 38;
  public static final int ENOTEMPTY = 39;

  private static final long FOREVER_SECONDS = 1L << 30;
  private static final long NANOS = 1_000_000_000;
  private static final int ATTRIBUTE_BYTES = 88;

  /** Programs write in pieces of this size if they can, and each piece is a round trip. */
  private static final int BLOCK_BYTES = 64 << 10;

  /** The data of a read. */
  public interface Content {
    /**
     * Fills the buffer, from its position up to at most its limit. Returns false if it cannot yet.
     */
    boolean copyTo(ByteBuffer out) throws IOException;
  }

  /**
   * One name in a listing.
   *
   * @param offset where to go on after this entry
   * @param type as in struct dirent
   */
  public record Entry(long offset, long inode, int type, String name) {}

  private final FuseServer server;
  private final long request;

  FuseReply(FuseServer server, long request) {
    this.server = server;
    this.request = request;
  }

  public void error(int errno) {
    server.send(request, errno, server.body());
  }

  public void done() {
    error(0);
  }

  /** Says that a name does not exist, which the kernel then remembers. */
  public void absent() {
    ByteBuffer out = entryHeader(0);
    send(out.put(new byte[ATTRIBUTE_BYTES]));
  }

  public void entry(long node, Attributes attributes) {
    send(put(entryHeader(node), attributes));
  }

  public void attributes(Attributes attributes) {
    send(put(server.body().putLong(FOREVER_SECONDS).putLong(0), attributes));
  }

  public void text(String latin1) {
    send(server.body().put(latin1.getBytes(ISO_8859_1)));
  }

  /** Returns false, and sends nothing, if the content is not there yet. */
  public boolean data(int maxBytes, Content content) throws IOException {
    ByteBuffer out = server.body();
    boolean copied = content.copyTo(out.limit(out.position() + maxBytes));
    if (copied) {
      send(out);
    }
    return copied;
  }

  public void written(int bytes) {
    send(server.body().putInt(bytes).putInt(0));
  }

  /** Sends as many of the entries as fit. */
  public void entries(int maxBytes, Iterator<Entry> entries) {
    ByteBuffer out = server.body();
    out.limit(out.position() + maxBytes);
    while (entries.hasNext()) {
      Entry entry = entries.next();
      byte[] padded =
          Arrays.copyOf(entry.name.getBytes(ISO_8859_1), (entry.name.length() + 7) & ~7);
      if (out.remaining() < 24 + padded.length) {
        break;
      }
      out.putLong(entry.inode)
          .putLong(entry.offset)
          .putInt(entry.name.length())
          .putInt(entry.type)
          .put(padded);
    }
    send(out);
  }

  private ByteBuffer entryHeader(long node) {
    return server
        .body()
        .putLong(node)
        .putLong(0)
        .putLong(FOREVER_SECONDS)
        .putLong(FOREVER_SECONDS)
        .putLong(0);
  }

  private static ByteBuffer put(ByteBuffer out, Attributes file) {
    long modified = file.modifiedNanos();
    long changed = file.changedNanos();
    out.putLong(file.inode()).putLong(file.size()).putLong((file.size() + 4095) / 4096 * 8);
    out.putLong(Math.floorDiv(modified, NANOS))
        .putLong(Math.floorDiv(modified, NANOS))
        .putLong(Math.floorDiv(changed, NANOS));
    out.putInt((int) Math.floorMod(modified, NANOS))
        .putInt((int) Math.floorMod(modified, NANOS))
        .putInt((int) Math.floorMod(changed, NANOS));
    out.putInt(file.mode()).putInt(file.links()).putInt(file.uid()).putInt(file.gid());
    return out.putInt(0).putInt(BLOCK_BYTES).putInt(0);
  }

  void send(ByteBuffer body) {
    server.send(request, 0, body);
  }
}
