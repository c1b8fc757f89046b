package org.jobd.daemon.core.batch;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.placement.Retries;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** One task of a detached job, from when it first enters placement until its last attempt ends. */
final class Task {
  final TaskGroup group;
  final int ordinal;
  int attempts;

  final Retries retries;

  /** Whether the task runs in an empty directory, because no suitable host sees its own. */
  boolean inEmptyDirectory;

  /** How many of its attempts do not count against its retries. */
  int uncountedAttempts;

  /** The hosts of a task with ranks. The first runs the command; the others only keep slots. */
  List<HostShare> shares = List.of();

  /** Why this attempt is being ended, if a host that kept slots for it has dropped out. */
  @Nullable LostShare lostShare;

  /** How one host's share of the slots was lost. */
  record LostShare(String host, Result.Ending ending, String reason) {}

  /** The task's grant, from when it arrives until the start is on disk and has been sent. */
  @Nullable Grant grant;

  /** The host of the current or last attempt, and below it that host's epoch at the time. */
  String host = "";

  long epoch;

  /** When the current or last attempt was started, by the wall clock. */
  long startedMillis;

  Task(TaskGroup group, int ordinal) {
    this.group = group;
    this.ordinal = ordinal;
    this.retries = new Retries(group.part.retries());
  }

  BatchJob job() {
    return group.job;
  }

  /** Returns the constraints of the next attempt. */
  Constraints constraints() {
    return retries.forNextAttempt(
        inEmptyDirectory ? group.constraints.withDirectories(List.of()) : group.constraints);
  }

  RunId run() {
    return new RunId(job().number, ordinal, attempts);
  }

  boolean isCancelled() {
    return job().controls.cancelled() || job().controls.cancelledTasks().get(ordinal);
  }

  boolean mayRetry() {
    return retries.allowsAnother(attempts - uncountedAttempts)
        && !job().isEpilog(ordinal)
        && !isCancelled();
  }

  TaskStatus status(JobStatus.State state) {
    return status(state, "", ExitStatus.NONE, Optional.empty());
  }

  TaskStatus status(JobStatus.State state, String reason, int status, Optional<Result> ran) {
    Result result = ran.orElse(Result.ABANDONED);
    return new TaskStatus(
        ordinal,
        job().label(ordinal),
        state,
        Text.shorten(reason, 400),
        host,
        epoch,
        status,
        attempts,
        result.runMillis(),
        result.cpuMicros(),
        result.peakMemoryBytes(),
        uncountedAttempts,
        shares,
        startedMillis,
        ran.map(Result::ending));
  }

  /**
   * Returns the current attempt, once for each of its hosts. The outcome belongs to the host whose
   * loss has ended it, or else to the first.
   */
  List<AttemptStatus> attemptOnEachHost(
      JobStatus.State state, int status, String reason, long endMillis) {
    String label = job().label(ordinal);
    String cause = lostShare != null && lostShare.reason.equals(reason) ? lostShare.host : host;
    return hosts().stream()
        .map(
            each ->
                each.equals(cause) || !state.hasEnded()
                    ? new AttemptStatus(
                        ordinal,
                        label,
                        attempts,
                        each,
                        state,
                        status,
                        reason,
                        startedMillis,
                        endMillis)
                    : new AttemptStatus(
                        ordinal,
                        label,
                        attempts,
                        each,
                        state == JobStatus.State.FINISHED ? state : JobStatus.State.CANCELLED,
                        ExitStatus.NONE,
                        "it ended with the task's share on " + cause,
                        startedMillis,
                        endMillis))
        .toList();
  }

  /** Returns whether an attempt with this ending is repeated even with no retries left. */
  boolean isAlwaysRetried(Result.Ending ending) {
    return !isCancelled()
        && (ending == Result.Ending.EVICTED
            || (ending == Result.Ending.ABANDONED
                && group.constraints.resources().checkpoint().isEnabled()));
  }

  /** Returns the hosts of the current attempt. */
  List<String> hosts() {
    return shares.isEmpty() ? List.of(host) : shares.stream().map(HostShare::host).toList();
  }
}
