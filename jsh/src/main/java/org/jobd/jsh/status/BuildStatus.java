package org.jobd.jsh.status;

import java.util.List;
import java.util.Map;

/**
 * A snapshot of one run of jmake. Its id has the form of a job's, and is that of no job.
 *
 * @param status make's own
 * @param endMillis for a build that runs, when the snapshot was taken
 * @param keptHome how many jobs or lines stayed on the submitting host, by reason
 * @param criticalPath the numbers of the jobs in the longest chain that waited for each other
 */
public record BuildStatus(
    JobId id,
    String command,
    String user,
    String directory,
    JobStatus.State state,
    int status,
    String reason,
    long startMillis,
    long endMillis,
    JobCounts jobs,
    Map<String, Long> keptHome,
    List<Long> criticalPath) {
  public static final int MAX_REASONS = 100;
  public static final int MAX_PATH_JOBS = 1000;

  /**
   * How many jobs the build has made, and how many of those have ended.
   *
   * @param lastTime how many the same command made in this directory last time; 0 if unknown
   */
  public record JobCounts(int total, int finished, int failed, int cancelled, int lastTime) {}

  public BuildStatus {
    startMillis = Math.max(0, startMillis);
    endMillis = Math.max(startMillis, endMillis);
  }

  public BuildStatus shifted(long millis) {
    return new BuildStatus(
        id,
        command,
        user,
        directory,
        state,
        status,
        reason,
        startMillis + millis,
        endMillis + millis,
        jobs,
        keptHome,
        criticalPath);
  }
}
