package org.jobd.jsh.cli;

import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;

/**
 * The options that make passes down in MAKEFLAGS. What follows {@code " -- "} there is variables.
 */
final class MakeFlags {
  private static final Pattern JOBSERVER =
      Pattern.compile("--jobserver-(?:auth|fds)=([0-9]{1,9}),([0-9]{1,9})");

  /** The two ends of the pipe through which makes share their -j. */
  record Jobserver(int readFd, int writeFd) {}

  private MakeFlags() {}

  /** Returns the last pipe named. Make 4.4 may add {@code -2,-2} after one that is in fact open. */
  static Optional<Jobserver> jobserver(Environment environment) {
    String flags = environment.get("MAKEFLAGS").latin1();
    Jobserver last = null;
    for (Matcher named = JOBSERVER.matcher(flags).region(0, optionsEnd(flags)); named.find(); ) {
      last = new Jobserver(Integer.parseInt(named.group(1)), Integer.parseInt(named.group(2)));
    }
    return Optional.ofNullable(last);
  }

  /** Removes what means something only to the processes of the caller's own make. */
  static Environment withoutHandles(Environment environment) {
    Environment result = environment.without("CARGO_MAKEFLAGS");
    for (String name : List.of("MAKEFLAGS", "MFLAGS")) {
      String flags = result.get(name).latin1();
      String kept = withoutHandles(flags);
      if (kept.length() < flags.length()) {
        result = result.with(name, new Bytes(kept));
      }
    }
    return result;
  }

  private static String withoutHandles(String flags) {
    int end = optionsEnd(flags);
    StringJoiner kept = new StringJoiner(" ");
    int start = 0;
    for (int i = 0; i <= end; i++) {
      if (i == end || flags.charAt(i) == ' ') {
        String word = flags.substring(start, i);
        if (!word.startsWith("-j")
            && !word.startsWith("--jobserver-")
            && !word.startsWith("--sync-mutex=")) {
          kept.add(word);
        }
        start = i + 1;
      } else if (flags.charAt(i) == '\\' && i + 1 < end) {
        i++;
      }
    }
    return kept + flags.substring(end);
  }

  private static int optionsEnd(String flags) {
    int variables = flags.startsWith("-- ") ? 0 : flags.indexOf(" -- ");
    return variables < 0 ? flags.length() : variables;
  }
}
