package org.jobd.daemon.core.cluster;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/** What this host knows of one host in jobd.hosts, which may be this host itself. */
public final class Peer {
  final String name;
  final boolean own;
  KnownHost listed;

  /** Whether we keep a link to the host at all times, and not only for a job. */
  boolean permanentLink;

  @Nullable Link link;
  boolean dialling;
  int failedDials;
  long redialMillis = Long.MIN_VALUE;
  String linkError = "not reached yet";

  @Nullable HostRecord record;

  /** When the record was last known to be current. */
  long recordMillis;

  /**
   * The value of {@link Membership}'s change counter when this gossip version of the record
   * arrived.
   */
  long changeNumber;

  /**
   * The slots of our tickets that the record does not reflect yet. Counting them spreads a burst of
   * jobs over hosts.
   */
  private final Map<String, Integer> pendingSlotsByType = new HashMap<>();

  private int pendingSlots;

  /** The last ticket for which the host was chosen, so that equal hosts take turns. */
  long lastChosen;

  long avoidUntilMillis = Long.MIN_VALUE;
  String avoidReason = "";

  /**
   * One cache per {@link Constraints#userAtOrigin}, since users see different files, and one user's
   * launcher could lie about another user's mounts.
   */
  private final Map<String, MountCache> mountCache = new HashMap<>();

  /** Why the host will run nothing for a user, and when to ask again. */
  private record UserRefusal(String reason, long untilMillis) {}

  private final Map<String, UserRefusal> userRefusals = new HashMap<>();

  long clockSkewMillis;

  /** When it was last heard from, on whichever link. */
  long heardMillis;

  private long lastClockSampleMillis = Long.MIN_VALUE;

  Peer(KnownHost listed, boolean own) {
    this.own = own;
    this.name = listed.name();
    this.listed = listed;
  }

  public String name() {
    return name;
  }

  /** Returns whether the peer is this host itself. */
  public boolean isOwn() {
    return own;
  }

  /** Returns the link that we have dialled to the host, if one is open. */
  public @Nullable Link link() {
    return link;
  }

  /** Returns the host's newest record, or null if none has arrived yet. */
  public @Nullable HostRecord record() {
    return record;
  }

  /** Returns why the last link closed or could not be opened. */
  public String linkError() {
    return linkError;
  }

  public boolean hasPermanentLink() {
    return permanentLink;
  }

  public boolean isDialling() {
    return dialling;
  }

  /** Returns how many links to the host have closed or failed since one last worked. */
  public int failedDials() {
    return failedDials;
  }

  /** Notes that the host was chosen for the ticket with this number. */
  public void chosenFor(long ticket) {
    lastChosen = ticket;
  }

  public MountCache mountCache(String userAtOrigin) {
    return mountCache.computeIfAbsent(userAtOrigin, unused -> new MountCache());
  }

  /** The host has answered a probe, so its file server is not hung. */
  public void probeAnswered() {
    mountCache.values().forEach(MountCache::clearSilence);
  }

  /** Forgets what is cached per user, since the host's mounts and settings may have changed. */
  void forgetUsers() {
    mountCache.clear();
    userRefusals.clear();
  }

  public void refuseUser(String userAtOrigin, String reason, long nowMillis) {
    userRefusals.put(userAtOrigin, new UserRefusal(reason, nowMillis + Timing.USER_REFUSED_MILLIS));
  }

  public @Nullable String whyUserRefused(String userAtOrigin) {
    UserRefusal refusal = userRefusals.isEmpty() ? null : userRefusals.get(userAtOrigin);
    return refusal == null ? null : refusal.reason;
  }

  void expireUserRefusals(long nowMillis) {
    if (!userRefusals.isEmpty()) {
      userRefusals.values().removeIf(refusal -> nowMillis >= refusal.untilMillis);
    }
  }

  /**
   * Estimates the host's clock skew. Network delay can only make its clock look behind, so the
   * higher of the last two samples counts.
   */
  public void sampleClock(long aheadMillis) {
    clockSkewMillis = Math.max(aheadMillis, lastClockSampleMillis);
    lastClockSampleMillis = aheadMillis;
  }

  /** Returns whether a ticket could be sent now. */
  public boolean isLinked() {
    return link != null && link.boot != null;
  }

  public HostStatus.State state(long nowMillis) {
    HostRecord known = record;
    if (known == null) {
      return HostStatus.State.DOWN;
    }
    if (link != null && isLinked()) {
      if (nowMillis - link.heardMillis >= Timing.SUSPECT_MILLIS) {
        return HostStatus.State.SUSPECT;
      }
    } else if (permanentLink
        || failedDials > 0
        || nowMillis - recordMillis >= Timing.RELAYED_RECORD_MILLIS) {
      return HostStatus.State.DOWN;
    }
    return known.draining()
        ? HostStatus.State.DRAINING
        : known.ownerActive() ? HostStatus.State.OWNER_ACTIVE : HostStatus.State.UP;
  }

