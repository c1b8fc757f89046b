package org.jobd.daemon.core.cluster;

import java.util.Optional;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.model.Timing;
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

  /** The lease that the host last named, with the newest of its stamps, and when that came. */
  private @Nullable Lease lease;

  private long stampHeardMillis;
  private long roundTripMillis = Long.MAX_VALUE;

  /** A moving average of how long our attached jobs have held their slots there. */
  private long jobMillis = Long.MAX_VALUE;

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

  public void noteLease(Lease named, long nowMillis) {
    lease = named;
    stampHeardMillis = nowMillis;
  }

  /** Notes the stamp of a heartbeat. */
  public void noteStamp(long stampMillis, long nowMillis) {
    if (lease != null) {
      noteLease(new Lease(stampMillis, lease.millis()), nowMillis);
    }
  }

  /** Returns a lease that has enough time left for a job to start and have it renewed. */
  public Optional<Lease> freshLease(long nowMillis) {
    return lease != null && nowMillis - stampHeardMillis <= lease.millis() / 4
        ? Optional.of(lease)
        : Optional.empty();
  }

  /** Notes how long after a ticket an answer came. The quickest answer shows the round trip. */
  public void noteAnswerAfter(long millis) {
    roundTripMillis = Math.min(roundTripMillis, millis);
  }

  public long roundTripMillis() {
    return roundTripMillis;
  }

  public void noteJobLasted(long millis) {
    jobMillis = jobMillis == Long.MAX_VALUE ? millis : (3 * jobMillis + millis) / 4;
  }

  /**
   * Returns whether a slot that stood idle for a round trip after each job would lose much time.
   */
  public boolean isSlowForItsJobs() {
    return roundTripMillis >= Timing.SLOW_ROUND_TRIP_MILLIS
        && jobMillis / Timing.SHORT_JOB_ROUND_TRIPS < roundTripMillis
        && jobMillis != Long.MAX_VALUE;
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
