package org.jobd.jsh.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Finds the simple commands in a shell line, those inside {@code $(...)} and backquotes included.
 *
 * <p>It expands nothing, so the words are only good for a guess. Where they start is exact for the
 * outermost commands of a line that has no here-document.
 */
final class ShellLine {
  private static final int MAX_DEPTH = 16;

  /** A longer line is judged by its start, and by a stand-in for the rest. */
  private static final int MAX_LENGTH = 32 << 10;

  private static final String UNREAD = "...";
  private static final Pattern PLAIN_BRACES = Pattern.compile("\\$\\{[^\\s'\"`;&|()<>{}]*}");

  /**
   * One command, with quotes and redirections removed.
   *
   * @param starts where each word does in the line
   * @param outermost it is certainly a command of the line itself
   */
  record Command(List<String> words, List<Integer> starts, boolean outermost) {}

  private final String line;
  private final List<Command> commands = new ArrayList<>();

  /** Something has been read that may have thrown the reading off. */
  private boolean unsure;

  private int at;

  private ShellLine(String line) {
    this.line = line;
  }

  static List<List<String>> commands(String line) {
    return parse(line).stream().map(Command::words).toList();
  }

  static List<Command> parse(String line) {
    ShellLine lexer = new ShellLine(line.substring(0, Math.min(line.length(), MAX_LENGTH)));
    lexer.list('\0', 0, true);
    if (line.length() > MAX_LENGTH) {
      lexer.commands.add(new Command(List.of(UNREAD), List.of(MAX_LENGTH), false));
    }
    return lexer.commands;
  }

  /** Reads commands up to the given character. */
  private void list(char closer, int depth, boolean outermost) {
    List<String> words = new ArrayList<>();
    List<Integer> starts = new ArrayList<>();
    if (depth > MAX_DEPTH) {
      words.add(UNREAD);
      starts.add(at);
      unsure = true;
      at = line.length();
    }
    while (at < line.length() && !skip(closer)) {
      char c = line.charAt(at);
      if (skip(' ') || skip('\t') || skip("\\\n")) {
        continue;
      }
      if (c == '#') {
        at = line.indexOf('\n', at) < 0 ? line.length() : line.indexOf('\n', at);
      } else if (";&|()\n".indexOf(c) >= 0) {
        at++;
        end(words, starts, outermost);
        if (c == '(') {
          list(')', depth + 1, outermost);
        }
      } else if (c == '<' || c == '>') {
        redirection(closer, depth);
      } else {
        int start = at;
        String word = word(closer, depth);
        unsure |= word.equals("case") || word.equals("[[");
        boolean descriptor =
            word.length() == 1
                && Character.isDigit(c)
                && (line.startsWith("<", at) || line.startsWith(">", at));
        if (!descriptor) {
          words.add(word);
          starts.add(start);
        }
      }
    }
    end(words, starts, outermost);
  }

  private void end(List<String> words, List<Integer> starts, boolean outermost) {
    if (!words.isEmpty()) {
      commands.add(new Command(List.copyOf(words), List.copyOf(starts), outermost && !unsure));
    }
    words.clear();
    starts.clear();
  }

  private void redirection(char closer, int depth) {
    while (at < line.length() && "<>&| \t".indexOf(line.charAt(at)) >= 0) {
      at++;
    }
    word(closer, depth);
  }

  private String word(char closer, int depth) {
    StringBuilder word = new StringBuilder();
    boolean quoted = false;
    while (at < line.length()) {
      char c = line.charAt(at);
      if (!quoted && (c == closer || " \t\n;&|()<>".indexOf(c) >= 0)) {
        break;
      }
      // Within braces, and in bash's $'...' and arrays, blanks and quotes have other rules.
      unsure |=
          line.startsWith("$'", at)
              || line.startsWith("=(", at)
              || (line.startsWith("${", at)
                  && !PLAIN_BRACES.matcher(line).region(at, line.length()).lookingAt());
      if (skip("$((")) {
        upTo("))");
      } else if (skip("$(")) {
        list(')', depth + 1, false);
        word.append('$');
      } else if (skip('`')) {
        list('`', depth + 1, false);
        word.append('$');
      } else if (!quoted && skip('\'')) {
        word.append(upTo("'"));
      } else if (skip('"')) {
        quoted = !quoted;
      } else if (!skip("\\\n")) {
        at += c == '\\' && at + 1 < line.length() ? 1 : 0;
        word.append(line.charAt(at++));
      }
    }
    return word.toString();
  }

  private String upTo(String end) {
    int found = line.indexOf(end, at);
    String text = line.substring(at, found < 0 ? line.length() : found);
    at = found < 0 ? line.length() : found + end.length();
    return text;
  }

  private boolean skip(char c) {
    boolean here = at < line.length() && line.charAt(at) == c;
    at += here ? 1 : 0;
    return here;
  }

  private boolean skip(String text) {
    boolean here = line.startsWith(text, at);
    at += here ? text.length() : 0;
    return here;
  }
}
