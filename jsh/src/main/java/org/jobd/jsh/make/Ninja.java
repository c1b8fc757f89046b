package org.jobd.jsh.make;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.OptionalInt;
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

  private Ninja() {}

  /** The library has the same test. */
  static boolean isNinja(Bytes program) {
    return program.basename().latin1().contains("ninja");
  }

  /** Returns whether a command is Ninja, or a call of CMake or Meson that may start it. */
  static boolean isStartedBy(List<String> words) {
    List<String> command = words.subList(TypeGuess.commandStart(words), words.size());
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
    Environment loaded =
        environment.with(PRELOAD, new Bytes((otherLibraries(environment) + " " + library).strip()));
    return jobCount.isPresent() ? loaded.with(JOBS, Integer.toString(jobCount.getAsInt())) : loaded;
  }

  /** No other program may inherit the library: one built with AddressSanitizer would not start. */
  static Environment withoutLibrary(Environment environment) {
    if (!environment.get(PRELOAD).latin1().contains(LIBRARY)) {
      return environment;
    }
    String others = otherLibraries(environment);
    return others.isEmpty()
        ? withoutJobCount(environment).without(PRELOAD)
        : withoutJobCount(environment).with(PRELOAD, new Bytes(others));
  }

  private static Environment withoutJobCount(Environment environment) {
    return environment.without(JOBS);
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
