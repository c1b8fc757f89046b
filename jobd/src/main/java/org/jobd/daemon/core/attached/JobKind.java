package org.jobd.daemon.core.attached;

/** Who waits for an attached job, which decides how it ends when things go wrong. */
public enum JobKind {
  /** A person or a script. */
  COMMAND,
  /**
   * A make, which must not be given an empty directory, and deletes a half-written target only
   * after a signal.
   */
  UNDER_MAKE,
  /** {@code jsh --all}: one task for each host. */
  EVERY_HOST,
  /** The daemon itself. Such a job is in no listing. */
  INTERNAL
}
