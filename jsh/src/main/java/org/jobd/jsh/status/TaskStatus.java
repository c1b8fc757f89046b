package org.jobd.jsh.status;

import java.util.List;
import org.jobd.jsh.resource.HostShare;

/**
 * One task of a detached job, once it has been started. The figures are its last attempt's.
 *
 * @param ordinal its place among the job's tasks, from 0
 * @param label its index in an array, its host in a job for all, {@code then}, or else empty
 * @param epoch that of its host when it was sent there
 * @param uncountedAttempts how many of its attempts do not count against its retries, as evicted
 *     ones do not
 * @param shares its hosts, if it was submitted with ranks
 */
public record TaskStatus(
    int ordinal,
    String label,
    JobStatus.State state,
    String reason,
    String host,
    long epoch,
    int status,
    int attempts,
    long runMillis,
    long cpuMicros,
    long peakMemoryBytes,
    int uncountedAttempts,
    List<HostShare> shares) {
  /** The label of the task that runs the line of {@code --then}. */
  public static final String EPILOG = "then";

  public TaskStatus {
    status = state.shown(status);
  }
}
