package org.jobd.daemon.core.attached;

import org.jobd.jsh.process.Result;

/** The state of an attached task. docs/internals.md draws the transitions. */
sealed interface TaskState {
  /**
   * The caller is describing the task's directories, and the task's compiler is being compared with
   * the hosts' compilers.
   */
  record Preparing() implements TaskState {}

  /** The task has not started, and will not while its caller is stopped. */
  record Suspended() implements TaskState {}

  /** The task waits for a grant. */
  record Queued() implements TaskState {}

  /**
   * A host has been sent the command.
   *
   * @param repeatable whether the attempt has had no effect that the caller could see, so that
   *     another may follow
   */
  record OnHost(String host, FileAccess access, Phase phase, boolean repeatable)
      implements TaskState {
    OnHost in(Phase next) {
      return new OnHost(host, access, next, repeatable);
    }
  }

  /** How far an attempt has got. An attempt that is not shipped is always {@code RUNNING}. */
  enum Phase {
    UPLOADING,
    RUNNING,
    DOWNLOADING
  }

  /** The caller is to run the command as its child, once a CPU is free. */
  record WaitingForCpu(Reason why) implements TaskState {}

  /** The caller is running the command as its child. */
  record RunningHere(Reason why) implements TaskState {}

  /**
   * The task has ended in a view, and waits for other jobs that are committing to the same paths.
   */
  record WaitingToCommit(String host, Result result) implements TaskState {}

  /**
   * The caller is committing the view's changes. Only its answer can tell whether they were made.
   */
  record Committing(String host, Result result) implements TaskState {}

  record Ended(Outcome outcome) implements TaskState {}

  /** Returns whether listings show the task as queued. */
  default boolean isWaiting() {
    return this instanceof Preparing
        || this instanceof Suspended
        || this instanceof Queued
        || this instanceof WaitingForCpu;
  }
}
