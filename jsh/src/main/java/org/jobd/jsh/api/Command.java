package org.jobd.jsh.api;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What to run, and how. It is immutable: each method returns a changed copy. */
public final class Command {
  private final List<String> words;
  private final List<String> options;
  private final Map<String, String> environment;
  private final @Nullable Path directory;

  private Command(
      List<String> words,
      List<String> options,
      Map<String, String> environment,
      @Nullable Path directory) {
    this.words = words;
    this.options = options;
    this.environment = environment;
    this.directory = directory;
  }

  /** Returns a program or a script, with these very arguments. No shell reads them. */
  public static Command of(String program, String... arguments) {
    return new Command(
        Stream.concat(Stream.of(program), Stream.of(arguments)).toList(),
        List.of(),
        Map.of(),
        null);
  }

  /**
   * Adds options of {@code jsh}, or for a job that is submitted, of {@code jobctl submit}: {@code
   * options("-H", "eagle")}.
   */
  public Command options(String... more) {
    return new Command(
        words, Stream.concat(options.stream(), Stream.of(more)).toList(), environment, directory);
  }

  /** Sets a variable, over those of this process. */
  public Command environment(String name, String value) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.put(name, value);
    return new Command(words, options, changed, directory);
  }

  /** Has it run as if it were typed in this directory, and not in that of this process. */
  public Command directory(Path path) {
    return new Command(words, options, environment, path);
  }

  ProcessBuilder toRun(Map<String, String> base) throws JobdException {
    boolean script = namesAFile() && !Files.isExecutable(file());
    return start(
        List.of("jsh"),
        !isLikeALine() ? words : script ? List.of("/bin/sh", "--", words.get(0)) : throughExec(),
        base);
  }

  /** jobctl looks for a file before it takes a word for a line. */
  ProcessBuilder toSubmit(Map<String, String> base) throws JobdException {
    return start(
        List.of("jobctl", "submit"), isLikeALine() && !namesAFile() ? throughExec() : words, base);
  }

  /** Returns whether jsh would hand it to a shell. */
  private boolean isLikeALine() {
    return words.size() == 1 && !words.get(0).matches("[\\w./+,:@%-]+");
  }

  private List<String> throughExec() {
    return List.of("/bin/sh", "-c", "exec \"$0\"", words.get(0));
  }

  private Path file() {
    return (directory == null ? Path.of("") : directory).resolve(words.get(0));
  }

  private boolean namesAFile() {
    return Files.isRegularFile(file());
  }

  private ProcessBuilder start(List<String> caller, List<String> command, Map<String, String> base)
      throws JobdException {
    Map<String, String> variables = new HashMap<>(environment);
    variables.putAll(base);
    if (directory != null) {
      if (!Files.isDirectory(directory)) {
        throw new JobdException(directory + " is no directory; name one that exists");
      }
      variables.putIfAbsent("PWD", directory.toAbsolutePath().toString());
    }
    return Launcher.builder(
            Stream.of(caller, options, List.of("--"), command).flatMap(List::stream).toList(),
            variables)
        .directory(directory == null ? null : directory.toFile());
  }

  @Override
  public String toString() {
    return String.join(" ", words);
  }
}
