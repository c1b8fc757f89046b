package org.jobd.jsh.make;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.CallerFiles;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * Recognizes the recipe lines that a makefile marks as recursive with {@code +}.
 *
 * <p>A make whose jobserver is a pipe reveals such a line by leaving the pipe open. With {@code
 * -j1} or a fifo there is no such sign, so this class reads the makefile and treats each marked
 * line as a pattern in which a variable matches anything. If a marked line is missed, it merely
 * runs as a job.
 */
public final class PlusLines {
  private static final Pattern MARKED_LINE =
      Pattern.compile(
          "(?m)^(?:[^\\t\\n#=;][^\\n#=;]*;)?(?:[ \\t@-]|\\$\\(\\w{1,30}\\)){0,20}\\+[ \\t@+-]*+([^=\\n].*)$");
  private static final Pattern INCLUDE =
      Pattern.compile("(?m)^ *[-s]?include[ \\t]+([\\w./+-]+(?<!\\.d))[ \\t]*$");
  private static final Pattern PARENT_PID = Pattern.compile("PPid:\\s*([0-9]+)");
  private static final Pattern FILE_OPTION =
      Pattern.compile("\0(?:-[a-zA-Z]*?f\0?|--(?:make)?file[=\0])([^\0]+)");
  private static final List<String> DEFAULT_MAKEFILES =
      List.of("GNUmakefile", "makefile", "Makefile");

  /** A pattern with fewer literal characters than this would match too many other lines. */
  private static final int MIN_LITERAL_LENGTH = 4;

  private static final int MAX_FILES = 20;
  private static final int MAX_PATTERNS = 100;
  private static final int MAX_CACHED_RUNS = 64;

  /** A marked line, as the literal parts between its variables, with blanks removed. */
  private record LinePattern(List<String> parts) {
    boolean matches(String line) {
      int at = 0;
      for (String part : parts) {
        int found = line.indexOf(part, at);
        if (found < 0) {
          return false;
        }
        at = found + part.length();
      }
      return line.startsWith(parts.get(0))
          && line.endsWith(parts.get(parts.size() - 1))
          && (parts.size() > 1 || at == line.length());
    }
  }

  /** Identifies one run of make. */
  private record MakeRun(String user, String pid, Directory directory, Bytes flags, Bytes build) {}

  private final Map<MakeRun, List<LinePattern>> patternsByRun = new HashMap<>();

  /** Answers whether the recipe line that make has handed to the caller is marked with a plus. */
  public void isMarked(Caller caller, Bytes line, Consumer<Boolean> answer) {
    Consumer<List<LinePattern>> match =
        patterns ->
            answer.accept(
                !patterns.isEmpty()
                    && patterns.stream()
                        .anyMatch(pattern -> pattern.matches(withoutBlanks(line.latin1()))));
    CallerFiles.read(
        caller,
        new Bytes("/proc/self/status"),
        status -> {
          Matcher parent = PARENT_PID.matcher(status.orElse(""));
          Environment environment = caller.invocation().environment();
          MakeRun make =
              new MakeRun(
                  caller.user(),
                  parent.find() ? parent.group(1) : "0",
                  caller.invocation().directory(),
                  environment.get("MAKEFLAGS"),
                  environment.get(Build.ID_VARIABLE));
          if (patternsByRun.containsKey(make)) {
            match.accept(patternsByRun.get(make));
            return;
          }
          CallerFiles.read(
              caller,
              new Bytes("/proc/" + make.pid + "/cmdline"),
              arguments -> {
                List<String> makefiles =
                    FILE_OPTION
                        .matcher(arguments.orElse(""))
                        .results()
                        .map(file -> file.group(1))
                        .limit(MAX_FILES)
                        .toList();
                readMakefiles(
                    caller,
                    new ArrayList<>(makefiles.isEmpty() ? DEFAULT_MAKEFILES : makefiles),
                    0,
                    new ArrayList<>(),
                    patterns -> {
                      if (patternsByRun.size() >= MAX_CACHED_RUNS) {
                        patternsByRun.clear();
                      }
                      patternsByRun.put(make, patterns);
                      match.accept(patterns);
                    });
              });
        });
  }

  /** Reads the makefiles from this index on, and any that they include by a literal name. */
  private static void readMakefiles(
      Caller caller,
      List<String> files,
      int index,
      List<LinePattern> found,
      Consumer<List<LinePattern>> done) {
    if (index == Math.min(files.size(), MAX_FILES)) {
      done.accept(found);
      return;
    }
    CallerFiles.read(
        caller,
        new Bytes(files.get(index)),
        content -> {
          String text = content.orElse("").replace("\\\n", " ");
          INCLUDE
              .matcher(text)
              .results()
              .limit(MAX_FILES)
              .forEach(include -> files.add(include.group(1)));
          MARKED_LINE
              .matcher(text)
              .results()
              .map(line -> line.group(1))
              .filter(
                  line ->
                      !line.contains("$(MAKE)")
                          && !line.contains("${MAKE}")
                          && line.length() < Paths.MAX_BYTES)
              .map(PlusLines::toPattern)
              .filter(pattern -> String.join("", pattern.parts).length() >= MIN_LITERAL_LENGTH)
              .limit(MAX_PATTERNS - found.size())
              .forEach(found::add);
          readMakefiles(caller, files, index + 1, found, done);
        });
  }

  private static LinePattern toPattern(String line) {
    List<String> parts = new ArrayList<>();
    StringBuilder part = new StringBuilder();
    for (int at = 0; at < line.length(); at++) {
      if (line.charAt(at) != '$' || at + 1 == line.length() || line.charAt(++at) == '$') {
        part.append(line.charAt(at));
      } else {
        at = endOfVariable(line, at);
        parts.add(withoutBlanks(part.toString()));
        part.setLength(0);
      }
    }
    parts.add(withoutBlanks(part.toString()));
    return new LinePattern(parts);
  }

  /**
   * Returns the index of the last character of a variable reference.
   *
   * @param start the index just after the dollar sign
   */
  private static int endOfVariable(String line, int start) {
    int depth = 0;
    for (int at = start; at < line.length(); at++) {
      char c = line.charAt(at);
      depth += c == '(' || c == '{' ? 1 : c == ')' || c == '}' ? -1 : 0;
      if (depth <= 0) {
        return at;
      }
    }
    return line.length();
  }

  private static String withoutBlanks(String text) {
    return text.replace("\\\n", "").replaceAll("\\s+", "");
  }
}
