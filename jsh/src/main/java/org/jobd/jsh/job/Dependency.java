package org.jobd.jsh.job;

import org.jobd.jsh.status.JobId;

/**
 * Something that another job must do before this one starts.
 *
 * @param delayMinutes how long to wait on after the other job's start
 * @param shownAs the other job's id as Slurm's commands show it
 */
public record Dependency(Kind kind, JobId job, int delayMinutes, String shownAs) {
  /** The order is part of the protocol, and the names are in the database. */
  public enum Kind {
    STARTED("after"),
    ENDED("afterany"),
    SUCCEEDED("afterok"),
    FAILED("afternotok"),
    /** Each task waits for the task with the same index in the other array to succeed. */
    CORRESPONDING("aftercorr"),
    /**
     * Stands for an {@link #ENDED} on each of the user's jobs of the same name, until submission.
     */
    SINGLETON("singleton");

    public final String slurmName;

    Kind(String slurmName) {
      this.slurmName = slurmName;
    }
  }

  public Dependency(Kind kind, JobId job) {
    this(kind, job, 0, job.toString());
  }

  /** Returns whether it takes more than the other job's end to judge this. */
  public boolean needsProgress() {
    return kind == Kind.STARTED || kind == Kind.CORRESPONDING || !job.task().isEmpty();
  }
}
