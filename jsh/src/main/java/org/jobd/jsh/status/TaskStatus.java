package org.jobd.jsh.status;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.HostShare;

/**
 * A snapshot of a detached job's task that has been started. The figures are those of its last
 * attempt.
 *
 * @param ordinal the task's position among the job's tasks, from 0
 * @param label the array index, the host in a job submitted with {@code --all}, {@link #EPILOG}, or
 *     else empty
 * @param epoch the host's epoch when the task was sent there. A host's epoch changes whenever the
 *     host may have lost its run records, as at a reboot.
 * @param uncountedAttempts how many attempts, such as evicted ones, do not count against the task's
 *     retries
 * @param shares the task's hosts, if the job was submitted with ranks
 * @param startedMillis wall-clock time; 0 if unknown
 * @param ending how the attempt ended, if it ran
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
    List<HostShare> shares,
    long startedMillis,
    Optional<Result.Ending> ending) {
  /** The label of the task that runs the {@code --then} command. */
  public static final String EPILOG = "then";

  public TaskStatus {
    status = state.displayedStatus(status);
  }
}
