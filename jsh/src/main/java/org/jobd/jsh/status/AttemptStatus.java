package org.jobd.jsh.status;

import org.jobd.jsh.text.Text;

/**
 * One run of a task, or of an attached job, on one host. Times are by the clock of the host that
 * keeps the job.
 *
 * @param ordinal the task's position among its job's tasks, from 0
 * @param label as in {@link TaskStatus}
 * @param number counts the task's attempts from 1; 0 for a task that failed with no attempt
 * @param host empty for a task that failed with no attempt
 * @param state CANCELLED also for an attempt that was given up for another, as at an eviction
 * @param endMillis for an attempt that runs, or was lost, when its host was last heard from
 */
public record AttemptStatus(
    int ordinal,
    String label,
    int number,
    String host,
    JobStatus.State state,
    int status,
    String reason,
    long startMillis,
    long endMillis) {
  private static final int MAX_REASON_LENGTH = 400;

  public AttemptStatus {
    reason = Text.shorten(reason, MAX_REASON_LENGTH);
    startMillis = Math.max(0, startMillis);
    endMillis = Math.max(startMillis, endMillis);
  }

  /** An attempt that runs has a reason only while its host is not heard from. */
  public boolean isSilent() {
    return state == JobStatus.State.RUNNING && !reason.isEmpty();
  }

  public AttemptStatus silentSince(long millis, String why) {
    return new AttemptStatus(ordinal, label, number, host, state, status, why, startMillis, millis);
  }

  public AttemptStatus shifted(long millis) {
    return new AttemptStatus(
        ordinal,
        label,
        number,
        host,
        state,
        status,
        reason,
        startMillis + millis,
        endMillis + millis);
  }
}
