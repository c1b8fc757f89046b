package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Cuts a stream of bytes into frames, however it was split on its way. */
public final class FrameReader {
  /** A longer frame is given memory as it arrives, so that announcing one costs nothing. */
  private static final int FIRST_BYTES = Limits.CHUNK_BYTES + 64;

  private static final byte[] NONE = new byte[0];

  private int length;
  private int lengthBytes;
  private byte[] content = NONE;
  private int filled;

  /**
   * Consumes input up to the end of a frame and returns that frame's content, or consumes it all
   * and returns null.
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
    if (length <= 0 || length > Limits.FRAME_BYTES) {
      throw new MalformedFrameException(
          "a frame of "
              + Integer.toUnsignedString(length)
              + " bytes is outside the limit of 8 MiB for a request");
    }
    int count = Math.min(input.remaining(), length - filled);
    if (content.length < filled + count) {
      content =
          Arrays.copyOf(content, Math.min(length, Math.max(FIRST_BYTES, 2 * (filled + count))));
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
