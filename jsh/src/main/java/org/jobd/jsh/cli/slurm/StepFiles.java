package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.slurm.FilePatterns;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The files that srun's {@code -o}, {@code -e} and {@code -i} name. A shell opens them: on each
 * task's host if the name differs from task to task, and otherwise here.
 *
 * @param job the environment with the job's variables
 */
record StepFiles(SlurmCall call, Environment job, int step) {
  private static final List<String> STREAMS = List.of("input", "output", "error");
  private static final String PER_TASK_FIELDS = "tnN";

  /** A task's place in its step. */
  record Task(int rank, int node, String host) {}

  /**
   * Runs srun again with its own streams redirected, if that is asked for, and returns whether it
   * was.
   */
  boolean redirectAndRestart() {
    List<Bytes> shell = redirection(false, new Task(0, 0, ""));
    if (shell.isEmpty()) {
      return false;
    }
    List<Bytes> argv = call.caller().invocation().argv();
    int command = argv.size() - call.options().operands().size();
    int end = argv.get(command - 1).is("--") ? command - 1 : command;
    List<Bytes> again = new ArrayList<>(shell);
    again.addAll(argv.subList(0, end));
    STREAMS.stream()
        .filter(stream -> file(stream, false).isPresent())
        .forEach(stream -> again.add(new Bytes("--" + stream + "=all")));
    again.addAll(argv.subList(end, argv.size()));
    call.caller()
        .exec(
            new ToLauncher.Exec(
                new Program(again, call.environment(), Bytes.EMPTY), Bytes.EMPTY, false));
    return true;
  }

  /** Returns the words to put before a task's command, which may be none. */
  List<Bytes> ofTask(Task task) {
    return redirection(true, task);
  }

  /** Throws if several tasks would each open the same file. */
  void requireOwnFiles(boolean oneTaskPerHost) {
    Stream.of("output", "error")
        .flatMap(stream -> file(stream, true).stream())
        .filter(file -> !oneTaskPerHost && !FilePatterns.uses(file, "t"))
        .findFirst()
        .ifPresent(
            file -> {
              throw file.refusal("put %t in the name too");
            });
  }

  private Optional<SlurmOption> file(String stream, boolean perTask) {
    Optional<SlurmOption> named =
        call.options().last(stream).filter(option -> !option.value().equals("all"));
    named.ifPresent(option -> option.require("(?s).*[^0-9].*", "name a file, `all` or `none`"));
    return named.filter(option -> FilePatterns.uses(option, PER_TASK_FIELDS) == perTask);
  }

  private List<Bytes> redirection(boolean perTask, Task task) {
    boolean append =
        call.options()
            .last("open-mode")
            .filter(
                mode ->
                    mode.require("(?i)append|truncate", "write append or truncate")
                        .equalsIgnoreCase("append"))
            .isPresent();
    List<String> names =
        STREAMS.stream()
            .map(stream -> file(stream, perTask).map(option -> name(option, task)).orElse(""))
            .toList();
    if (names.stream().allMatch(String::isEmpty)) {
      return List.of();
    }
    String write = append ? ">>" : ">";
    String line =
        "exec"
            + (names.get(0).isEmpty() ? "" : " <\"$1\"")
            + (names.get(1).isEmpty() ? "" : " " + write + "\"$2\"")
            + (!names.get(1).isEmpty()
                    && (!call.options().has("error") || names.get(1).equals(names.get(2)))
                ? " 2>&1"
                : names.get(2).isEmpty() ? "" : " 2" + write + "\"$3\"")
            + "; shift 3; exec \"$@\"";
    return Stream.concat(Stream.of("/bin/sh", "-c", line, "srun"), names.stream())
        .map(Bytes::new)
        .toList();
  }

  private String name(SlurmOption option, Task task) {
    String id = job.get("SLURM_JOB_ID").latin1();
    return FilePatterns.expand(
        option,
        (letter, width) ->
            switch (letter) {
              case 'j' -> FilePatterns.pad(id, width);
              case 'J' -> FilePatterns.pad(id, width) + "." + step;
              case 'A' ->
                  FilePatterns.pad(
                      job.has("SLURM_ARRAY_JOB_ID") ? job.get("SLURM_ARRAY_JOB_ID").latin1() : id,
                      width);
              case 'a' ->
                  FilePatterns.pad(
                      job.has("SLURM_ARRAY_TASK_ID")
                          ? job.get("SLURM_ARRAY_TASK_ID").latin1()
                          : FilePatterns.NO_INDEX,
                      width);
              case 's' -> FilePatterns.pad(Integer.toString(step), width);
              case 't' -> FilePatterns.pad(Integer.toString(task.rank), width);
              case 'n' -> FilePatterns.pad(Integer.toString(task.node), width);
              case 'N' -> task.host;
              case 'x' -> job.get("SLURM_JOB_NAME").latin1();
              case 'u' -> Bytes.of(call.caller().user()).latin1();
              default -> "%";
            });
  }
}
