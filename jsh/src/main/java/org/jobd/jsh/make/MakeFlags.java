package org.jobd.jsh.make;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;

/**
 * Reads and edits MAKEFLAGS, in which make passes its options to sub-makes. The text after {@code "
 * -- "} in MAKEFLAGS holds variable assignments, not options.
 */
public final class MakeFlags {
  private static final Pattern JOBSERVER =
      Pattern.compile("--jobserver-(?:auth|fds)=([0-9]{1,9}),([0-9]{1,9})");

  private static final Pattern JOBS =
      Pattern.compile("(^|(^| )-)[a-zA-Z]*j ?[0-9]|--jobs[= ][0-9]");

  private static final Pattern JOB_COUNT = Pattern.compile("(?:^| )-j([0-9]{1,9})");

  /** The two ends of the pipe through which a make shares its -j limit with its sub-makes. */
  record Jobserver(int readFd, int writeFd) {}

  private MakeFlags() {}

  /**
   * Returns the last jobserver pipe that MAKEFLAGS names. Ignores {@code -2,-2} ("closed"), which
   * make 4.4 may add after a pipe that is in fact open.
   */
  static Optional<Jobserver> jobserver(Environment environment) {
    String flags = environment.get("MAKEFLAGS").latin1();
    Jobserver last = null;
    for (Matcher named = JOBSERVER.matcher(flags).region(0, optionsEnd(flags)); named.find(); ) {
      last = new Jobserver(Integer.parseInt(named.group(1)), Integer.parseInt(named.group(2)));
    }
    return Optional.ofNullable(last);
  }

  /**
   * Removes make 4.4's {@code --jobserver-auth=-2,-2}, which would keep a sub-make from using the
   * open pipe.
   */
  public static Environment withOpenJobserver(Environment environment) {
    String flags = environment.get("MAKEFLAGS").latin1();
    String kept = flags.replace(" --jobserver-auth=-2,-2", "");
    return kept.length() < flags.length() && jobserver(environment).isPresent()
        ? environment.with("MAKEFLAGS", new Bytes(kept))
        : environment;
  }

  /** Names the jobserver's pipe by a path, which works whether or not make has left it open. */
  static Environment withNamedJobserver(Environment environment, String makePid) {
    String flags = environment.get("MAKEFLAGS").latin1();
    int end = optionsEnd(flags);
    return jobserver(environment)
        .map(
            pipe ->
                flags.substring(0, end).replaceAll(" --jobserver-(auth|style)=\\S*", "")
                    + " --jobserver-auth=fifo:/proc/"
                    + makePid
                    + "/fd/"
                    + pipe.readFd
                    + flags.substring(end))
        .map(named -> environment.with("MAKEFLAGS", new Bytes(named)))
        .orElse(environment);
  }

  /** Returns the -j that make passes to its recipes. */
  static OptionalInt jobCount(Environment environment) {
    String flags = environment.get("MAKEFLAGS").latin1();
    Matcher count = JOB_COUNT.matcher(flags).region(0, optionsEnd(flags));
    return count.find() ? OptionalInt.of(Integer.parseInt(count.group(1))) : OptionalInt.empty();
  }

  /** Returns whether a make above offers a jobserver that Ninja would use. */
  static boolean hasNamedJobserver(Environment environment) {
    return environment.get("MAKEFLAGS").latin1().contains("--jobserver-auth=fifo:");
  }

  /** Returns whether the user or a parent make has already said how many jobs to run. */
  static boolean setsJobCount(Environment environment) {
    return Stream.of("MAKEFLAGS", "GNUMAKEFLAGS")
        .map(name -> environment.get(name).latin1())
        .anyMatch(flags -> JOBS.matcher(flags).region(0, optionsEnd(flags)).find());
  }

  /** Returns whether a command line says how many jobs to run. */
  static boolean setsJobCount(List<Bytes> arguments) {
    return JOBS.matcher(" " + arguments.stream().map(Bytes::latin1).collect(joining(" "))).find();
  }

  /**
   * Adds -j, unless it is already set, and asks for a pipe as the jobserver, because the pipe shows
   * which lines are recursive. Both options go in MAKEFLAGS, not on the command line, so that a
   * makefile's own -j wins and a make without {@code --jobserver-style} ignores that option.
   */
  static Environment forBuild(Environment environment, OptionalInt jobCount) {
    String flags = environment.get("MAKEFLAGS").latin1();
    int end = optionsEnd(flags);
    String rest = flags.substring(end);
    return environment.with(
        "MAKEFLAGS",
        new Bytes(
            flags.substring(0, end)
                + (jobCount.isEmpty() || setsJobCount(environment)
                    ? ""
                    : " -j" + jobCount.getAsInt())
                + " --jobserver-style=pipe"
                + (rest.startsWith("-") ? " " : "")
                + rest));
  }

  /**
   * Removes -j and the jobserver and output-sync options, which mean something only to the
   * processes of the caller's own make.
   */
  public static Environment withoutJobserver(Environment environment) {
    Environment result = environment.without("CARGO_MAKEFLAGS");
    for (String name : List.of("MAKEFLAGS", "MFLAGS")) {
      String flags = result.get(name).latin1();
      String kept = withoutJobserver(flags);
      if (kept.length() < flags.length()) {
        result = result.with(name, new Bytes(kept));
      }
    }
    return result;
  }

  private static String withoutJobserver(String flags) {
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
