package org.jobd.daemon.core;

import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.TaskStatus;
import org.jobd.jsh.job.Text;
import org.jspecify.annotations.Nullable;

/** One task of a detached job, from its first turn to its last attempt's end. */
final class Task {
  final Strand strand;
  final int ordinal;
  int attempts;

  /** How often a host has not found its directory after all. */
  int setbacks;

  /** No host that could take it sees its directory, so it runs in an empty one. */
  boolean homeless;

  /** Its place in the queue, while it waits for a host. */
  @Nullable Job waiting;

  /** Its grant, from when that arrives until its start is on disk and has been sent. */
  Job.@Nullable Grant grant;

  /** Where it is or was last, and that host's epoch at the time. */
  String host = "";

  long epoch;

  Task(Strand strand, int ordinal) {
    this.strand = strand;
    this.ordinal = ordinal;
  }

  BatchJob job() {
    return strand.job;
  }

  RunId run() {
    return new RunId(job().number, ordinal, attempts);
  }

  boolean mayRetry() {
    return attempts <= job().plan.retries()
        && !job().isSequel(ordinal)
        && !job().controls.cancelled();
  }

  TaskStatus status(JobStatus.State state) {
    return status(state, "", JobStatus.NO_STATUS, Result.ABANDONED);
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
        result.peakMemoryBytes());
  }
}
