package org.jobd.daemon.core.placement;

import java.util.HashSet;
import java.util.Set;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.wire.FromJob;

/**
 * The one rule for trying a task again, whether it is attached or detached: how often, and where.
 */
public final class Retries {
  /** A task that this many grants, and one more for each host, could not start is not going to. */
  private static final int MAX_FAILED_STARTS = 10;

  private final int allowed;
  private final Set<String> failedOn = new HashSet<>();
  private int failedStarts;

  /** Takes how often a task that has run may run again. */
  public Retries(int allowed) {
    this.allowed = allowed;
  }

  /** Returns whether another attempt may follow so many that ran and failed. */
  public boolean allowsAnother(int failedAttempts) {
    return failedAttempts <= allowed;
  }

  /** Notes that an attempt failed on a host, or was lost with it. */
  public void failedOn(String host) {
    failedOn.add(host);
  }

  /**
   * Notes that a host did not start the task, which uses up no attempt. Returns whether to ask for
   * another grant.
   */
  public boolean notStarted(String host, FromJob.Obstacle obstacle, int listedHosts) {
    if (obstacle == FromJob.Obstacle.RESOURCES) {
      failedOn(host);
    }
    return ++failedStarts < MAX_FAILED_STARTS + listedHosts;
  }

  /** Returns the needs of the next attempt, which prefers a host where the task has not failed. */
  public Constraints forNextAttempt(Constraints constraints) {
    return failedOn.isEmpty() ? constraints : constraints.avoiding(failedOn);
  }
}
