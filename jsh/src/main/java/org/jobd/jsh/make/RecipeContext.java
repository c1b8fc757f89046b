package org.jobd.jsh.make;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.NamedPaths;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.usage.UsageException;

/**
 * What jsh knows about a line of a build that jmake runs. jsh.mk tells it about make's lines
 * through environment variables, and the files of Ninja's lines are guessed from their words.
 *
 * @param prerequisites the target's first hundred prerequisites, or all the files that are guessed
 * @param prerequisiteDirectories the directories of the prerequisites, including order-only
 *     prerequisites and those after the first hundred
 */
public record RecipeContext(
    Source source,
    Bytes target,
    List<Bytes> prerequisites,
    List<Bytes> prerequisiteDirectories,
    String type,
    Bytes make) {
  /** The program that has started the line. */
  public enum Source {
    UNKNOWN,
    MAKE,
    NINJA,
    NINJA_CONSOLE
  }

  public static final RecipeContext NONE =
      new RecipeContext(Source.UNKNOWN, Bytes.EMPTY, List.of(), List.of(), "", Bytes.EMPTY);

  private static final List<String> VARIABLES =
      List.of(
          "JSH_TARGET",
          "JSH_PREREQS",
          "JSH_FOLDERS",
          "JSH_KIND",
          "JSH_MAKE",
          "JSH_FIFO",
          "JSH_MAKE_PID");
  private static final String SAVED_VARIABLES = "JSH_ODD";
  private static final Pattern IDENTIFIER_ASSIGNMENT = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*=");

  /** The saved variables must fit in one environment variable after Base64 encoding. */
  private static final int MAX_SAVED_BYTES = 90_000;

  private static final Set<String> BEFORE_DIRECTORY =
      Set.of("cd", "-I", "-L", "-isystem", "-iquote", "-idirafter", "--out-dir");

  private static final int MAX_PREREQUISITES = 100;
  private static final int MAX_PREREQUISITE_DIRECTORIES = 500;

  /**
   * System directories, of which every host has its own copy with the same tools. A path with a src
   * component, such as /usr/src, is excluded because it may hold the build's sources.
   */
  private static final Pattern SYSTEM_DIRECTORY =
      Pattern.compile("/(usr|bin|sbin|lib|lib64|etc|dev|proc|sys)(?!.*/src(/|$))(/.*)?");

  private static final List<Bytes> TEMPORARY_DIRECTORIES =
      Bytes.list("/tmp", "/var/tmp", "/dev/shm");

  private static List<Bytes> words(Bytes list, int max) {
    List<Bytes> words = new ArrayList<>();
    for (String word : list.latin1().split(" ", -1)) {
      if (!word.isEmpty() && words.size() < max) {
        words.add(new Bytes(word));
      }
    }
    return words;
  }

  public static RecipeContext of(Environment environment) {
    String make = environment.get("JSH_MAKE").latin1().strip();
    return new RecipeContext(
        Source.MAKE,
        environment.get("JSH_TARGET"),
        words(environment.get("JSH_PREREQS"), MAX_PREREQUISITES),
        words(environment.get("JSH_FOLDERS"), MAX_PREREQUISITE_DIRECTORIES),
        environment.get("JSH_KIND").toString().strip(),
        new Bytes(make.indexOf(' ') < 0 ? make : make.substring(0, make.indexOf(' '))).basename());
  }

  /** Ninja names no files, so they are guessed from the line. */
  public static RecipeContext ofNinja(
      CommandForm.Shell form, boolean inConsolePool, Environment environment) {
    return new RecipeContext(
        inConsolePool ? Source.NINJA_CONSOLE : Source.NINJA,
        new TypeGuess(form.commands()).output().map(Bytes::new).orElse(Bytes.EMPTY),
        guessFiles(form),
        List.of(),
        environment.get("JSH_TYPE").toString().strip(),
        Bytes.EMPTY);
  }

  /**
   * Returns the paths that a command names, the last first, since sources come after options. A
   * made-up file name stands for the files in a directory that the command enters or searches.
   */
  private static List<Bytes> guessFiles(CommandForm form) {
    // A shell line may also name files in its redirections, which are not among its words.
    List<Bytes> files =
        new ArrayList<>(
            form instanceof CommandForm.Shell ? NamedPaths.of(form.summary(), true) : List.of());
    for (List<String> words : form.commands()) {
      for (int i = 0; i < words.size(); i++) {
        String word = words.get(i);
        boolean isDirectory =
            word.startsWith("-I")
                || word.startsWith("-L")
                || word.startsWith("-isystem")
                || (i > 0 && BEFORE_DIRECTORY.contains(words.get(i - 1)));
        for (Bytes path : NamedPaths.of(List.of(new Bytes(word)), false)) {
          files.add(isDirectory ? new Bytes(path.latin1() + "/file") : path);
        }
      }
    }
    Collections.reverse(files);
    return files;
  }

  public boolean isFromNinja() {
    return source == Source.NINJA || source == Source.NINJA_CONSOLE;
  }

  /** Returns the context that jsh.mk would have given for a compiler's call. */
  public static RecipeContext ofCompiler(CommandForm form, Bytes output) {
    return new RecipeContext(Source.UNKNOWN, output, guessFiles(form), List.of(), "", Bytes.EMPTY);
  }

  /** Removes what has served to bring one line to jsh. */
  public static Environment withoutRecipeVariables(Environment environment) {
    Environment rest = Ninja.withoutLibrary(environment);
    for (String name : VARIABLES) {
      rest = rest.without(name);
    }
    return rest;
  }

  /**
   * Saves in JSH_ODD the variables whose names are not shell identifiers, such as bash's exported
   * functions. dash drops such variables when it runs jsh-tramp.
   */
  static Environment saveNonShellVariables(Environment environment) {
    String nonShellEntries =
        Stream.of(environment.block().latin1().split("\0"))
            .filter(entry -> !entry.isEmpty() && !IDENTIFIER_ASSIGNMENT.matcher(entry).lookingAt())
            .map(entry -> entry + "\0")
            .collect(joining());
    return nonShellEntries.isEmpty() || nonShellEntries.length() > MAX_SAVED_BYTES
        ? environment
        : environment.with(
            SAVED_VARIABLES,
            Base64.getEncoder().encodeToString(new Bytes(nonShellEntries).toArray()));
  }

  /** Restores the variables saved in JSH_ODD, for a line that make would run without a shell. */
  public static Environment restoreNonShellVariables(Environment environment) {
    Environment restored = environment;
    try {
      for (String entry :
          new String(
                  Base64.getDecoder().decode(environment.get(SAVED_VARIABLES).latin1()), ISO_8859_1)
              .split("\0", -1)) {
        int equals = entry.indexOf('=');
        restored =
            equals > 0
                ? restored.with(entry.substring(0, equals), new Bytes(entry.substring(equals + 1)))
                : restored;
      }
    } catch (IllegalArgumentException e) {
      throw new UsageException(SAVED_VARIABLES + " is for jmake to set; unset it");
    }
    return restored;
  }

  /** Removes jmake's additions to the environment, which mean nothing on another host. */
  public static Environment withoutBuildVariables(Environment environment) {
    if (!environment.has(Build.ID_VARIABLE)) {
      return environment;
    }
    String others =
        Stream.of(environment.get("MAKEFILES").latin1().split(" "))
            .filter(file -> !file.endsWith("/jsh.mk"))
            .collect(joining(" "));
    return Ninja.withoutLibrary(environment)
        .without(Build.ID_VARIABLE)
        .without(Build.IN_PLACE_VARIABLE)
        .without(SAVED_VARIABLES)
        .withUnlessEmpty("MAKEFILES", new Bytes(others));
  }

  /**
   * Returns whether the target lies directly in a temporary directory. For example, {@code gcc
   * -flto} runs a make of its own whose files are in /tmp.
   */
  public boolean targetIsTemporary(Environment environment) {
    Bytes directory = Paths.dirname(target);
    return target.latin1().startsWith("/")
        && (TEMPORARY_DIRECTORIES.contains(directory)
            || directory.equals(environment.get("TMPDIR")));
  }

  /** Returns the directories that a host must see besides the working directory: the first few. */
  public List<Bytes> directoriesToCheck(Bytes workingDirectory) {
    return directoriesOutside(workingDirectory, Constraints.MAX_DIRECTORIES - 1);
  }

  public boolean hasUncheckedDirectories(Bytes workingDirectory) {
    return directoriesOutside(workingDirectory, Constraints.MAX_DIRECTORIES).size()
        == Constraints.MAX_DIRECTORIES;
  }

  private List<Bytes> directoriesOutside(Bytes workingDirectory, int max) {
    Set<Bytes> outside = new LinkedHashSet<>();
    for (Bytes file : files()) {
      String path = file.latin1();
      boolean absolute = path.startsWith("/");
      if (outside.size() < max
          && (absolute
              ? !Paths.isWithin(file, workingDirectory) || path.contains("/../")
              : path.contains("../"))) {
        Bytes directory = Paths.dirname(file);
        if (!absolute
            || file.equals(target)
            || !SYSTEM_DIRECTORY.matcher(directory.latin1()).matches()) {
          outside.add(
              absolute
                  ? directory
                  : new Bytes(workingDirectory.latin1() + "/" + directory.latin1()));
        }
      }
    }
    return List.copyOf(outside);
  }

  /** Returns the paths that a network file system should revalidate before the recipe runs. */
  public List<Bytes> inputs() {
    List<Bytes> inputs = source == Source.MAKE ? files() : new ArrayList<>(List.of(target));
    inputs.addAll(prerequisiteDirectories);
    return inputs;
  }

  private List<Bytes> files() {
    List<Bytes> files = new ArrayList<>(List.of(target));
    files.addAll(prerequisites);
    return files;
  }
}
