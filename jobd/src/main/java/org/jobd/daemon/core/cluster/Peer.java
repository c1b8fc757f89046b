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

/** What a submitter knows of one listed host, which may be itself. */
public final class Peer {
  final String name;
  final boolean own;
  KnownHost listed;

  /** We keep a link to it at all times, and not only for a job. */
  boolean standing;

  @Nullable Link link;
  boolean dialling;
  int failures;
  long redialMillis = Long.MIN_VALUE;
  String trouble = "not reached yet";

  @Nullable HostRecord record;

  /** When the host is last known to have stood by its record. */
  long recordMillis;

  /** The roster's count of changes when this edition of it arrived. */
  long change;

  /** The slots of our tickets that its record does not reflect yet, so that a burst spreads. */
  private final Map<String, Integer> unanswered = new HashMap<>();

  private int unansweredTotal;

  /** When it was last chosen, by the count of choices, so that ties rotate. */
  long turn;

  long avoidUntilMillis = Long.MIN_VALUE;
  String avoidReason = "";

  /** By user, since each sees other files, and one's launcher could lie about another's mounts. */
  private final Map<String, MountCache> sights = new HashMap<>();

  /** Why it will run nothing for a user, and until when that is believed. */
  private record Bar(String reason, long untilMillis) {}

  private final Map<String, Bar> bars = new HashMap<>();

  long clockSkewMillis;
  private long lastClockSample = Long.MIN_VALUE;

  Peer(KnownHost listed, boolean own) {
    this.own = own;
    this.name = listed.name();
    this.listed = listed;
  }

  public String name() {
    return name;
  }

  /** Returns whether it is this host itself. */
  public boolean isOwn() {
    return own;
  }

  /** Returns the link that we have dialled to it, if one is open. */
  public @Nullable Link link() {
    return link;
  }

  /** Returns the newest record of it, or null if nothing has been heard of it yet. */
  public @Nullable HostRecord record() {
    return record;
  }

  /** Returns why its last link closed or could not be opened. */
  public String linkError() {
    return trouble;
  }

  public boolean hasPermanentLink() {
    return standing;
  }

  public boolean isDialling() {
    return dialling;
  }

  /** Returns how many links to it have closed or failed since one last worked. */
  public int failedDials() {
    return failures;
  }

  /** Notes that it was chosen for the ticket with this number, so that equal hosts take turns. */
  public void chosenFor(long ticket) {
    turn = ticket;
  }

  public MountCache mountCache(String user) {
    return sights.computeIfAbsent(user, unused -> new MountCache());
  }

  /** It has looked at something, so it is not hung. */
  public void answered() {
    sights.values().forEach(MountCache::answered);
  }

  /** Its mounts and its files may be others now. */
  void forgetUsers() {
    sights.clear();
    bars.clear();
  }

  public void bar(String user, String reason, long nowMillis) {
    bars.put(user, new Bar(reason, nowMillis + Timing.BARRED_MILLIS));
  }

  public @Nullable String whyBarred(String user) {
    Bar bar = bars.isEmpty() ? null : bars.get(user);
    return bar == null ? null : bar.reason;
  }

  void liftBars(long nowMillis) {
    if (!bars.isEmpty()) {
      bars.values().removeIf(bar -> nowMillis >= bar.untilMillis);
    }
  }

  /**
   * Delay on the way only ever makes its clock look behind, so the higher of two samples counts.
   */
  public void timeClock(long aheadMillis) {
    clockSkewMillis = Math.max(aheadMillis, lastClockSample);
    lastClockSample = aheadMillis;
  }

  /** Returns whether a ticket could be sent now. */
  public boolean linked() {
    return link != null && link.boot != null;
  }

  public HostStatus.State state(long nowMillis) {
    HostRecord known = record;
    if (known == null) {
      return HostStatus.State.DOWN;
    }
    if (link != null && linked()) {
      if (nowMillis - link.heardMillis >= Timing.SUSPECT_MILLIS) {
        return HostStatus.State.SUSPECT;
      }
    } else if (standing || failures > 0 || nowMillis - recordMillis >= Timing.HEARSAY_MILLIS) {
      return HostStatus.State.DOWN;
    }
    return known.draining()
        ? HostStatus.State.DRAINING
        : known.ownerActive() ? HostStatus.State.OWNER_ACTIVE : HostStatus.State.UP;
  }

