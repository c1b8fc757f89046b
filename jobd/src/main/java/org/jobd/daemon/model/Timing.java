package org.jobd.daemon.model;

/** Every interval that the core lives by, beside its reason. */
public final class Timing {
  /** How often {@link Node#tick} must be called. No job waits for a tick to start. */
  public static final long TICK_MILLIS = 250;

  /** An idle link carries a sign of life this often, so that three are missed before suspicion. */
  public static final long IDLE_HEARTBEAT_MILLIS = 1000;

  /** A link with jobs renews their leases this often, so that even a 2 s lease has spares. */
  public static final long BUSY_HEARTBEAT_MILLIS = 500;

  /** A host that is silent this long is passed over. */
  public static final long SUSPECT_MILLIS = 3000;

  /** A ticket is answered within a round trip. After this long its job also asks elsewhere. */
  public static final long OVERDUE_MILLIS = 250;

  /** A job waits this long for a fast host, if there are many, before it takes a slow one. */
  public static final long WAIT_FOR_FAST_HOST_MILLIS = 25;

  /** A grant is used within a round trip. After this long the slot goes to another. */
  public static final long GRANT_MILLIS = 3000;

  /**
   * A job on its submitter's own host cannot be cut off from it, and so outlasts any pause of that
   * host.
   */
  public static final long ENDLESS_LEASE_MILLIS = 100L * 365 * 86_400_000;

  /** From the end of a lease until its job is surely dead. */
  public static final long LEASE_MARGIN_MILLIS = 1000;

  /** A gap between ticks this long means that we were paused, and not that our peers were. */
  public static final long PAUSE_MILLIS = 1000;

  /** A host that refused a ticket or could not start a job is left alone this long. */
  public static final long AVOID_MILLIS = 500;

  /** A new job is taken to need this long before its memory shows in the system's figures. */
  public static final long MEMORY_RAMP_MILLIS = 5000;

  /**
   * A record is passed on to hosts without a link this often, to show that we live. A change of
   * load is passed on at once, and then not again for this long.
   */
  public static final long REISSUE_MILLIS = 30_000;

  /** A record that others passed on is believed this long: three reissues. */
  public static final long RELAYED_RECORD_MILLIS = 3 * REISSUE_MILLIS;

  /** Between rounds of anti-entropy. A thousand hosts are about six rounds apart. */
  public static final long GOSSIP_ROUND_MILLIS = 500;

  /** A link that was opened for a job is closed after this long without one. */
  public static final long IDLE_LINK_MILLIS = 60_000;

  /** A host that has no jobs of ours still tells us its time of day this often. */
  public static final long CLOCK_MILLIS = 5000;

  /** Jobs wait this long for a host to look at their directory, and then do without it. */
  public static final long PROBE_MILLIS = 1000;

  /** A proof that two mounts are one is believed this long. Each job's start checks it cheaply. */
  public static final long SHARED_MILLIS = 600_000;

  /** A proof that they are not is believed this long, since a new one writes a file. */
  public static final long UNSHARED_MILLIS = 120_000;

  /** A host that does not see a directory looks again after this long, in case it was mounted. */
  public static final long UNSEEN_MILLIS = 10_000;

  /** A host that will not run a user's jobs is asked again after this long. */
  public static final long USER_REFUSED_MILLIS = 3000;

  /** A job that saves its state has this long to do so before it is evicted. */
  public static final int EVICTION_WARNING_MILLIS = 60_000;

  /**
   * A job that has had others evicted waits this long for their slots, before it tries another
   * host.
   */
  public static final long AWAIT_EVICTION_MILLIS = EVICTION_WARNING_MILLIS + 10_000;

  /** An offer to evict that was not taken up is made again this often. */
  public static final long EVICTION_OFFER_MILLIS = 1000;

  /** A job over several hosts keeps to its choice this long, since changing it loses its place. */
  public static final long REPLAN_MILLIS = 2000;

  private Timing() {}

  /** Doubles from one tick up to 2 s, so that a host that returns is found well within 5 s. */
  public static long redialMillis(int failures) {
    return TICK_MILLIS << Math.min(3, Math.max(0, failures - 1));
  }
}
