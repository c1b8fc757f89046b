package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.TreeSet;
import org.jobd.jsh.resource.Constraints;

/**
 * The tasks of a job that have the same constraints: a whole array, one host's task of a job for
 * every host, or the epilog (the {@code --then} line).
 */
final class TaskGroup {
  static final Comparator<TaskGroup> ORDER =
      Comparator.<TaskGroup>comparingLong(group -> group.job.number)
          .thenComparingInt(group -> group.first);

  final BatchJob job;
  final Constraints constraints;

  /** How many of the tasks are in placement or on a host; {@link #sent} counts only the latter. */
  int active;

  int sent;

  private final int first;
  private final int end;
  private final TreeSet<Task> toRetry =
      new TreeSet<>(Comparator.comparingInt(task -> task.ordinal));
  private int next;

  TaskGroup(BatchJob job, Constraints constraints, int first, int end) {
    this.job = job;
    this.constraints = constraints;
    this.first = first;
    this.end = end;
    this.next = first;
  }

  /** Returns the one host that the group can run on, or an empty string. */
  String onlyHost() {
    return constraints.hosts().size() == 1 ? constraints.hosts().iterator().next() : "";
  }

  boolean isEpilog() {
    return job.isEpilog(first);
  }

  boolean hasMore() {
    next = job.createdOrdinals.nextClearBit(next);
    return next < end || !toRetry.isEmpty();
  }

  /** Returns whether the job lets another of the group's tasks enter placement now. */
  boolean isReady() {
    return job.controls.mayStart()
        && hasMore()
        && active < job.spec.array().maxRunning()
        && (!isEpilog() || job.tasksEnded());
  }

  /** Makes the next task active and returns it. {@link #hasMore} must be true. */
  Task activateNext() {
    Task task =
        toRetry.isEmpty()
            ? new Task(this, job.createdOrdinals.nextClearBit(next))
            : requireNonNull(toRetry.pollFirst());
    activate(task);
    return task;
  }

  void activate(Task task) {
    job.createdOrdinals.set(task.ordinal);
    job.activeTasks.add(task);
    active++;
  }

  void deactivate(Task task, boolean toRunAgain) {
    job.activeTasks.remove(task);
    active--;
    if (toRunAgain) {
      toRetry.add(task);
    }
  }
}
