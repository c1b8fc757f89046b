package org.jobd.daemon.core.placement;

import java.util.HashSet;
import java.util.Set;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.wire.FromJob;

/** The retry policy of one task, attached or detached: how often, and which hosts to avoid. */
public final class Retries {
  /** A task is given up after this many failed starts, plus one for each listed host. */
  private static final int MAX_FAILED_STARTS = 10;

  private final int maxRetries;
  private final Set<String> failedOn = new HashSet<>();
  private int failedStarts;

  /** Takes the number of retries that may follow the first attempt. */
  public Retries(int maxRetries) {
    this.maxRetries = maxRetries;
  }

  /** Returns whether another attempt is allowed after this many have run and failed. */
  public boolean allowsAnother(int failedAttempts) {
    return failedAttempts <= maxRetries;
  }

  /** Notes that an attempt failed on a host, or was lost with it. */
  public void failedOn(String host) {
    failedOn.add(host);
  }

  /**
   * Notes that a host did not start the task, which uses up no attempt. Returns whether to ask for
   * another grant.
   */
  public boolean notStarted(String host, FromJob.StartFailure cause, int listedHosts) {
    if (cause == FromJob.StartFailure.RESOURCES) {
      failedOn(host);
    }
    return ++failedStarts < MAX_FAILED_STARTS + listedHosts;
  }

  /** Returns constraints that prefer the hosts where the task has not failed. */
  public Constraints forNextAttempt(Constraints constraints) {
    return failedOn.isEmpty() ? constraints : constraints.avoiding(failedOn);
  }
}
