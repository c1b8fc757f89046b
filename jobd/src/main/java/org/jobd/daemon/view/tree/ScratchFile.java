package org.jobd.daemon.view.tree;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The content that a job has given a file. It is in memory while it is small, and then on disk. */
public final class ScratchFile {
  /** Larger arrays cost more in garbage collection than a file does in the page cache. */
  private static final int MAX_MEMORY_BYTES = 128 << 10;

  private final ViewLimits limits;
  private byte[] memory = new byte[0];
  private @Nullable FileChannel disk;
  private long size;

  ScratchFile(ViewLimits limits) {
    this.limits = limits;
  }

  public long size() {
    return size;
  }

  /** Fills the buffer from the offset, as far as the file goes. */
  public void read(long offset, ByteBuffer into) throws IOException {
    int count = (int) Math.max(0, Math.min(into.remaining(), size - offset));
    if (disk == null) {
      into.put(memory, (int) Math.min(offset, memory.length), count);
      return;
    }
    int end = into.position() + count;
    for (into.limit(end); into.hasRemaining(); ) {
      if (disk.read(into, offset + count - into.remaining()) < 0) {
        into.put(new byte[into.remaining()]); // The file was extended, and never written there.
      }
    }
  }

  void write(long offset, ByteBuffer data) throws IOException, ViewExitException {
    long end = offset + data.remaining();
    if (end > size) {
      resize(end);
    }
    if (disk == null) {
      data.get(memory, (int) offset, data.remaining());
    }
    while (disk != null && data.hasRemaining()) {
      disk.write(data, end - data.remaining());
    }
  }

  void resize(long bytes) throws IOException, ViewExitException {
    limits.growFiles(bytes - size);
    if (disk == null && bytes > memory.length) {
      grow(bytes);
    }
    if (bytes < size && disk != null) {
      disk.truncate(bytes);
    } else if (bytes < size) {
      Arrays.fill(memory, (int) bytes, (int) size, (byte) 0);
    }
    size = bytes;
  }

  private void grow(long bytes) throws IOException {
    long capacity = Math.max(bytes, Math.min(MAX_MEMORY_BYTES, 4L * memory.length));
    if (capacity <= MAX_MEMORY_BYTES && limits.tryTakeSpareMemory(capacity - memory.length)) {
      memory = Arrays.copyOf(memory, (int) capacity);
      return;
    }
    disk = limits.openScratch();
    for (ByteBuffer old = ByteBuffer.wrap(memory, 0, (int) size); old.hasRemaining(); ) {
      disk.write(old);
    }
    limits.giveBackMemory(memory.length);
    memory = new byte[0];
  }

  void close() throws IOException {
    if (disk != null) {
      disk.close();
    }
  }
}
