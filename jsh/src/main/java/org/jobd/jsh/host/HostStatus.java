package org.jobd.jsh.host;

import org.jspecify.annotations.Nullable;

/**
 * A listed host, as this daemon sees it.
 *
 * @param own it is the one that looks
 * @param reason why it is not taking jobs; empty if it is
 * @param record the newest that has arrived, however old
 * @param clockSkewMillis how far its wall clock is ahead of ours
 */
public record HostStatus(
    String name,
    boolean own,
    String address,
    State state,
    String reason,
    @Nullable HostRecord record,
    long clockSkewMillis) {
  /** Whether a host can be sent jobs. */
  public enum State {
    UP,
    SUSPECT,
    DOWN,
    DRAINING,
    OWNER_ACTIVE
  }

  public boolean answers() {
    return state != State.SUSPECT && state != State.DOWN;
  }

  /** Returns whether it takes jobs that are submitted here. */
  public boolean takesJobs() {
    return state == State.UP || (own && state == State.OWNER_ACTIVE);
  }

  /** A host that is down offers nothing and runs nothing, whatever it last said. */
  public @Nullable HostRecord current() {
    return state == State.DOWN ? null : record;
  }
}
