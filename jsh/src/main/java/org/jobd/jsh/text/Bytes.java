package org.jobd.jsh.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/**
 * An argument, a path or a variable's value: bytes in no known encoding.
 *
 * @param latin1 one character per byte, which is lossless and lets string methods do the work
 */
public record Bytes(String latin1) {
  public static final Bytes EMPTY = new Bytes("");

  /** Returns the text's UTF-8 bytes. */
  public static Bytes of(String text) {
    return new Bytes(new String(text.getBytes(UTF_8), ISO_8859_1));
  }

  public static List<Bytes> list(String... texts) {
    return Arrays.stream(texts).map(Bytes::of).toList();
  }

  public boolean isEmpty() {
    return latin1.isEmpty();
  }

  /** Returns whether these are the bytes of the given ASCII text. */
  public boolean is(String ascii) {
    return latin1.equals(ascii);
  }

  /** Returns what follows the last slash. */
  public Bytes basename() {
    return new Bytes(latin1.substring(latin1.lastIndexOf('/') + 1));
  }

  public static Bytes of(byte[] content) {
    return new Bytes(new String(content, ISO_8859_1));
  }

  public byte[] toArray() {
    return latin1.getBytes(ISO_8859_1);
  }

  /** Decodes the bytes as UTF-8, for display. Invalid sequences are replaced. */
  @Override
  public String toString() {
    return new String(toArray(), UTF_8);
  }
}
