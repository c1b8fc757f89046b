package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.resource.Constraints;

/**
 * The tasks of a job that have the same constraints: a whole array, a part of a job file, one
 * host's task of a job for every host, or the epilog (the {@code --then} line).
 */
final class TaskGroup {
  static final Comparator<TaskGroup> ORDER =
      Comparator.<TaskGroup>comparingLong(group -> group.job.number)
          .thenComparingInt(group -> group.first);

  final BatchJob job;
  final BatchSpec.Part part;
  final Constraints constraints;

  /** How many of the tasks are in placement or on a host; {@link #sent} counts only the latter. */
  int active;

  int sent;

  private final int first;
  private final int end;
  private final TreeSet<Task> toRetry =
      new TreeSet<>(Comparator.comparingInt(task -> task.ordinal));
  private int next;

  TaskGroup(BatchJob job, BatchSpec.Part part, Constraints constraints, int first, int end) {
    this.part = part;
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
        && active < part.array().maxRunning()
        && (isEpilog()
            ? job.tasksEnded()
            : awaitedParts().findAny().isEmpty() && hasEligibleTask());
  }

  /** Returns the parts of its job file that this group waits for, and that have not succeeded. */
  Stream<TaskGroup> awaitedParts() {
    return part.after().stream()
        .map(job.groups::get)
        .filter(group -> !group.isAllOf(job.succeeded));
  }

  boolean isAllOf(BitSet ordinals) {
    return ordinals.nextClearBit(first) >= end;
  }

  BitSet ordinals() {
    BitSet ordinals = new BitSet();
    ordinals.set(first, end);
    return ordinals;
  }

  boolean hasEligibleTask() {
    return !toRetry.isEmpty() || nextNewOrdinal() >= 0;
  }

  /** Returns -1 if every new task still waits for its counterpart in another array. */
  private int nextNewOrdinal() {
    BitSet eligible = job.eligible;
    return eligible == null || isEpilog()
        ? job.createdOrdinals.nextClearBit(next)
        : eligible.nextSetBit(first);
  }

  /** Takes the tasks with these ordinals out of the wait for a retry, and returns them. */
  List<Task> dropRetries(BitSet ordinals) {
    List<Task> dropped = toRetry.stream().filter(task -> ordinals.get(task.ordinal)).toList();
    dropped.forEach(toRetry::remove);
    return dropped;
  }

  /** Makes the next task active and returns it. {@link #hasMore} must be true. */
  Task activateNext() {
    Task task =
        toRetry.isEmpty() ? new Task(this, nextNewOrdinal()) : requireNonNull(toRetry.pollFirst());
    activate(task);
    return task;
  }

  void activate(Task task) {
    job.createdOrdinals.set(task.ordinal);
    if (job.eligible != null) {
      job.eligible.clear(task.ordinal);
    }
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
