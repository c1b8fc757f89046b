package org.jobd.daemon.core.build;

/**
 * What is remembered of a job. Its times are those of a host with the speed 1.
 *
 * @param successor of the jobs that waited for this one, the one with the longest path; or {@link
 *     Keys#NONE}
 * @param afterMillis the length of the successor's path
 */
public record JobProfile(
    int runMillis, int cpuMillis, long memoryBytes, long successor, int afterMillis) {
  /** Returns the least time from the job's start to the end of its build. */
  long pathMillis() {
    return (long) runMillis + afterMillis;
  }

  JobProfile followedBy(long next, long millis) {
    return new JobProfile(
        runMillis, cpuMillis, memoryBytes, next, (int) Math.min(Integer.MAX_VALUE, millis));
  }
}
