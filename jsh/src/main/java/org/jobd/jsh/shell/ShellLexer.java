package org.jobd.jsh.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A lexer that reads the words of a shell line by the quoting rules of sh. It expands nothing and
 * knows no grammar; {@link ShellLine} adds the grammar.
 */
public final class ShellLexer {
  private static final String BLANKS = " \t";

  /** Inside double quotes, a backslash escapes only these characters. */
  private static final String ESCAPABLE_IN_QUOTES = "\"\\$`";

  /**
   * One word of a shell line.
   *
   * @param text the word with its quotes and escapes removed
   * @param source the word as it was typed
   * @param unprotected the characters of the word that are neither escaped nor in single quotes
   * @param quotesClosed false if the line ends inside a quote
   */
  public record Word(String text, String source, String unprotected, boolean quotesClosed) {}

  /** Reads the substitutions in a word, such as {@code $(date)}. */
  interface SubstitutionReader {
    /**
     * If a substitution starts at the lexer's position, moves past the substitution and returns its
     * placeholder text. Otherwise returns null.
     */
    @Nullable String read();
  }

  private final String line;
  private int position;

  ShellLexer(String line) {
    this.line = line;
  }

  /** Splits a line at its blanks. Operators and substitutions are taken as ordinary characters. */
  public static List<Word> split(String line) {
    ShellLexer lexer = new ShellLexer(line);
    List<Word> words = new ArrayList<>();
    while (!lexer.atEnd()) {
      if (!lexer.skipAnyOf(BLANKS)) {
        words.add(lexer.readWord(BLANKS, () -> null));
      }
    }
    return words;
  }

  /** Reads up to the first of the delimiters that is not quoted. */
  Word readWord(String delimiters, SubstitutionReader substitutions) {
    int start = position;
    StringBuilder text = new StringBuilder();
    StringBuilder unprotected = new StringBuilder();
    boolean inDoubleQuotes = false;
    boolean singleQuotesClosed = true;
    while (!atEnd() && (inDoubleQuotes || delimiters.indexOf(peek()) < 0)) {
      String substituted = substitutions.read();
      if (substituted != null) {
        text.append(substituted);
      } else if (!inDoubleQuotes && skip("'")) {
        singleQuotesClosed = line.indexOf('\'', position) >= 0;
        text.append(readThrough("'"));
      } else if (skip("\"")) {
        inDoubleQuotes = !inDoubleQuotes;
        unprotected.append('"');
      } else if (skip("\\\n")) {
        // A backslash before a newline only joins the two lines.
      } else if (atEscape(inDoubleQuotes)) {
        text.append(line.charAt(position + 1));
        position += 2;
      } else {
        unprotected.append(peek());
        text.append(line.charAt(position++));
      }
    }
    return new Word(
        text.toString(),
        line.substring(start, position),
        unprotected.toString(),
        singleQuotesClosed && !inDoubleQuotes);
  }

  private boolean atEscape(boolean inDoubleQuotes) {
    return peek() == '\\'
        && position + 1 < line.length()
        && (!inDoubleQuotes || ESCAPABLE_IN_QUOTES.indexOf(line.charAt(position + 1)) >= 0);
  }

  int position() {
    return position;
  }

  boolean atEnd() {
    return position >= line.length();
  }

  char peek() {
    return line.charAt(position);
  }

  boolean isAt(String text) {
    return line.startsWith(text, position);
  }

  boolean isAt(Pattern pattern) {
    return pattern.matcher(line).region(position, line.length()).lookingAt();
  }

  /** Moves past the text if it comes next, and returns whether it did. */
  boolean skip(String text) {
    boolean found = isAt(text);
    position += found ? text.length() : 0;
    return found;
  }

  /** Moves past the next character if it is in {@code characters}, and returns whether it was. */
  boolean skipAnyOf(String characters) {
    boolean found = !atEnd() && characters.indexOf(peek()) >= 0;
    position += found ? 1 : 0;
    return found;
  }

  /** Moves to the next newline, or to the end. */
  void skipComment() {
    int newline = line.indexOf('\n', position);
    position = newline < 0 ? line.length() : newline;
  }

  void skipToEnd() {
    position = line.length();
  }

  /**
   * Moves past the next occurrence of {@code end}, or to the end of the line, and returns the text
   * before that point.
   */
  String readThrough(String end) {
    int found = line.indexOf(end, position);
    String text = line.substring(position, found < 0 ? line.length() : found);
    position = found < 0 ? line.length() : found + end.length();
    return text;
  }
}
