package org.jobd.jsh.make;

import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;

/**
 * The options that make passes down in MAKEFLAGS. What follows {@code " -- "} there is variables.
 */
public final class MakeFlags {
  private static final Pattern JOBSERVER =
      Pattern.compile("--jobserver-(?:auth|fds)=([0-9]{1,9}),([0-9]{1,9})");

  private static final Pattern JOBS =
      Pattern.compile("(^|(^| )-)[a-zA-Z]*j ?[0-9]|--jobs[= ][0-9]");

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

  /** Removes that {@code -2,-2}, which would keep the sub-make from using the pipe. */
  public static Environment withOpenJobserver(Environment environment) {
    String flags = environment.get("MAKEFLAGS").latin1();
    String kept = flags.replace(" --jobserver-auth=-2,-2", "");
    return kept.length() < flags.length() && jobserver(environment).isPresent()
        ? environment.with("MAKEFLAGS", new Bytes(kept))
        : environment;
  }

  /** Returns whether the user, or a make further up, has already said how many jobs to run. */
  private static boolean setsJobs(Environment environment) {
    return Stream.of("MAKEFLAGS", "GNUMAKEFLAGS")
        .map(name -> environment.get(name).latin1())
        .anyMatch(flags -> JOBS.matcher(flags).region(0, optionsEnd(flags)).find());
  }

  /**
   * Adds a number of jobs, unless one is set, and asks for a jobserver whose pipe shows which lines
   * are recursive. Here, unlike on the command line, a makefile's own -j beats ours, and a make
   * that has no choice of jobserver ignores the option.
   */
  static Environment forBuild(Environment environment, int jobs) {
    String flags = environment.get("MAKEFLAGS").latin1();
    int end = optionsEnd(flags);
    String rest = flags.substring(end);
    return environment.with(
        "MAKEFLAGS",
        new Bytes(
            flags.substring(0, end)
                + (setsJobs(environment) ? "" : " -j" + jobs)
                + " --jobserver-style=pipe"
                + (rest.startsWith("-") ? " " : "")
                + rest));
  }

  /** Removes what means something only to the processes of the caller's own make. */
  public static Environment withoutHandles(Environment environment) {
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
