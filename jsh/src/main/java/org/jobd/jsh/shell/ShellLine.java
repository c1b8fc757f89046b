package org.jobd.jsh.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A parser that finds the simple commands in a shell line, including commands inside {@code $(...)}
 * and backquotes.
 *
 * <p>Nothing is expanded, so the words are only good for a guess. The offsets of the words are
 * exact for the top-level commands of a line that has no here-document.
 */
public final class ShellLine {
  private static final int MAX_DEPTH = 16;

  /**
   * Only this many characters are parsed. A placeholder command stands for the rest of the line.
   */
  private static final int MAX_LENGTH = 32 << 10;

  private static final String UNPARSED_PLACEHOLDER = "...";
  private static final String DELIMITERS = " \t\n;&|()<>";
  private static final Pattern PLAIN_BRACES = Pattern.compile("\\$\\{[^\\s'\"`;&|()<>{}]*}");

  /**
   * One simple command, with quotes and redirections removed.
   *
   * @param wordOffsets the index in the line at which each word starts
   * @param topLevel whether the command certainly belongs to the line itself, and not to a
   *     substitution
   */
  public record SimpleCommand(List<String> words, List<Integer> wordOffsets, boolean topLevel) {}

  private final ShellLexer lexer;
  private final List<SimpleCommand> commands = new ArrayList<>();

  /** Set after syntax that this parser may misread, such as {@code case} or {@code [[}. */
  private boolean mayHaveMisread;

  private ShellLine(String line) {
    this.lexer = new ShellLexer(line);
  }

  public static List<List<String>> commands(String line) {
    return parse(line).stream().map(SimpleCommand::words).toList();
  }

  public static List<SimpleCommand> parse(String line) {
    ShellLine parser = new ShellLine(line.substring(0, Math.min(line.length(), MAX_LENGTH)));
    parser.readCommands("", 0, true);
    if (line.length() > MAX_LENGTH) {
      parser.commands.add(
          new SimpleCommand(List.of(UNPARSED_PLACEHOLDER), List.of(MAX_LENGTH), false));
    }
    return parser.commands;
  }

  /**
   * Reads commands up to the character {@code closer}, or to the end if {@code closer} is empty.
   */
  private void readCommands(String closer, int depth, boolean topLevel) {
    List<String> words = new ArrayList<>();
    List<Integer> wordOffsets = new ArrayList<>();
    if (depth > MAX_DEPTH) {
      words.add(UNPARSED_PLACEHOLDER);
      wordOffsets.add(lexer.position());
      mayHaveMisread = true;
      lexer.skipToEnd();
    }
    while (!lexer.atEnd() && !lexer.skipAnyOf(closer)) {
      char next = lexer.peek();
      if (lexer.skipAnyOf(" \t") || lexer.skip("\\\n")) {
        continue;
      }
      if (next == '#') {
        lexer.skipComment();
      } else if (lexer.skipAnyOf(";&|()\n")) {
        endCommand(words, wordOffsets, topLevel);
        if (next == '(') {
          readCommands(")", depth + 1, topLevel);
        }
      } else if (next == '<' || next == '>') {
        skipRedirection(closer, depth);
      } else {
        int start = lexer.position();
        String word = readWord(closer, depth);
        mayHaveMisread |= word.equals("case") || word.equals("[[");
        boolean isDescriptor =
            word.length() == 1 && Character.isDigit(next) && (lexer.isAt("<") || lexer.isAt(">"));
        if (!isDescriptor) {
          words.add(word);
          wordOffsets.add(start);
        }
      }
    }
    endCommand(words, wordOffsets, topLevel);
  }

  private void endCommand(List<String> words, List<Integer> wordOffsets, boolean topLevel) {
    if (!words.isEmpty()) {
      commands.add(
          new SimpleCommand(
              List.copyOf(words), List.copyOf(wordOffsets), topLevel && !mayHaveMisread));
    }
    words.clear();
    wordOffsets.clear();
  }

  private void skipRedirection(String closer, int depth) {
    while (lexer.skipAnyOf("<>&| \t")) {
      // Skip the operator, and the blanks before the file name.
    }
    readWord(closer, depth);
  }

  private String readWord(String closer, int depth) {
    return lexer
        .readWord(closer.equals("`") ? DELIMITERS + "`" : DELIMITERS, () -> readSubstitution(depth))
        .text();
  }

  /** Reads a substitution, if one starts here. A command's placeholder is a dollar sign. */
  private @Nullable String readSubstitution(int depth) {
    if ("$=`".indexOf(lexer.peek()) < 0) {
      return null;
    }
    // Blanks and quotes follow other rules in ${...}, and in bash's $'...' and arrays.
    mayHaveMisread |=
        lexer.isAt("$'") || lexer.isAt("=(") || (lexer.isAt("${") && !lexer.isAt(PLAIN_BRACES));
    if (lexer.skip("$((")) {
      lexer.readThrough("))");
      return "";
    }
    String closer = lexer.skip("$(") ? ")" : lexer.skip("`") ? "`" : null;
    if (closer == null) {
      return null;
    }
    readCommands(closer, depth + 1, false);
    return "$";
  }
}
