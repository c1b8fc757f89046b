package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Constraints;

/**
 * The tasks of an attached job that has one for each host or rank. They share the caller's streams.
 */
public record TaskSet(Origin origin, List<Task> tasks, Output output, OnFailure onFailure) {
  /** The command that has asked for the tasks. */
  public enum Origin {
    JSH_ALL("jsh"),
    SRUN("srun: error");

    /** What its messages begin with. */
    public final String messagePrefix;

    Origin(String messagePrefix) {
      this.messagePrefix = messagePrefix;
    }
  }

  /** How the tasks' output is merged. */
  public enum Output {
    /** In whole lines, as they arrive. */
    LINES,
    /** At the end, with equal outputs printed once. */
    GATHERED,
    /** In pieces, as they arrive, and with no prefix. */
    UNBUFFERED
  }

  /** What the other tasks do when one has failed. */
  public enum OnFailure {
    CONTINUE,
    END
  }

  /** Adapts the job's program to one task, once that task's host is known. */
  public interface Adapter {
    Program adapt(Program program, String host);
  }

  /**
   * One task.
   *
   * @param name unique within the job
   * @param prefix what each line of its output begins with
   */
  public record Task(String name, String prefix, Constraints constraints, Adapter adapter) {}

  /** Returns the tasks of {@code jsh --all}, which are named after their hosts. */
  public static TaskSet onEachHost(Constraints constraints, Output output) {
    return new TaskSet(
        Origin.JSH_ALL,
        constraints.hosts().stream()
            .map(
                host ->
                    new Task(
                        host, host + ": ", constraints.onHost(host), (program, unused) -> program))
            .toList(),
        output,
        OnFailure.CONTINUE);
  }

  public List<String> names() {
    return tasks.stream().map(Task::name).toList();
  }
}
