package org.jobd.daemon.core.cluster;

import org.jspecify.annotations.Nullable;

/**
 * The state of one connection to an executor. A job keeps its reference to the link after the
 * connection has closed.
 */
public final class Link {
  long heardMillis;
  long usedMillis;

  /** The boot number of the daemon at the other end, once its first record has arrived. */
  @Nullable Long boot;

  /** Whether the host is late in answering a ticket, and has sent nothing since that ticket. */
  boolean overdue;

  /** The cursor for the next {@code PullRecords} on this link. */
  long gossipCursor;

  Link(long nowMillis) {
    heardMillis = nowMillis;
    usedMillis = nowMillis;
  }

  public long heardMillis() {
    return heardMillis;
  }

  public @Nullable Long boot() {
    return boot;
  }

  /** Keeps the link from being closed as idle. */
  public void markUsed(long nowMillis) {
    usedMillis = nowMillis;
  }

  /** Notes that a ticket sent at this time has had no answer for too long. */
  public void markOverdue(long sentMillis) {
    overdue = heardMillis <= sentMillis;
  }
}
