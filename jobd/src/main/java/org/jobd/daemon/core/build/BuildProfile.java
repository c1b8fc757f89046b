package org.jobd.daemon.core.build;

/**
 * What is remembered of a project's fullest recent build.
 *
 * @param workMillis the run times of all its jobs together
 * @param first the job that begins the critical path
 */
public record BuildProfile(int jobs, long workMillis, long criticalPathMillis, long first) {
  /**
   * Returns how many jobs one slot gets through while the critical path runs. That many for each
   * slot have to be waiting, if the path is to be seen in time to start it.
   */
  public double jobsDuringCriticalPath() {
    return (double) criticalPathMillis * jobs / Math.max(1, workMillis);
  }

  /** A small build says little about the next full one, so it only wears the old profile down. */
  BuildProfile replacing(BuildProfile old) {
    return 2 * workMillis >= old.workMillis
        ? this
        : new BuildProfile(
            old.jobs - old.jobs / 50,
            old.workMillis - old.workMillis / 50,
            old.criticalPathMillis,
            old.first);
  }
}
