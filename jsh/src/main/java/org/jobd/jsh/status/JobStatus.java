package org.jobd.jsh.status;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jobd.jsh.process.ExitStatus;

/**
 * A snapshot of a job, for listings and for history.
 *
 * @param reason what the job waits for, or what went wrong; otherwise empty
 * @param host where the job runs or ran; a list for a job on several hosts
 * @param status the largest exit status of the job's tasks, where 128 + N stands for signal N
 * @param target the file that a recipe's job is to make; empty if unknown
 * @param build the number of the job's build, on the job's own submitting host
 */
public record JobStatus(
    String id,
    String name,
    String user,
    String type,
    State state,
    String reason,
    String host,
    int status,
    int attempts,
    TaskCounts taskCounts,
    Usage usage,
    FileSource files,
    String target,
    OptionalLong build) {
  /** How a job got its files. The protocol depends on the order, and the database on the names. */
  public enum FileSource {
    SHARED,
    VIEW,
    PREPROCESSED,
    SCRATCH
  }

  /** A job's or task's state. The protocol depends on the order, and the database on the names. */
  public enum State {
    QUEUED,
    RUNNING,
    FINISHED,
    FAILED,
    CANCELLED;

    public static final Set<State> ENDED = Set.of(FINISHED, FAILED, CANCELLED);

    /** Returns the state of a job or task that has ended. */
    public static State of(int status, boolean cancelled) {
      return cancelled ? CANCELLED : status == 0 ? FINISHED : FAILED;
    }

    public boolean hasEnded() {
      return this != QUEUED && this != RUNNING;
    }

    /**
     * Returns the exit status to show in this state. A failed or cancelled job never shows success,
     * even if it exited with 0 or never ran.
     */
    public int displayedStatus(int status) {
      return (this == FAILED || this == CANCELLED) && status <= 0 ? ExitStatus.LOST : status;
    }
  }

  /** How many of a job's tasks are in each state. A plain job has one task. */
  public record TaskCounts(int tasks, int running, int finished, int failed) {
    public static TaskCounts ofOne(State state) {
      return new TaskCounts(
          1,
          state == State.RUNNING ? 1 : 0,
          state == State.FINISHED ? 1 : 0,
          state == State.FAILED ? 1 : 0);
    }
  }

  /**
   * The time and memory that a job has used so far. CPU time and memory are known once a task has
   * ended.
   *
   * @param submittedMillis wall-clock time, since the Unix epoch
   * @param slotMillis the run time of each attempt that has ended, times its slots
   */
  public record Usage(
      long submittedMillis,
      long waitMillis,
      long runMillis,
      long cpuMicros,
      long peakMemoryBytes,
      long slotMillis) {
    public long endMillis() {
      return submittedMillis + waitMillis + runMillis;
    }
  }

  public JobStatus {
    status = state.displayedStatus(status);
  }

  /** Creates the status of a job that works in its own directory, as every detached job does. */
  public JobStatus(
      String id,
      String name,
      String user,
      String type,
      State state,
      String reason,
      String host,
      int status,
      int attempts,
      TaskCounts taskCounts,
      Usage usage) {
    this(
        id,
        name,
        user,
        type,
        state,
        reason,
        host,
        status,
        attempts,
        taskCounts,
        usage,
        FileSource.SHARED,
        "",
        OptionalLong.empty());
  }

  public long number() {
    return Long.parseLong(id, 0, id.indexOf('@'), 10);
  }

  public JobId jobId() {
    return new JobId(number(), id.substring(id.indexOf('@') + 1));
  }

  public JobStatus withReason(String other) {
    return new JobStatus(
        id,
        name,
        user,
        type,
        state,
        other,
        host,
        status,
        attempts,
        taskCounts,
        usage,
        files,
        target,
        build);
  }

  public Optional<JobId> buildId() {
    return build.isEmpty()
        ? Optional.empty()
        : Optional.of(new JobId(build.getAsLong(), jobId().host()));
  }

  /** Returns what best names the job to its user. */
  public String title() {
    return target.isEmpty() ? name : target;
  }

  public JobStatus shifted(long millis) {
    Usage moved =
        new Usage(
            Math.max(0, usage.submittedMillis + millis),
            usage.waitMillis,
            usage.runMillis,
            usage.cpuMicros,
            usage.peakMemoryBytes,
            usage.slotMillis);
    return new JobStatus(
        id,
        name,
        user,
        type,
        state,
        reason,
        host,
        status,
        attempts,
        taskCounts,
        moved,
        files,
        target,
        build);
  }

  public JobStatus withStatus(int other) {
    return new JobStatus(
        id,
        name,
        user,
        type,
        state,
        reason,
        host,
        other,
        attempts,
        taskCounts,
        usage,
        files,
        target,
        build);
  }
}
