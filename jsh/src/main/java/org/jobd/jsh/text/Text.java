package org.jobd.jsh.text;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Locale;

/** Formats values for display, and makes untrusted text safe to show on one line of a terminal. */
public final class Text {
  private Text() {}

  /** Replaces control and formatting characters by escapes that can be seen. */
  public static String printable(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    text.codePoints()
        .forEach(
            c -> {
              switch (Character.getType(c)) {
                case Character.CONTROL,
                    Character.FORMAT,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR ->
                    safe.append(escape(c));
                default -> safe.appendCodePoint(c);
              }
            });
    return safe.toString();
  }

  private static String escape(int c) {
    return switch (c) {
      case '\n' -> "\\n";
      case '\t' -> "\\t";
      default -> c < 0x100 ? "\\x%02x".formatted(c) : "\\u%04x".formatted(c);
    };
  }

  public static String shorten(String text, int maxLength) {
    if (text.length() <= maxLength) {
      return text;
    }
    int end = maxLength - 3;
    return text.substring(0, Character.isLowSurrogate(text.charAt(end)) ? end - 1 : end) + "...";
  }

  /** Quotes, shortens and escapes a value for use in an error message. */
  public static String quote(String text) {
    return "'" + printable(shorten(text, 80)) + "'";
  }

  /** Joins the first few items with commas, and counts the others. */
  public static String abbreviateList(Collection<String> items) {
    int shown = 12;
    String first = items.stream().limit(shown).collect(joining(", "));
    return items.size() <= shown ? first : first + " and " + (items.size() - shown) + " more";
  }

  /** Returns a size such as {@code 512M} or {@code 3.5G}. */
  public static String size(long bytes) {
    if (bytes < 1L << 30) {
      return (bytes >> 20) + "M";
    }
    boolean tera = bytes >= 1L << 40;
    return String.format(
        Locale.ROOT, "%.1f%s", bytes / (double) (1L << (tera ? 40 : 30)), tera ? "T" : "G");
  }

  /** Returns an enum constant's name in lower case with dashes, such as {@code owner-active}. */
  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
