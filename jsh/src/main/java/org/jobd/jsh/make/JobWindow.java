package org.jobd.jsh.make;

import static java.util.Objects.requireNonNull;

import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.process.Environment;

/**
 * The -j that jmake gives a build. It is raised above what fills the cluster, so that there are
 * ready jobs to choose among. The limit for lines that run on this host stays where it was.
 *
 * @param usual somewhat more than the cluster's slots, so that a job is always waiting for one
 */
public record JobWindow(int usual, int raised) {
  private static final int MAX_JOBS = 4000;

  /** With -O, make keeps two files open for each job, and it may be allowed only 1,024. */
  private static final int MAX_WAITING = 256;

  private static final int FIRST_BUILD_WAITING = 64;

  /**
   * After a failure make still waits for every job that it has started. So the window is no wider
   * than the project's critical path needs, which makes that wait about as long as the path.
   */
  static JobWindow of(Cluster cluster, OptionalDouble jobsDuringCriticalPath) {
    int slots = 0;
    for (HostStatus host : cluster.hosts()) {
      slots += host.takesJobs() ? requireNonNull(host.record()).slots() : 0;
    }
    int usual = Math.min(MAX_JOBS, slots + Math.max(2, slots / 4));
    double waiting =
        jobsDuringCriticalPath.isPresent()
            ? 1.25 * slots * jobsDuringCriticalPath.getAsDouble()
            : Math.max(FIRST_BUILD_WAITING, 2 * slots);
    int raised = Math.min(MAX_JOBS, slots + (int) Math.min(MAX_WAITING, waiting));
    return new JobWindow(usual, slots == 0 ? usual : Math.max(usual, raised));
  }

  /**
   * Returns the environment for a line that is to have the usual -j to itself, if -j was raised.
   */
  public static Environment unraised(Environment environment) {
    return Build.inPlaceLimit(environment).stream()
        .mapToObj(
            limit ->
                MakeFlags.forBuild(MakeFlags.withoutJobserver(environment), OptionalInt.of(limit)))
        .findFirst()
        .orElse(environment)
        .without(Build.IN_PLACE_VARIABLE);
  }
}
