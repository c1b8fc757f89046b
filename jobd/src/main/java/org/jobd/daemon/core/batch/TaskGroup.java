package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.TreeSet;
import org.jobd.jsh.resource.Constraints;

/** The tasks of a job that have the same needs: all of an array, one host's, or the sequel. */
final class TaskGroup {
  static final Comparator<TaskGroup> ORDER =
      Comparator.<TaskGroup>comparingLong(group -> group.job.number)
          .thenComparingInt(group -> group.first);

  final BatchJob job;
  final Constraints constraints;

  /** How many of its tasks are out, and how many of those have been sent to a host. */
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

  /** Returns the one host that it can run on, or nothing. */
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

  /** Returns whether its own job lets another of its tasks go out now. */
  boolean isReady() {
    return job.controls.open()
        && hasMore()
        && active < job.spec.array().limit()
        && (!isEpilog() || job.tasksEnded());
  }

  /** Takes its next task out. There must be one. */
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

  /** A task is no longer out. */
  void deactivate(Task task, boolean toRunAgain) {
    job.activeTasks.remove(task);
    active--;
    if (toRunAgain) {
      toRetry.add(task);
    }
  }
}
