package org.jobd.daemon.core.cluster;

import org.jspecify.annotations.Nullable;

/** One connection to an executor, from its opening. A job that ran over it outlives its closing. */
public final class Link {
  long heardMillis;
  long usedMillis;

  /** The boot of the daemon at the other end, once its first record has arrived. */
  @Nullable Long boot;

  /** It owes us an answer and has said nothing since. */
  boolean overdue;

  /** Where anti-entropy over this link has got to. */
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

  /** A ticket that was sent at this time has had no answer for too long. */
  public void markOverdue(long sentMillis) {
    overdue = heardMillis <= sentMillis;
  }
}
