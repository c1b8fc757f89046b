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

  private static final String UNREAD = "...";
  private static final String DELIMITERS = " \t\n;&|()<>";
  private static final Pattern PLAIN_BRACES = Pattern.compile("\\$\\{[^\\s'\"`;&|()<>{}]*}");

  /**
   * One simple command, with quotes and redirections removed.
   *
   * @param wordOffsets the index in the line at which each word starts
   * @param topLevel whether the command certainly belongs to the line itself, and not to a
   *     substitution
   */
  public record Command(List<String> words, List<Integer> starts, boolean outermost) {}

  private final ShellLexer lexer;
  private final List<Command> commands = new ArrayList<>();

  /** Set after syntax that this parser may misread, such as {@code case} or {@code [[}. */
  private boolean unsure;

  private ShellLine(String line) {
    this.lexer = new ShellLexer(line);
  }

  public static List<List<String>> commands(String line) {
    return parse(line).stream().map(Command::words).toList();
  }

  public static List<Command> parse(String line) {
    ShellLine parser = new ShellLine(line.substring(0, Math.min(line.length(), MAX_LENGTH)));
    parser.list("", 0, true);
    if (line.length() > MAX_LENGTH) {
      parser.commands.add(new Command(List.of(UNREAD), List.of(MAX_LENGTH), false));
    }
    return parser.commands;
  }

  /**
   * Reads commands up to the character {@code closer}, or to the end if {@code closer} is empty.
   */
  private void list(String closer, int depth, boolean outermost) {
    List<String> words = new ArrayList<>();
    List<Integer> starts = new ArrayList<>();
    if (depth > MAX_DEPTH) {
      words.add(UNREAD);
      starts.add(lexer.position());
      unsure = true;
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
        endCommand(words, starts, outermost);
        if (next == '(') {
          list(")", depth + 1, outermost);
        }
      } else if (next == '<' || next == '>') {
        skipRedirection(closer, depth);
      } else {
        int start = lexer.position();
        String word = word(closer, depth);
        unsure |= word.equals("case") || word.equals("[[");
        boolean isDescriptor =
            word.length() == 1 && Character.isDigit(next) && (lexer.isAt("<") || lexer.isAt(">"));
        if (!isDescriptor) {
          words.add(word);
          starts.add(start);
        }
      }
    }
    endCommand(words, starts, outermost);
  }

  private void endCommand(List<String> words, List<Integer> starts, boolean outermost) {
    if (!words.isEmpty()) {
      commands.add(new Command(List.copyOf(words), List.copyOf(starts), outermost && !unsure));
    }
    words.clear();
    starts.clear();
  }

  private void skipRedirection(String closer, int depth) {
    while (lexer.skipAnyOf("<>&| \t")) {
      // Skip the operator, and the blanks before the file name.
    }
    word(closer, depth);
  }

  private String word(String closer, int depth) {
    return lexer
        .word(closer.equals("`") ? DELIMITERS + "`" : DELIMITERS, () -> substitution(depth))
        .text();
  }

  /** Reads a substitution, if one starts here. A command's placeholder is a dollar sign. */
  private @Nullable String substitution(int depth) {
    if ("$=`".indexOf(lexer.peek()) < 0) {
      return null;
    }
    // Blanks and quotes follow other rules in ${...}, and in bash's $'...' and arrays.
    unsure |=
        lexer.isAt("$'") || lexer.isAt("=(") || (lexer.isAt("${") && !lexer.isAt(PLAIN_BRACES));
    if (lexer.skip("$((")) {
      lexer.readThrough("))");
      return "";
    }
    String closer = lexer.skip("$(") ? ")" : lexer.skip("`") ? "`" : null;
    if (closer == null) {
      return null;
    }
    list(closer, depth + 1, false);
    return "$";
  }
}
