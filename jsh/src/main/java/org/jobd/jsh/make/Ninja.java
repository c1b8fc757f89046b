package org.jobd.jsh.make;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/** Has Ninja send its commands to jsh, by preloading the library jsh-ninja.so into it. */
public final class Ninja {
  private static final String LIBRARY = "jsh-ninja.so";
  private static final String PRELOAD = "LD_PRELOAD";
  private static final String JOBS = "JSH_NINJA_JOBS";

  /** A command that only starts another, or one of its arguments, as in {@code nice -n 5}. */
  private static final Pattern PREFIX_WORD =
      Pattern.compile("(.*/)?(env|nice|ionice|time|nohup)|-.*|[0-9]+|\\w+=.*");

  /** AddressSanitizer refuses to start behind a preloaded library, unless it is told this. */
  private static final String ASAN_OPTION = "verify_asan_link_order=0:";

  private static final String ASAN_OPTIONS = "ASAN_OPTIONS";

  private Ninja() {}

  /** The library has the same test. */
  static boolean isNinja(Bytes program) {
    return program.basename().latin1().contains("ninja");
  }

  /** Returns whether a command is Ninja, or a call of CMake or Meson that may start it. */
  static boolean isStartedBy(List<String> words) {
    List<String> command =
        words.stream()
            .skip(TypeGuess.commandStart(words))
            .dropWhile(word -> PREFIX_WORD.matcher(word).matches())
            .toList();
    if (command.isEmpty()) {
      return false;
    }
    Bytes program = new Bytes(command.get(0)).basename();
    return program.latin1().matches("ninja(-build|[-.0-9]*)")
        || (program.is("cmake") && command.contains("--build"))
        || (program.is("meson") && command.contains("compile"));
  }

  /**
   * Returns the environment for a program that is Ninja or starts it.
   *
   * @param jobCount the -j that Ninja gets unless it is given one; empty to leave that as it is
   */
  static Environment withLibrary(Environment environment, Bytes libexec, OptionalInt jobCount) {
    String library = Paths.resolve(libexec, new Bytes(LIBRARY)).latin1();
    Environment plain = withoutLibrary(environment);
    Environment loaded =
        plain
            .with(PRELOAD, new Bytes((plain.get(PRELOAD).latin1() + " " + library).strip()))
            .with(ASAN_OPTIONS, new Bytes(ASAN_OPTION + plain.get(ASAN_OPTIONS).latin1()));
    return jobCount.isPresent() ? loaded.with(JOBS, Integer.toString(jobCount.getAsInt())) : loaded;
  }

  /** Returns the environment as it was before {@link #withLibrary}. */
  static Environment withoutLibrary(Environment environment) {
    if (!environment.get(PRELOAD).latin1().contains(LIBRARY)) {
      return environment;
    }
    String asanOptions = environment.get(ASAN_OPTIONS).latin1().replace(ASAN_OPTION, "");
    return environment
        .without(JOBS)
        .withUnlessEmpty(PRELOAD, new Bytes(otherLibraries(environment)))
        .withUnlessEmpty(ASAN_OPTIONS, new Bytes(asanOptions));
  }

  /** Returns the -j that the Ninja above this process was offered. */
  static OptionalInt jobCount(Environment environment) {
    String count = environment.get(JOBS).latin1();
    return count.matches("[0-9]{1,9}")
        ? OptionalInt.of(Integer.parseInt(count))
        : OptionalInt.empty();
  }

  private static String otherLibraries(Environment environment) {
    return Stream.of(environment.get(PRELOAD).latin1().split(" "))
        .filter(library -> !library.endsWith("/" + LIBRARY))
        .collect(joining(" "));
  }
}
