package org.jobd.daemon.core.batch;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/**
 * Where detached jobs are kept safe. What is put in one turn of the core is committed together, and
 * is tried again until it has been. No method may call back into the core before it returns.
 */
public interface JobStore {
  /**
   * A job that had not ended.
   *
   * @param ended the ordinals of its tasks that have
   * @param open its other tasks that have been started
   */
  record SavedJob(
      JobStatus status,
      BatchSpec spec,
      JobControls controls,
      BitSet ended,
      List<TaskStatus> open) {}

  void put(JobStatus job, JobControls controls);

  void put(long job, TaskStatus task);

  /** Commits now, and hands over the job's work, if it still has that, or else says what failed. */
  void commit(long job, Consumer<Optional<BatchCommand>> done, Consumer<String> failed);

  /** Runs the action once all that has been put is on disk, which need not be at once. */
  void afterCommit(Runnable action);

  /** Runs the action if it has any record of the job. */
  void ifKnown(long job, Runnable action);

  /** Returns why it cannot be written; empty if it can. */
  Optional<String> error();
}
