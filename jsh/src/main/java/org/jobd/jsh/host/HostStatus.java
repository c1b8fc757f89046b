package org.jobd.jsh.host;

import org.jspecify.annotations.Nullable;

/**
 * A host in jobd.hosts, as this daemon sees it.
 *
 * @param isSelf the host is this daemon's own
 * @param reason why the host is not taking jobs; empty if it is
 * @param record the newest record that has arrived, however old
 * @param clockSkewMillis how far the host's wall clock is ahead of this daemon's
 */
public record HostStatus(
    String name,
    boolean isSelf,
    String address,
    State state,
    String reason,
    @Nullable HostRecord record,
    long clockSkewMillis) {
  /** Clocks that differ by this much are worth a warning. */
  public static final long SKEW_WARNING_MILLIS = 1000;

  /** Whether a host can be sent jobs. */
  public enum State {
    UP,
    SUSPECT,
    DOWN,
    DRAINING,
    OWNER_ACTIVE
  }

  public boolean isReachable() {
    return state != State.SUSPECT && state != State.DOWN;
  }

  /** Returns whether the host takes jobs that are submitted to this daemon. */
  public boolean takesJobs() {
    return state == State.UP || (isSelf && state == State.OWNER_ACTIVE);
  }

  /** Returns the record, or null for a host that is down, whose last record is out of date. */
  public @Nullable HostRecord currentRecord() {
    return state == State.DOWN ? null : record;
  }
}
