package org.jobd.jsh.job;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;

/**
 * Which of its caller's variables a job gets, written as the value of Slurm's {@code --export}:
 * {@code ALL}, {@code NONE}, or a list of names and assignments that may include {@code ALL}.
 */
public record Export(Bytes text) {
  public static final Export ALL = new Export(new Bytes("ALL"));

  /** A job that gets none of its caller's variables still has these, as after a login. */
  private static final List<String> LOGIN_VARIABLES = List.of("HOME", "USER", "LOGNAME", "SHELL");

  private static final Pattern ITEM = Pattern.compile("(?:\"[^\"]*\"|'[^']*'|[^,])++");

  public Environment apply(Environment callers) {
    List<String> items = ITEM.matcher(text.latin1()).results().map(MatchResult::group).toList();
    Environment result = callers;
    if (items.stream().noneMatch("ALL"::equalsIgnoreCase)) {
      result = Environment.EMPTY.with("PATH", "/usr/local/bin:/usr/bin:/bin");
      for (String name : Stream.concat(LOGIN_VARIABLES.stream(), items.stream()).toList()) {
        result = callers.has(name) ? result.with(name, callers.get(name)) : result;
      }
    }
    for (String item : items) {
      int equals = item.indexOf('=');
      result =
          equals > 0
              ? result.with(item.substring(0, equals), new Bytes(item.substring(equals + 1)))
              : result;
    }
    return result;
  }
}
