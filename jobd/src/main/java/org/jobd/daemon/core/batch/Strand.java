package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.TreeSet;
import org.jobd.jsh.resource.Needs;

/** The tasks of a job that have the same needs: all of an array, one host's, or the sequel. */
final class Strand {
  static final Comparator<Strand> ORDER =
      Comparator.<Strand>comparingLong(strand -> strand.job.number)
          .thenComparingInt(strand -> strand.first);

  final BatchJob job;
  final Needs needs;

  /** How many of its tasks are out, and how many of those have been sent to a host. */
  int out;

  int sent;

  private final int first;
  private final int end;
  private final TreeSet<Task> again = new TreeSet<>(Comparator.comparingInt(task -> task.ordinal));
  private int next;

  Strand(BatchJob job, Needs needs, int first, int end) {
    this.job = job;
    this.needs = needs;
    this.first = first;
    this.end = end;
    this.next = first;
  }

  /** Returns the one host that it can run on, or nothing. */
  String pin() {
    return needs.hosts().size() == 1 ? needs.hosts().iterator().next() : "";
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
        && out < job.plan.sweep().limit()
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
