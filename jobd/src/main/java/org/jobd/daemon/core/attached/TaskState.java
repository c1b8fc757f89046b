package org.jobd.daemon.core.attached;

/** Where an attached task is in its life. docs/internals.md draws the transitions. */
sealed interface TaskState {
  /**
   * Its caller is describing its directories, and its compiler is being compared with the hosts'.
   */
  record Preparing() implements TaskState {}

  /** It has not started, and will not while its caller is stopped. */
  record Suspended() implements TaskState {}

  /** It waits for a grant. */
  record Queued() implements TaskState {}

  /**
   * A host has been sent its command.
   *
   * @param repeatable the attempt has had no effect that the caller could see, so another may
   *     follow
   */
  record OnHost(String host, FileAccess access, Phase phase, boolean repeatable)
      implements TaskState {
    OnHost in(Phase next) {
      return new OnHost(host, access, next, repeatable);
    }
  }

  /** An attempt that is not shipped is only ever running. */
  enum Phase {
    UPLOADING,
    RUNNING,
    DOWNLOADING
  }

  /** Its caller is to run it as a child, once a CPU is free. */
  record WaitingForCpu(Reason why) implements TaskState {}

  /** Its caller is running it as a child. */
  record RunningHere(Reason why) implements TaskState {}

  record Ended(Outcome outcome) implements TaskState {}
}
