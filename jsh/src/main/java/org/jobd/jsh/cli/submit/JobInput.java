package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.text.Bytes;

/**
 * What a user has handed to {@code jobctl submit} or to sbatch.
 *
 * @param command the script or program and its arguments; for a job of shell lines, just the file
 *     that they came from
 */
public record JobInput(
    List<Bytes> command, FirstWord firstWord, SubmitOptions commandLine, Source source) {
  /** How the job was submitted. */
  public sealed interface Source {}

  /** By {@code jobctl submit}, with one command. */
  public record Plain() implements Source {}

  /** By {@code --each} with a command, which gets one line as its last argument. */
  public record EachArgument(List<Bytes> lines) implements Source {}

  /** By {@code --each} alone, so that each line is a shell line. */
  public record EachLine(List<Bytes> lines) implements Source {}

  /** By {@code --file}. */
  public record NamedTasks(List<JobFile.Task> tasks) implements Source {}

  /**
   * By sbatch.
   *
   * @param options those from its variables and its command line
   * @param shownCommand what listings show as the command
   */
  public record SbatchCall(SlurmOptions options, Bytes shownCommand) implements Source {}

  Bytes script() {
    return firstWord.script().orElse(Bytes.EMPTY);
  }

  Optional<SbatchCall> sbatchCall() {
    return source instanceof SbatchCall call ? Optional.of(call) : Optional.empty();
  }

  boolean isShellLines() {
    return source instanceof EachLine || source instanceof NamedTasks;
  }

  List<JobFile.Task> namedTasks() {
    return source instanceof NamedTasks named ? named.tasks : List.of();
  }

  /** See {@link BatchCommand#lastArguments}. */
  List<Bytes> lastArguments() {
    return source instanceof EachArgument each
        ? each.lines
        : source instanceof EachLine each
            ? each.lines
            : namedTasks().stream().map(JobFile.Task::command).toList();
  }

  CommandForm form() {
    if (source instanceof EachLine each) {
      return CommandForm.Shell.ofLine(each.lines.get(0));
    }
    return script().isEmpty()
            && !isShellLines()
            && (command.size() > 1 || firstWord.equals(FirstWord.MISSING))
        ? CommandForm.withoutShellFlags(command)
        : new CommandForm.Words(command);
  }

  Program program(Environment environment) {
    Bytes shell = JshOptions.shellOrDefault(Bytes.EMPTY, environment);
    List<Bytes> argv = new ArrayList<>(command);
    if (isShellLines()) {
      argv = List.of(shell, new Bytes("-c"));
    } else if (!script().isEmpty()) {
      argv.set(0, DetachedOptions.SCRIPT);
      argv.addAll(0, script().latin1().startsWith("#!") ? List.of() : List.of(shell));
    } else if (source instanceof EachArgument && form() instanceof CommandForm.Shell line) {
      // The word after the line is the shell's $0, so the task's argument is $1.
      argv = List.of(shell, new Bytes("-c"), line.line(), shell);
    } else {
      return form().program(shell, environment);
    }
    return new Program(argv, environment, Bytes.EMPTY);
  }
}