  /** Returns why the host is not taking jobs, or an empty string. */
  public String reason(long nowMillis) {
    return switch (state(nowMillis)) {
      case DOWN -> linkError;
      case SUSPECT -> "silent for " + (nowMillis - requireNonNull(link).heardMillis) / 1000 + " s";
      case DRAINING -> "taking no new jobs";
      case OWNER_ACTIVE -> "taking only its own jobs until it has been idle";
      case UP -> nowMillis < avoidUntilMillis ? avoidReason : "";
    };
  }

  public boolean isOriginOf(Constraints constraints) {
    return constraints.origin().isEmpty() ? own : constraints.origin().get().host().equals(name);
  }

  /** Returns whether the host is linked and has not fallen silent, whether or not it takes jobs. */
  public boolean isAnswering(long nowMillis) {
    return isLinked() && state(nowMillis) != HostStatus.State.SUSPECT;
  }

  /** Returns whether the host's state lets it take our jobs. */
  public boolean isUp(long nowMillis) {
    HostStatus.State state = state(nowMillis);
    return state == HostStatus.State.UP || (own && state == HostStatus.State.OWNER_ACTIVE);
  }

  /**
   * Returns whether the host would take a job once it had room, ignoring directories. A draining
   * host still takes the ranks of the jobs that it runs.
   */
  public boolean isCandidate(Constraints constraints, long nowMillis) {
    HostStatus.State state = state(nowMillis);
    return constraints.allows(name)
        && (state == HostStatus.State.UP
            || (state == HostStatus.State.OWNER_ACTIVE && isOriginOf(constraints))
            || (state == HostStatus.State.DRAINING && constraints.isRank()))
        && capacity(constraints) > 0
        && whyNotNow(constraints) == null;
  }

  /**
   * Returns whether the host is being skipped for a moment, because it has refused a ticket or
   * could not start a job.
   */
  public boolean isAvoided(long nowMillis) {
    return nowMillis < avoidUntilMillis;
  }

  public boolean isAvailable(long nowMillis) {
    return !isAvoided(nowMillis) && isUp(nowMillis);
  }

  /** Describes a requirement that the host's metrics do not meet now, or returns null. */
  public @Nullable String whyNotNow(Constraints constraints) {
    return record == null
        ? null
        : record.attributes().whyNotNow(constraints.resources().requirements());
  }

  public void avoid(long nowMillis, String reason) {
    avoidUntilMillis = nowMillis + Timing.AVOID_MILLIS;
    avoidReason = reason;
  }

  /** Returns how many such jobs the host could run at once when idle, going by its last record. */
  public int capacity(Constraints constraints) {
    return record == null || whyUserRefused(constraints.userAtOrigin()) != null
        ? 0
        : record.capacity(constraints);
  }

  public boolean looksFree(Constraints constraints) {
    if (record == null || (link != null && link.overdue)) {
      return false;
    }
    return record.hasRoom(
        constraints, pendingSlotsByType.getOrDefault(constraints.type(), 0), pendingSlots);
  }

  public boolean hasFreeSlot() {
    return record != null && record.slots() - record.usedSlots() > pendingSlots;
  }

  /** Returns how many processes each CPU would have to run with one more job. Lower is better. */
  private double processesPerCpu() {
    HostRecord known = requireNonNull(record);
    return (known.load().otherProcesses() + known.usedSlots() + pendingSlots + 1.0)
        / Math.max(1, known.load().cpus());
  }

  /** Returns how fast one more job would run, once there is a slot for it. */
  public double expectedSpeed() {
    HostRecord known = requireNonNull(record);
    int processes =
        known.load().otherProcesses()
            + Math.min(known.slots(), known.usedSlots() + pendingSlots + 1);
    return known.load().speed() / Math.max(1, processes / Math.max(1.0, known.load().cpus()));
  }

  public boolean isBetterThan(Peer other) {
    int order = Double.compare(other.expectedSpeed(), expectedSpeed());
    order = order != 0 ? order : Double.compare(processesPerCpu(), other.processesPerCpu());
    return order != 0 ? order < 0 : lastChosen < other.lastChosen;
  }

  public void countPendingSlots(String type, int slots) {
    int count = pendingSlotsByType.getOrDefault(type, 0) + slots;
    if (count == 0) {
      pendingSlotsByType.remove(type);
    } else {
      pendingSlotsByType.put(type, count);
    }
    pendingSlots += slots;
  }
}
