package org.jobd.jsh.cli;

import java.util.ArrayList;
import java.util.List;

/**
 * Finds the simple commands in a shell line, those inside {@code $(...)} and backquotes included.
 *
 * <p>It is only good for a guess. A wrong one changes where a line runs, never what it does.
 */
final class ShellLine {
  private static final int MAX_DEPTH = 16;

  /** A longer line is judged by its start, and by a stand-in for the rest. */
  private static final int MAX_LENGTH = 32 << 10;

  private static final String UNREAD = "...";

  private final String line;
  private final List<List<String>> commands = new ArrayList<>();
  private int at;

  private ShellLine(String line) {
    this.line = line;
  }

  /** Returns each command's words, with quotes and redirections removed. */
  static List<List<String>> commands(String line) {
    ShellLine lexer = new ShellLine(line.substring(0, Math.min(line.length(), MAX_LENGTH)));
    lexer.list('\0', 0);
    if (line.length() > MAX_LENGTH) {
      lexer.commands.add(List.of(UNREAD));
    }
    return lexer.commands;
  }

  /** Reads commands up to the given character. */
  private void list(char closer, int depth) {
    List<String> words = new ArrayList<>();
    if (depth > MAX_DEPTH) {
      words.add(UNREAD);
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
        words = end(words);
        if (c == '(') {
          list(')', depth + 1);
        }
      } else if (c == '<' || c == '>') {
        redirection(closer, depth);
      } else {
        String word = word(closer, depth);
        boolean descriptor =
            word.length() == 1
                && Character.isDigit(c)
                && (line.startsWith("<", at) || line.startsWith(">", at));
        if (!descriptor) {
          words.add(word);
        }
      }
    }
    end(words);
  }

  private List<String> end(List<String> words) {
    if (!words.isEmpty()) {
      commands.add(words);
    }
    return new ArrayList<>();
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
      if (skip("$((")) {
        upTo("))");
      } else if (skip("$(")) {
        list(')', depth + 1);
        word.append('$');
      } else if (skip('`')) {
        list('`', depth + 1);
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
