package org.jobd.jsh.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * Reads the fields of one frame. Every length is checked against the frame before anything is
 * allocated for it, and every method throws {@link MalformedFrameException} on bad input.
 */
public final class Decoder {
  private static final int MAX_TEXT_BYTES = 16 << 10;

  private final byte[] data;
  private int position;

  private Decoder(byte[] data) {
    this.data = data;
  }

  /** Decodes a frame's content with the reader, which must consume all of it. */
  public static <T> T decode(byte[] content, Function<Decoder, T> reader) {
    Decoder in = new Decoder(content);
    T value;
    try {
      value = reader.apply(in);
    } catch (IllegalArgumentException invalidValue) {
      throw new MalformedFrameException(String.valueOf(invalidValue.getMessage()));
    }
    if (in.hasMore()) {
      throw new MalformedFrameException("a frame is longer than its fields");
    }
    return value;
  }

  public static MalformedFrameException unknownType(int type) {
    return new MalformedFrameException("a frame has the unknown type " + type);
  }

  int remaining() {
    return data.length - position;
  }

  public boolean hasMore() {
    return position < data.length;
  }

  public int u8() {
    return data[take(1)] & 0xff;
  }

  public boolean flag() {
    return u8() != 0;
  }

  public <E extends Enum<E>> E choice(E[] values) {
    int index = u8();
    if (index >= values.length) {
      throw new MalformedFrameException("a frame holds the unknown choice " + index);
    }
    return values[index];
  }

  /** Reads 32 bits, which may be negative as a number. */
  public int i32() {
    return (int) number(4);
  }

  /** Reads a number, and rejects it if the top bit is set. */
  public int u32() {
    return (int) requireNonNegative(i32());
  }

  /** Reads a number, and rejects it if the top bit is set. */
  public long u64() {
    return requireNonNegative(number(8));
  }

  /** Reads 64 bits, which may be negative as a number. */
  public long i64() {
    return number(8);
  }

  public Directory.Identity directoryIdentity() {
    return new Directory.Identity(i64(), i64(), i64());
  }

  /** Reads a path. Its length is limited, so that the receiver can afford to keep it in memory. */
  public Bytes path() {
    Bytes path = bytes();
    if (path.latin1().length() > Paths.MAX_BYTES) {
      throw new MalformedFrameException("a frame holds a path that is too long");
    }
    return path;
  }

  /** Reads UTF-8 text, such as a name or a message. */
  public String text() {
    int length = u32();
    if (length > MAX_TEXT_BYTES) {
      throw new MalformedFrameException("a frame holds a text of " + length + " bytes");
    }
    return new String(data, take(length), length, UTF_8);
  }

  /** Reads an error message. The empty text means that there is none. */
  public Optional<String> error() {
    String text = text();
    return text.isEmpty() ? Optional.empty() : Optional.of(text);
  }

  public Bytes bytes() {
    int length = u32();
    if (length > Limits.MAX_REQUEST_BYTES) {
      throw new MalformedFrameException(Limits.REQUEST_TOO_LARGE);
    }
    return new Bytes(new String(data, take(length), length, ISO_8859_1));
  }

  public List<Bytes> words() {
    String block = bytes().latin1();
    int count = 0;
    for (int end = block.indexOf('\0'); end >= 0; end = block.indexOf('\0', end + 1)) {
      count++;
    }
    if (count > Limits.MAX_WORDS) {
      throw new MalformedFrameException("the command has too many words; the limit is 700,000");
    }
    if (!block.isEmpty() && !block.endsWith("\0")) {
      throw new MalformedFrameException("a frame holds a word with no end");
    }
    List<Bytes> words = new ArrayList<>(count);
    for (int start = 0, end; (end = block.indexOf('\0', start)) >= 0; start = end + 1) {
      words.add(end == start ? Bytes.EMPTY : new Bytes(block.substring(start, end)));
    }
    return words;
  }

  public <T> List<T> list(int maxItems, Function<Decoder, T> reader) {
    int count = u32();
    if (count > maxItems) {
      throw new MalformedFrameException("a frame holds a list of " + count + " items");
    }
    List<T> items = new ArrayList<>();
    while (items.size() < count) {
      items.add(reader.apply(this));
    }
    return items;
  }

  /** Reads a list of texts, each followed by its value. */
  public <T> Map<String, T> map(int maxItems, Function<Decoder, T> reader) {
    Map<String, T> values = new LinkedHashMap<>();
    list(maxItems, in -> Map.entry(in.text(), reader.apply(in)))
        .forEach(entry -> values.put(entry.getKey(), entry.getValue()));
    return values;
  }

  /** Reads a value that {@link Encoder#optional} has written. */
  public <T> Optional<T> optional(Function<Decoder, T> reader) {
    return flag() ? Optional.of(reader.apply(this)) : Optional.empty();
  }

  /** Returns the rest of the frame, without copying it. */
  public ByteBuffer rest() {
    int length = data.length - position;
    return ByteBuffer.wrap(data, take(length), length);
  }

  private static long requireNonNegative(long value) {
    if (value < 0) {
      throw new MalformedFrameException("a frame holds a number out of range");
    }
    return value;
  }

  private long number(int width) {
    long value = 0;
    for (int at = take(width); at < position; at++) {
      value = value << 8 | (data[at] & 0xff);
    }
    return value;
  }

  private int take(int count) {
    if (count > data.length - position) {
      throw new MalformedFrameException("a frame is cut short");
    }
    position += count;
    return position - count;
  }
}
