package org.jobd.daemon.core.batch;

import java.util.List;
import org.jobd.daemon.core.placement.Retries;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** One task of a detached job, from its first turn to its last attempt's end. */
final class Task {
  final TaskGroup group;
  final int ordinal;
  int attempts;

  final Retries retries;

  /** No host that could take it sees its directory, so it runs in an empty one. */
  boolean inEmptyDirectory;

  /** How many of its attempts do not count against its retries. */
  int uncountedAttempts;

  /** Its hosts, if it has ranks. The first runs it, and the others only keep its slots. */
  List<HostShare> shares = List.of();

  /** Why this attempt is being ended, if one of those others has dropped out. */
  @Nullable LostShare lostShare;

  /** What became of one share. */
  record LostShare(Result.Ending ending, String reason) {}

  /** Its grant, from when that arrives until its start is on disk and has been sent. */
  @Nullable Grant grant;

  /** Where it is or was last, and that host's epoch at the time. */
  String host = "";

  long epoch;

  Task(TaskGroup group, int ordinal) {
    this.group = group;
    this.ordinal = ordinal;
    this.retries = new Retries(group.job.spec.retries());
  }

  BatchJob job() {
    return group.job;
  }

  /** Returns what its next attempt asks of a host. */
  Constraints constraints() {
    return retries.forNextAttempt(
        inEmptyDirectory ? group.constraints.seeing(List.of()) : group.constraints);
  }

  RunId run() {
    return new RunId(job().number, ordinal, attempts);
  }

  boolean mayRetry() {
    return retries.allowsAnother(attempts - uncountedAttempts)
        && !job().isEpilog(ordinal)
        && !job().controls.cancelled();
  }

  TaskStatus status(JobStatus.State state) {
    return status(state, "", ExitStatus.NONE, Result.ABANDONED);
  }

  TaskStatus status(JobStatus.State state, String reason, int status, Result result) {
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
        shares);
  }

  /** Returns whether an attempt that ends so is followed by another, whatever its retries. */
  boolean isAlwaysRetried(Result.Ending ending) {
    return !job().controls.cancelled()
        && (ending == Result.Ending.EVICTED
            || (ending == Result.Ending.ABANDONED
                && group.constraints.resources().checkpoint().wanted()));
  }

  /** Returns the hosts that its present attempt is on. */
  List<String> hosts() {
    return shares.isEmpty() ? List.of(host) : shares.stream().map(HostShare::host).toList();
  }
}
