package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Splits a stream of bytes into frames. Memory grows with the bytes that have arrived, so a large
 * length field alone allocates nothing.
 */
public final class FrameReader {

  private static final byte[] NONE = new byte[0];

  private int limit = Limits.MAX_FRAME_BYTES;
  private int length;
  private int lengthBytes;
  private byte[] content = NONE;
  private int filled;

  /** Returns the length of the frame that is being read, or 0 if that is not known yet. */
  public int announcedBytes() {
    return lengthBytes == Integer.BYTES ? length : 0;
  }

  /** Lowers the maximum length of later frames. */
  public void limit(int bytes) {
    limit = bytes;
  }

  /**
   * Consumes input up to the end of a frame and returns that frame's content. Returns null if the
   * input runs out first.
   *
   * @throws MalformedFrameException if the frame's length is out of range
   */
  public byte @Nullable [] next(ByteBuffer input) {
    for (; lengthBytes < Integer.BYTES; lengthBytes++) {
      if (!input.hasRemaining()) {
        return null;
      }
      length = length << 8 | (input.get() & 0xff);
    }
    if (length <= 0 || length > limit) {
      throw new MalformedFrameException(
          "a frame of "
              + Integer.toUnsignedString(length)
              + " bytes is outside the limit of 8 MiB for a request");
    }
    int count = Math.min(input.remaining(), length - filled);
    if (content.length < filled + count) {
      content = Arrays.copyOf(content, Math.min(length, Math.max(filled + count, 2 * filled)));
    }
    input.get(content, filled, count);
    filled += count;
    if (filled < length) {
      return null;
    }
    byte[] whole = content;
    content = NONE;
    length = lengthBytes = filled = 0;
    return whole;
  }
}
