package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Bytes;

/**
 * Reads a compile's preprocessed input, a piece at a time, for what would make another object
 * elsewhere.
 */
final class InputScan {
  /** A line marker that opens a file. */
  private static final String FILE = "\n# 1 \"";

  private static final String TARGET = "GCC target";
  private static final String OPTIMIZE = "GCC optimize";
  private static final String HOST_BOUND = "it has macros that depend on the host";
  private static final String OWN_WARNING = "a pragma asks for a warning that needs the source";
  private static final Map<String, String> HAZARDS =
      Map.ofEntries(
          Map.entry("incbin", "it uses .incbin"),
          Map.entry(".include ", "its assembly may include a file"),
          Map.entry(".include\\", "its assembly may include a file"),
          Map.entry("pch_preprocess", "it uses a precompiled header"),
          Map.entry("#pragma clang module", "it uses modules"),
          Map.entry("__builtin_COLUMN", "it records columns"),
          Map.entry("__builtin_source_location", "it records columns"),
          Map.entry("__builtin_LINE", "it records where it is called from"),
          Map.entry("__builtin_FILE", "it records where it is called from"),
          Map.entry("push_macro", "it saves macros"),
          Map.entry("pop_macro", "it saves macros"),
          Map.entry("error \"-Wundef", OWN_WARNING),
          Map.entry("warning \"-Wundef", OWN_WARNING),
          Map.entry("error \"-Wmisleading", OWN_WARNING),
          Map.entry("warning \"-Wmisleading", OWN_WARNING),
          Map.entry(TARGET, "a pragma changes its predefined macros"),
          Map.entry(OPTIMIZE, "a pragma changes its predefined macros"),
          Map.entry("__DATE__", HOST_BOUND),
          Map.entry("__TIME__", HOST_BOUND),
          Map.entry("__TIMESTAMP__", HOST_BOUND),
          Map.entry("__BASE_FILE__", HOST_BOUND),
          Map.entry("__INCLUDE_LEVEL__", HOST_BOUND),
          Map.entry(FILE, ""));

  private static final Pattern COMPILERS_HEADER =
      Pattern.compile("/lib(64)?/(gcc|gcc-cross|clang)/.*\"( [12])? 3");
  private static final String[] WORDS = HAZARDS.keySet().toArray(String[]::new);
  private static final int SHORTEST = 6;
  private static final int LONGEST_LINE = 8 << 10;
  private static final int MOST_FILES = 10_000;

  /**
   * How far to move on when these two bytes end a window, as in Wu and Manber's search. One pass
   * finds all words.
   */
  private static final byte[] SHIFTS = shifts();

  private final Set<Bytes> files = new LinkedHashSet<>();

  /** The last line so far, from its newline on. */
  private String unfinished = "\n";

  private boolean inCompilersHeader;

  private static byte[] shifts() {
    byte[] shifts = new byte[1 << 16];
    Arrays.fill(shifts, (byte) (SHORTEST - 1));
    for (String word : WORDS) {
      for (int end = 1; end < SHORTEST; end++) {
        int pair = word.charAt(end - 1) << 8 | word.charAt(end);
        shifts[pair] = (byte) Math.min(shifts[pair], SHORTEST - 1 - end);
      }
    }
    return shifts;
  }

  /** Returns the files that went into the input. */
  List<Bytes> files() {
    return List.copyOf(files);
  }

  /** Returns what is wrong with the input, or nothing so far. */
  String read(ByteBuffer piece) {
    byte[] bytes = new byte[unfinished.length() + piece.remaining()];
    ByteBuffer.wrap(bytes).put(unfinished.getBytes(ISO_8859_1)).put(piece.duplicate());
    String text = new String(bytes, ISO_8859_1);
    for (int end = next(bytes, SHORTEST - 1); end < bytes.length; end = next(bytes, end + 1)) {
      String hazard = judge(text, end + 1 - SHORTEST);
      if (!hazard.isEmpty()) {
        return hazard;
      }
    }
    int lastLine = text.lastIndexOf('\n');
    inCompilersHeader = isInCompilersHeader(text, lastLine);
    unfinished = text.substring(Math.max(Math.max(0, lastLine), text.length() - LONGEST_LINE));
    return "";
  }

  private static int next(byte[] bytes, int from) {
    int end = from;
    for (int shift;
        end < bytes.length
            && (shift = SHIFTS[(bytes[end - 1] & 0xff) << 8 | (bytes[end] & 0xff)]) > 0; ) {
      end += shift;
    }
    return end;
  }

  private String judge(String text, int at) {
    for (String word : WORDS) {
      if (word.charAt(0) == text.charAt(at) && text.startsWith(word, at)) {
        // The compiler's own headers use these two with care.
        boolean harmless =
            (word.equals(TARGET) || word.equals(OPTIMIZE)) && isInCompilersHeader(text, at);
        return word.equals(FILE)
            ? note(text, at + FILE.length())
            : harmless ? "" : requireNonNull(HAZARDS.get(word));
      }
    }
    return "";
  }

  private String note(String text, int start) {
    int end = text.indexOf('"', start);
    String path = end < 0 ? "" : text.substring(start, end);
    if (!path.isEmpty() && !path.startsWith("<") && !path.endsWith("//")) {
      files.add(new Bytes(path));
    }
    return files.size() > MOST_FILES ? "it has too many headers" : "";
  }

  /** Goes by the last line marker that ends before a place. */
  private boolean isInCompilersHeader(String text, int place) {
    int marker = text.lastIndexOf("\n# ", place - 1);
    while (marker >= 0
        && marker + 3 < text.length()
        && !Character.isDigit(text.charAt(marker + 3))) {
      marker = text.lastIndexOf("\n# ", marker - 1);
    }
    int end = marker < 0 ? -1 : text.indexOf('\n', marker + 1);
    return end < 0 ? inCompilersHeader : COMPILERS_HEADER.matcher(text).region(marker, end).find();
  }
}
