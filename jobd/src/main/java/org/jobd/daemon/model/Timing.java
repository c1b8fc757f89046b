package org.jobd.daemon.model;

/** The core's timeouts and intervals, each with its reason. */
public final class Timing {
  /** How often {@code Node.tick} must be called. No job waits for a tick to start. */
  public static final long TICK_MILLIS = 250;

  /** An idle link carries a heartbeat this often, so a host is suspect only after missing two. */
  public static final long IDLE_HEARTBEAT_MILLIS = 1250;

  /** A link with jobs renews their leases this often, so a 2 s lease survives a late renewal. */
  public static final long BUSY_HEARTBEAT_MILLIS = 500;

  /** A host that is silent this long becomes suspect, and is sent no new tickets. */
  public static final long SUSPECT_MILLIS = 3000;

  /** A ticket is answered within a round trip. After this long its job also asks elsewhere. */
  public static final long OVERDUE_MILLIS = 250;

  /** An early start in a view that is unanswered for this long is given up, and goes elsewhere. */
  public static final long EARLY_START_TIMEOUT_MILLIS = 1000;

  /** For this long after a build's job has ended on a host, the next may start early there. */
  public static final long BETWEEN_JOBS_MILLIS = 100;

  /** Commands are sent ahead to a full host only if a round trip takes at least this long. */
  public static final long SLOW_ROUND_TRIP_MILLIS = 2;

  /**
   * Commands are sent ahead only while jobs take fewer round trips than this. One that has waited
   * for as many is recalled.
   */
  public static final long SHORT_JOB_ROUND_TRIPS = 25;

  /**
   * A slot is kept for the next job of a build's critical path until no job has come for this long.
   */
  public static final long RESERVATION_MILLIS = 150;

  public static final long MAX_RESERVATION_MILLIS = 1000;

  /** A job waits this long for a fast host, if there are many, before it takes a slow one. */
  public static final long WAIT_FOR_FAST_HOST_MILLIS = 25;

  /**
   * In a large cluster a host is linked to few of the fast ones, so a slot takes longer to come
   * free.
   */
  public static final long WAIT_FOR_FAST_HOST_IN_LARGE_CLUSTER_MILLIS = 100;

  /** A grant is normally used within a round trip. After this long it expires. */
  public static final long GRANT_TIMEOUT_MILLIS = 3000;

  /**
   * The lease of a job that runs on its submitting host. The job cannot be cut off from that host,
   * so it must survive any pause of the daemon.
   */
  public static final long ENDLESS_LEASE_MILLIS = 100L * 365 * 86_400_000;

  /** From the end of a lease until its job is surely dead. */
  public static final long LEASE_MARGIN_MILLIS = 1000;

  /** A gap this long between ticks means that this daemon was paused, and not its peers. */
  public static final long PAUSE_MILLIS = 1000;

  /** A host that refused a ticket or could not start a job is sent no tickets for this long. */
  public static final long AVOID_MILLIS = 500;

  /** A new job is taken to need this long before its memory shows in the system's figures. */
  public static final long MEMORY_RAMP_MILLIS = 5000;

  /**
   * A host gossips its record this often even if nothing has changed, to show that it is alive. A
   * change of load is gossiped at once, and then not again for this long.
   */
  public static final long REISSUE_MILLIS = 30_000;

  /** A record that came by gossip is trusted for this long: three reissues. */
  public static final long RELAYED_RECORD_MILLIS = 3 * REISSUE_MILLIS;

  /** The time between rounds of gossip. News reaches a thousand hosts in about six rounds. */
  public static final long GOSSIP_ROUND_MILLIS = 500;

  /** A link that was opened for a job is closed after this long without one. */
  public static final long IDLE_LINK_MILLIS = 60_000;

  /** A host that runs none of our jobs still sends its time this often, to reveal clock skew. */
  public static final long CLOCK_SAMPLE_MILLIS = 5000;

  /** The timeout for each step of a mount probe. Jobs then do without a silent host. */
  public static final long PROBE_TIMEOUT_MILLIS = 1000;

  /**
   * A proof that two mounts are the same file system is trusted for this long. Each job's start
   * also checks it cheaply.
   */
  public static final long SHARED_PROOF_MILLIS = 600_000;

  /** A proof that two mounts differ is trusted for this long, since a new proof writes a file. */
  public static final long UNSHARED_PROOF_MILLIS = 120_000;

  /**
   * A host that does not see a directory is asked again after this long, in case the directory has
   * been mounted since.
   */
  public static final long NOT_VISIBLE_MILLIS = 10_000;

  /** A host that will not run a user's jobs is asked again after this long. */
  public static final long USER_REFUSED_MILLIS = 3000;

  /** A job is warned of its time limit no sooner than this after its start. */
  public static final long FIRST_WARNING_MILLIS = 1000;

  /** A job that saves its state has this long to do so before it is evicted. */
  public static final int EVICTION_WARNING_MILLIS = 60_000;

  /**
   * A job that has had others evicted waits this long for their slots, before it tries another
   * host.
   */
  public static final long AWAIT_EVICTION_MILLIS = EVICTION_WARNING_MILLIS + 10_000;

  /** An offer to evict that was not taken up is made again this often. */
  public static final long EVICTION_OFFER_MILLIS = 1000;

  /**
   * A multi-host job keeps its choice of hosts this long, since a new choice loses its places in
   * their queues.
   */
  public static final long REPLAN_MILLIS = 2000;

  private Timing() {}

  /** Doubles from one tick up to 2 s, so that a host that returns is found well within 5 s. */
  public static long redialMillis(int failures) {
    return TICK_MILLIS << Math.min(3, Math.max(0, failures - 1));
  }
}
