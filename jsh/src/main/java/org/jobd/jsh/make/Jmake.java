package org.jobd.jsh.make;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * The daemon's half of jmake: turns the script's call {@code jsh-build JSH.MK MAKE ARG...} into the
 * command to run. MAKE may also be Ninja, or a CMake or Meson that starts either.
 */
public final class Jmake {
  /** make's short options that take a value, in the same word or the next. */
  private static final String WITH_VALUE = "CEIWfo";

  /** make's short options whose value, if any, is in the same word. */
  private static final String WITH_OPTIONAL_VALUE = "Ol";

  private static final Set<String> LONG_WITH_VALUE =
      Set.of(
          "--directory",
          "--eval",
          "--file",
          "--makefile",
          "--include-dir",
          "--old-file",
          "--assume-old",
          "--what-if",
          "--new-file",
          "--assume-new");

  private static final String CMAKE_JOBS = "CMAKE_BUILD_PARALLEL_LEVEL";

  private Jmake() {}

  public static void run(Invocation invocation, Cluster cluster, Caller caller) {
    List<Bytes> words = invocation.arguments();
    if (words.size() < 2) {
      caller.exit(0); // jmake first calls with no arguments, to test for a usable daemon
      return;
    }
    Environment environment = invocation.environment();

    Bytes jshMk = words.get(0);
    Bytes program = words.get(1);
    List<Bytes> arguments = words.subList(2, words.size());
    boolean isNinja = Ninja.isNinja(program);
    boolean isMake = !isNinja && !program.basename().is("cmake") && !program.basename().is("meson");

    JobWindow window =
        JobWindow.of(
            cluster,
            cluster.jobsDuringCriticalPath(
                caller.user(), invocation.directory().path(), arguments));
    // CMake and Meson may start a Ninja that runs everything here, such as a static one.
    boolean raises =
        (isMake || isNinja)
            && !MakeFlags.setsJobCount(environment)
            && !MakeFlags.setsJobCount(arguments);
    int jobCount = raises ? window.raised() : window.usual();

    List<Bytes> argv = new ArrayList<>(List.of(program));
    argv.addAll(isNinja ? arguments : addMissingJobCounts(arguments, jobCount));

    Environment outer = RecipeContext.withoutBuildVariables(environment);
    Environment inner =
        RecipeContext.saveNonShellVariables(outer)
            .with(
                "MAKEFILES",
                new Bytes((jshMk.latin1() + " " + outer.get("MAKEFILES").latin1()).strip()))
            .without("JMAKE_TRACE")
            .without("JMAKE_SUMMARY")
            .without("JOBD_JOB");
    OptionalInt inPlaceLimit =
        raises ? OptionalInt.of(window.usual()) : Build.inPlaceLimit(environment);
    if (inPlaceLimit.isPresent()) {
      inner = inner.with(Build.IN_PLACE_VARIABLE, Integer.toString(inPlaceLimit.getAsInt()));
    }
    // A make that Ninja starts without -j may not be safe to run in parallel.
    if (isMake || program.basename().is("cmake")) {
      inner = MakeFlags.forBuild(inner, isMake ? OptionalInt.of(jobCount) : OptionalInt.empty());
    }
    boolean hasJobserver = MakeFlags.hasNamedJobserver(inner);
    if (program.basename().is("cmake") && !hasJobserver && !inner.has(CMAKE_JOBS)) {
      inner = inner.with(CMAKE_JOBS, Integer.toString(jobCount));
    }
    if (isNinja || Ninja.isStartedBy(argv.stream().map(Bytes::latin1).toList())) {
      inner =
          Ninja.withLibrary(
              inner,
              Paths.dirname(jshMk),
              hasJobserver ? OptionalInt.empty() : OptionalInt.of(jobCount));
    }
    caller.build(
        new Build(
            new Program(argv, inner, Bytes.EMPTY),
            arguments,
            environment.get("JMAKE_TRACE"),
            wantsSummary(invocation),
            environment.get("JOBD_JOB").toString()));
  }

  private static boolean wantsSummary(Invocation invocation) {
    Bytes setting = invocation.environment().get("JMAKE_SUMMARY");
    return setting.isEmpty()
        ? invocation.stdio().stderr() == Invocation.FileKind.TERMINAL
        : !setting.is("0") && !setting.is("no");
  }

  /** Adds a number to each bare -j, or make would start a launcher for every target at once. */
  private static List<Bytes> addMissingJobCounts(List<Bytes> arguments, int jobCount) {
    List<Bytes> result = new ArrayList<>(arguments);
    for (int i = 0; i < result.size() && !result.get(i).is("--"); i++) {
      String word = result.get(i).latin1();
      boolean numberFollows = i + 1 < result.size() && result.get(i + 1).latin1().matches("[0-9]+");
      if (word.startsWith("--")) {
        if (word.equals("--jobs") && !numberFollows) {
          result.set(i, new Bytes("--jobs=" + jobCount));
        }
        i += LONG_WITH_VALUE.contains(word) ? 1 : 0;
      } else if (word.startsWith("-")) {
        int last = word.length() - 1;
        int valueOptionIndex = 1;
        while (valueOptionIndex < last
            && (WITH_VALUE + WITH_OPTIONAL_VALUE + "j").indexOf(word.charAt(valueOptionIndex))
                < 0) {
          valueOptionIndex++;
        }
        if (valueOptionIndex == last && word.charAt(last) == 'j' && !numberFollows) {
          result.set(i, new Bytes(word + jobCount));
        }
        i += valueOptionIndex == last && WITH_VALUE.indexOf(word.charAt(last)) >= 0 ? 1 : 0;
      }
    }
    return result;
  }
}
