package org.jobd.daemon.core.batch;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/**
 * Durable storage for detached jobs. All that is put in one turn of the event loop is committed
 * together, and a failed commit is retried until it succeeds. No method may call back into the core
 * before it returns.
 */
public interface JobStore {
  /**
   * A job that had not ended when the last daemon stopped.
   *
   * @param ended the ordinals of the tasks that had ended
   * @param succeeded those of them that had succeeded
   * @param unfinished the other tasks that had been started
   */
  record SavedJob(
      JobStatus status,
      BatchSpec spec,
      JobControls controls,
      BitSet ended,
      BitSet succeeded,
      List<TaskStatus> unfinished) {}

  void put(JobStatus job, JobControls controls);

  void put(long job, TaskStatus task);

  /** Adds an attempt that has ended to the history. */
  void put(long job, AttemptStatus attempt);

  /**
   * Commits now. Then passes the job's command, if the store still has it, to {@code done}, or the
   * error to {@code failed}. Of its {@link BatchCommand#lastArguments}, the command has only the
   * one at the given position.
   */
  void commit(
      long job,
      int argumentPosition,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed);

  /** Runs the action once all that has been put is on disk, which need not be at once. */
  void afterCommit(Runnable action);

  /** Runs the action if the store has any record of the job. */
  void ifKnown(long job, Runnable action);

  /** Returns why the store cannot be written; empty if it can. */
  Optional<String> error();
}