  /** Returns why it is not taking jobs, or nothing. */
  public String reason(long nowMillis) {
    return switch (state(nowMillis)) {
      case DOWN -> trouble;
      case SUSPECT -> "silent for " + (nowMillis - requireNonNull(link).heardMillis) / 1000 + " s";
      case DRAINING -> "taking no new jobs";
      case OWNER_ACTIVE -> "taking only its own jobs until it has been idle";
      case UP -> nowMillis < avoidUntilMillis ? avoidReason : "";
    };
  }

  /** Returns whether it takes our jobs, as a rule. */
  public boolean isUp(long nowMillis) {
    HostStatus.State state = state(nowMillis);
    return state == HostStatus.State.UP || (own && state == HostStatus.State.OWNER_ACTIVE);
  }

  /**
   * The one rule for whether a host would take a job once it had room, directories aside. A host
   * that drains still takes the ranks of the jobs that it runs.
   */
  public boolean isCandidate(Constraints constraints, long nowMillis) {
    return constraints.allows(name)
        && (isUp(nowMillis)
            || (constraints.isRank() && state(nowMillis) == HostStatus.State.DRAINING))
        && capacity(constraints) > 0
        && whyNotNow(constraints) == null;
  }

  /**
   * Returns whether it is left alone for a moment, because it has refused a ticket or could not
   * start a job.
   */
  public boolean isAvoided(long nowMillis) {
    return nowMillis < avoidUntilMillis;
  }

  public boolean available(long nowMillis) {
    return !isAvoided(nowMillis) && isUp(nowMillis);
  }

  /** Returns, in words, a requirement that one of its metrics does not meet now; or else null. */
  public @Nullable String whyNotNow(Constraints constraints) {
    return record == null
        ? null
        : record.attributes().whyNotNow(constraints.resources().requirements());
  }

  public void avoid(long nowMillis, String reason) {
    avoidUntilMillis = nowMillis + Timing.AVOID_MILLIS;
    avoidReason = reason;
  }

  /** Returns how many such jobs it could run at once when idle, going by its last record. */
  public int capacity(Constraints constraints) {
    return record == null || whyBarred(constraints.user()) != null
        ? 0
        : record.capacity(constraints);
  }

  public boolean looksFree(Constraints constraints) {
    if (record == null || (link != null && link.overdue)) {
      return false;
    }
    return record.hasRoom(
        constraints, unanswered.getOrDefault(constraints.type(), 0), unansweredTotal);
  }

  public boolean hasFreeSlot() {
    return record != null && record.slots() - record.running() > unansweredTotal;
  }

  /** Returns how many processes each CPU would have to run with one more job. Lower is better. */
  private double pressure() {
    HostRecord known = requireNonNull(record);
    return (known.load().foreign() + known.running() + unansweredTotal + 1.0)
        / Math.max(1, known.load().cpus());
  }

  /** Returns how fast one more job would run, once there is a slot for it. */
  public double pace() {
    HostRecord known = requireNonNull(record);
    int processes =
        known.load().foreign() + Math.min(known.slots(), known.running() + unansweredTotal + 1);
    return known.load().speed() / Math.max(1, processes / Math.max(1.0, known.load().cpus()));
  }

  public boolean beats(Peer other) {
    int order = Double.compare(other.pace(), pace());
    order = order != 0 ? order : Double.compare(pressure(), other.pressure());
    return order != 0 ? order < 0 : turn < other.turn;
  }

  public void countUnanswered(String type, int slots) {
    int count = unanswered.getOrDefault(type, 0) + slots;
    if (count == 0) {
      unanswered.remove(type);
    } else {
      unanswered.put(type, count);
    }
    unansweredTotal += slots;
  }
}
