package org.jobd.jsh.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.text.Bytes;
import org.jspecify.annotations.Nullable;

/** Builds one frame. Numbers are big-endian, and a variable-length field starts with its length. */
public final class Encoder {
  /** From this size on, the last field is sent as a second buffer instead of being copied. */
  private static final int MIN_ZERO_COPY_BYTES = 4096;

  private byte[] data = new byte[256];
  private int size = Integer.BYTES;
  private @Nullable ByteBuffer zeroCopyTail;

  Encoder() {}

  public Encoder u8(int value) {
    return number(value, 1);
  }

  public Encoder flag(boolean value) {
    return u8(value ? 1 : 0);
  }

  /** Writes an enum constant's ordinal, so an enum that is on the wire may only grow at its end. */
  @SuppressWarnings("EnumOrdinal")
  public Encoder choice(Enum<?> value) {
    return u8(value.ordinal());
  }

  public Encoder u16(int value) {
    return number(value, 2);
  }

  public Encoder u32(int value) {
    return number(value, 4);
  }

  public Encoder u64(long value) {
    return number(value, 8);
  }

  public Encoder text(String value) {
    return lengthPrefixed(value.getBytes(UTF_8));
  }

  /** Writes an error message, or the empty text if there is none. */
  public Encoder error(Optional<String> error) {
    return text(error.orElse(""));
  }

  public Encoder bytes(Bytes value) {
    return lengthPrefixed(value.toArray());
  }

  public Encoder directoryIdentity(Directory.Identity identity) {
    return u64(identity.device()).u64(identity.mount()).u64(identity.inode());
  }

  /** Writes the words as one field, each ended by NUL. */
  public Encoder words(List<Bytes> words) {
    StringBuilder block = new StringBuilder();
    for (Bytes word : words) {
      block.append(word.latin1()).append('\0');
    }
    return bytes(new Bytes(block.toString()));
  }

  public <T> Encoder list(Collection<T> items, BiConsumer<Encoder, T> writer) {
    u32(items.size());
    for (T item : items) {
      writer.accept(this, item);
    }
    return this;
  }

  /** Writes a flag, and then the value if there is one. */
  public <T> Encoder optional(Optional<T> value, BiConsumer<Encoder, T> writer) {
    flag(value.isPresent());
    value.ifPresent(present -> writer.accept(this, present));
    return this;
  }

  /**
   * Writes the last field, which needs no length. The buffer's position is left unchanged. Its
   * bytes may be shared with the frame, so the caller must not change them afterwards.
   */
  public void rest(ByteBuffer value) {
    if (value.remaining() >= MIN_ZERO_COPY_BYTES) {
      zeroCopyTail = value.duplicate();
    } else {
      append(value);
    }
  }

  private void append(ByteBuffer value) {
    int count = value.remaining();
    reserve(count);
    value.get(value.position(), data, size, count);
    size += count;
  }

  ByteBuffer toFrame() {
    if (zeroCopyTail != null) {
      append(zeroCopyTail);
      zeroCopyTail = null;
    }
    return toBuffers().get(0);
  }

  List<ByteBuffer> toBuffers() {
    ByteBuffer head = ByteBuffer.wrap(data, 0, size);
    return zeroCopyTail == null
        ? List.of(head.putInt(0, size - Integer.BYTES))
        : List.of(head.putInt(0, size - Integer.BYTES + zeroCopyTail.remaining()), zeroCopyTail);
  }

  private Encoder lengthPrefixed(byte[] value) {
    u32(value.length).reserve(value.length);
    System.arraycopy(value, 0, data, size, value.length);
    size += value.length;
    return this;
  }

  private Encoder number(long value, int width) {
    reserve(width);
    for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
      data[size++] = (byte) (value >>> shift);
    }
    return this;
  }

  private void reserve(int count) {
    if (data.length - size < count) {
      data = Arrays.copyOf(data, size + size / 4 + count + 256);
    }
  }
}
