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
  int out;

  int sent;

  private final int first;
  private final int end;
  private final TreeSet<Task> again = new TreeSet<>(Comparator.comparingInt(task -> task.ordinal));
  private int next;

  TaskGroup(BatchJob job, Constraints constraints, int first, int end) {
    this.job = job;
    this.constraints = constraints;
    this.first = first;
    this.end = end;
    this.next = first;
  }

  /** Returns the one host that it can run on, or nothing. */
  String pin() {
    return constraints.hosts().size() == 1 ? constraints.hosts().iterator().next() : "";
  }

  boolean isSequel() {
    return job.isSequel(first);
  }

  boolean hasMore() {
    next = job.drawn.nextClearBit(next);
    return next < end || !again.isEmpty();
  }

  /** Returns whether its own job lets another of its tasks go out now. */
  boolean isReady() {
    return job.controls.open()
        && hasMore()
        && out < job.spec.array().limit()
        && (!isSequel() || job.tasksEnded());
  }

  /** Takes its next task out. There must be one. */
  Task draw() {
    Task task =
        again.isEmpty()
            ? new Task(this, job.drawn.nextClearBit(next))
            : requireNonNull(again.pollFirst());
    takeOut(task);
    return task;
  }

  void takeOut(Task task) {
    job.drawn.set(task.ordinal);
    job.out.add(task);
    out++;
  }

  /** A task is no longer out. */
  void takeBack(Task task, boolean toRunAgain) {
    job.out.remove(task);
    out--;
    if (toRunAgain) {
      again.add(task);
    }
  }
}
