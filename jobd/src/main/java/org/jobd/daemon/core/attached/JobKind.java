package org.jobd.daemon.core.attached;

import org.jobd.jsh.job.TaskSet;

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
  /** srun: one task for each rank. */
  STEP,
  /** The daemon itself. Such a job is in no listing. */
  INTERNAL;

  public static JobKind of(TaskSet tasks) {
    return tasks.origin() == TaskSet.Origin.JSH_ALL ? EVERY_HOST : STEP;
  }

  public boolean hasTaskSet() {
    return this == EVERY_HOST || this == STEP;
  }
}
