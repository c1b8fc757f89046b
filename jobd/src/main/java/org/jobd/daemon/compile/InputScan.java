package org.jobd.daemon.compile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;

/**
 * Scans a compile's preprocessed input, a piece at a time, for anything that would make the shipped
 * compile produce a different object file than a local one.
 */
final class InputScan {
  /** Maps text that takes effect after preprocessing to the reason for not shipping it. */
  private static final Map<String, String> HAZARDS =
      Map.of(
          "incbin", "it uses .incbin",
          "INCBIN", "it uses .incbin",
          ".include ", "its assembly may include a file",
          ".include\\", "its assembly may include a file",
          "__builtin_COLUMN", "it records columns",
          "__builtin_source_location", "it records columns",
          "__builtin_LINE", "it records where it is called from",
          "__builtin_FILE", "it records where it is called from");

  /**
   * The pragmas that mean the same after preprocessing. Any other pragma may name a macro that is
   * undefined by then, or change what the preprocessor would have done. OpenMP pragmas are safe
   * because gcc and clang both expand the macros in them.
   */
  private static final Pattern SAFE_PRAGMA =
      Pattern.compile(
          "pragma\\s+((GCC|clang)\\s+diagnostic\\s+(push|pop|ignored\\s.*|warning\\s+\"-W(?!undef|unused-macros).*)"
              + "|GCC\\s+visibility\\s+(pop|push\\s*\\(\\s*(default|hidden|internal|protected)\\s*\\))"
              + "|pack\\s*\\((\\s|,|[0-9]|\\bpush\\b|\\bpop\\b)*+\\)|GCC\\s+ivdep|(GCC\\s+)?unroll(\\s+[0-9]+)?|omp\\s.*|(end)?region\\b.*|mark\\b.*)\\s*");

  /** Pragmas that change predefined macros, which only the compiler's own headers allow for. */
  private static final Pattern COMPILER_HEADER_PRAGMA =
      Pattern.compile(
          "pragma (GCC (push_options|pop_options|target|optimize)|clang attribute)\\b.*");

  private static final Pattern COMPILER_HEADER_MARKER =
      Pattern.compile("/lib(64)?/(gcc|gcc-cross|clang)/.*\"( [12])? 3");
  private static final int MAX_DIRECTIVE_LENGTH = 8 << 10;

  private final Compile.Family family;

  /** The incomplete last line of the input so far, or only its tail if it is long. */
  private String partialLine = "";

  /** The latest line marker, which names the file that the current lines come from. */
  private String lineMarker = "";

  InputScan(Compile.Family family) {
    this.family = family;
  }

  /** Returns why the input must not be compiled elsewhere, if this piece shows a reason. */
  Optional<String> scan(ByteBuffer piece) {
    String text =
        partialLine.concat(
            new String(
                piece.array(),
                piece.arrayOffset() + piece.position(),
                piece.remaining(),
                ISO_8859_1));
    for (Map.Entry<String, String> hazard : HAZARDS.entrySet()) {
      if (text.contains(hazard.getKey())) {
        return Optional.of(hazard.getValue());
      }
    }
    int wholeLinesEnd = text.lastIndexOf('\n') + 1;
    for (int hash = text.indexOf('#'); hash >= 0 && hash < wholeLinesEnd; ) {
      int end = text.indexOf('\n', hash);
      if (startsLine(text, hash) && !isSafe(text.substring(hash + 1, end))) {
        return Optional.of(whyUnsafe(text.substring(hash, end)));
      }
      hash = text.indexOf('#', end);
    }
    partialLine = text.substring(wholeLinesEnd);
    if (partialLine.length() > MAX_DIRECTIVE_LENGTH) {
      if (partialLine.stripLeading().startsWith("#")) {
        return Optional.of(whyUnsafe(partialLine.stripLeading()));
      }
      partialLine = "..." + partialLine.substring(partialLine.length() - MAX_DIRECTIVE_LENGTH / 2);
    }
    return Optional.empty();
  }

  private static boolean startsLine(String text, int at) {
    int start = at;
    while (start > 0 && (text.charAt(start - 1) == ' ' || text.charAt(start - 1) == '\t')) {
      start--;
    }
    return start == 0 || text.charAt(start - 1) == '\n';
  }

  private boolean isSafe(String directive) {
    if (directive.length() > 1
        && directive.charAt(0) == ' '
        && Character.isDigit(directive.charAt(1))) {
      lineMarker = directive;
      return true;
    }
    if (directive.startsWith("define ") || directive.startsWith("undef ")) {
      return family == Compile.Family.GCC; // gcc keeps them for -g3, but does not expand them
    }
    return SAFE_PRAGMA.matcher(directive).matches()
        || (COMPILER_HEADER_PRAGMA.matcher(directive).matches()
            && COMPILER_HEADER_MARKER.matcher(lineMarker).find());
  }

  private static String whyUnsafe(String line) {
    return line.contains("pch_preprocess")
        ? "it uses a precompiled header"
        : Text.quote(new Bytes(Text.shorten(line, 40)).toString()) + " is not known to be safe";
  }
}
