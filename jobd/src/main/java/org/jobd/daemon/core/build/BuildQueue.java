package org.jobd.daemon.core.build;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/**
 * Lets the jobs of one build into placement, the longest remaining path first, and only as many as
 * there are slots for. So the executing hosts need no order but their own, and a build with many
 * ready jobs does not get ahead of other work.
 *
 * <p>make starts a job a moment after the one that it waited for, by when the slot would have been
 * taken. So a slot is reserved for the next job of the critical path.
 */
public final class BuildQueue {
  /** A rough rate for an optimizing compiler, with which a job's size stands in for its time. */
  private static final long SOURCE_BYTES_PER_MILLI = 20;

  private static final long MAX_GUESS_MILLIS = 60_000;

  /** Puts new jobs before known ones, since any path may follow them. */
  private static final long UNKNOWN_RANK = Long.MAX_VALUE / 2;

  private static final Comparator<Entry> BY_RANK =
      Comparator.<Entry>comparingLong(entry -> -entry.rank)
          .thenComparingInt(entry -> entry.step.number);

  private static final class Entry {
    final Step step;
    final PlacementRequest request;
    final Group group;
    long rank;

    Entry(Step step, PlacementRequest request, Group group, long rank) {
      this.step = step;
      this.request = request;
      this.group = group;
      this.rank = rank;
    }
  }

  /** The jobs that have equal constraints. */
  private static final class Group {
    final Constraints constraints;
    final TreeSet<Entry> waiting = new TreeSet<>(BY_RANK);
    int released;

    /** How many jobs it takes to keep the hosts of these jobs busy. */
    int places;

    Group(Constraints constraints) {
      this.constraints = constraints;
    }
  }

  /** A slot that is kept for the job with a key. */
  private record Reservation(Runnable cancel, long madeMillis) {}

  private final long project;
  private final Profiles profiles;
  private final BuildGraph graph;
  private final Placement placement;
  private final Clock clock;
  private final long startMillis;
  private final Map<Constraints, Group> groups = new LinkedHashMap<>();
  private final Map<Step, Entry> entries = new HashMap<>();
  private final Map<Long, Reservation> reservations = new HashMap<>();

  /** For each job that is yet to come, how many unfinished jobs have it as their successor. */
  private final Map<Long, Integer> awaitedBy = new HashMap<>();

  private int waiting;
  private long waitingMillis;
  private long lastArrivalMillis;
  private long countedMillis;

  public BuildQueue(long project, Learning learning, Placement placement, Clock clock) {
    this.project = project;
    this.profiles = learning.profiles();
    this.graph = new BuildGraph(profiles, clock);
    this.placement = placement;
    this.clock = clock;
    this.startMillis = clock.millis();
  }

  public Step arrived(Request request) {
    Step step = graph.arrived(request);
    awaitedBy.merge(step.successor(), 1, Integer::sum);
    lastArrivalMillis = clock.millis();
    return step;
  }

  /** Submits a request to placement, now or in its turn. */
  public void enqueue(Step step, PlacementRequest request) {
    Group group = groups.computeIfAbsent(request.constraints(), this::newGroup);
    // A new job that came later ranks lower, so that no small one waits for ever.
    long rank =
        step.profile
            .map(JobProfile::pathMillis)
            .orElse(UNKNOWN_RANK + startMillis - clock.millis());
    Entry entry = new Entry(step, request, group, rank);
    entries.put(step, entry);
    group.waiting.add(entry);
    countWaiting(step, 1);
    if (step.number == 0) {
      reserveForCriticalPath(group);
    }
    Reservation reservation = reservations.remove(step.key());
    if (reservation != null) {
      reservation.cancel.run();
      release(entry);
    }
    advance();
  }

  private Group newGroup(Constraints constraints) {
    Group group = new Group(constraints);
    group.places = placement.places(constraints);
    return group;
  }

  /**
   * Returns whether a job waits here, and has nothing but the size of its input to be ranked by.
   */
  public boolean needsSize(Step step) {
    return step.profile.isEmpty() && isWaiting(step);
  }

  public void sized(Step step, long inputBytes) {
    Entry entry = entries.get(step);
    if (entry != null && entry.group.waiting.remove(entry)) {
      entry.rank += Math.min(MAX_GUESS_MILLIS, inputBytes / SOURCE_BYTES_PER_MILLI);
      entry.group.waiting.add(entry);
    }
  }

  private boolean isWaiting(Step step) {
    Entry entry = entries.get(step);
    return entry != null && entry.group.waiting.contains(entry);
  }

  /**
   * Takes a request out of this queue and out of placement. If it had a slot, the next job is
   * released only once that slot's host has said that it is free.
   *
   * @param succeeded whether the job has run to a good end
   */
  public void dequeue(Step step, boolean succeeded) {
    Entry entry = requireNonNull(entries.remove(step));
    if (entry.group.waiting.remove(entry)) {
      countWaiting(step, -1);
    } else {
      entry.group.released--;
      if (succeeded) {
        reserveForSuccessor(entry);
      }
      placement.remove(entry.request);
    }
    if (entry.group.released == 0 && entry.group.waiting.isEmpty()) {
      groups.remove(entry.group.constraints);
    }
  }

  /**
   * Returns the ids of the longest chain so far of jobs that waited for each other, first to last.
   */
  public List<String> criticalPath(int maxJobs) {
    return graph.criticalPath(maxJobs);
  }

  /** Returns how many jobs the project's last build had, or 0. */
  public int jobsLastTime() {
    return profiles.build(project).map(BuildProfile::jobs).orElse(0);
  }

  public void ended(Step step, String jobId, long runMillis) {
    graph.ended(step, jobId, runMillis);
    awaitedBy.computeIfPresent(step.successor(), (key, count) -> count == 1 ? null : count - 1);
  }

  /** The build is over. Jobs that it has left behind still take their turns. */
  public void close() {
    graph.store(project);
  }

  /** Returns whether every job that has arrived has ended, and no slot is reserved. */
  public boolean isEmpty() {
    return awaitedBy.isEmpty() && reservations.isEmpty();
  }

  private void reserveForCriticalPath(Group group) {
    profiles
        .build(project)
        .filter(last -> isCritical(last.criticalPathMillis(), last.workMillis()))
        .ifPresent(
            last -> reserve(last.first(), () -> placement.reserveBestSlot(group.constraints)));
  }

  private void reserveForSuccessor(Entry ended) {
    long successor = ended.step.successor();
    long pathMillis = ended.step.profile.map(JobProfile::afterMillis).orElse(0);
    if (waiting > 0
        && awaitedBy.getOrDefault(successor, 0) == 1
        && isCritical(pathMillis, waitingMillis)
        && groups.values().stream()
            .allMatch(
                group -> group.waiting.isEmpty() || group.waiting.first().rank < pathMillis)) {
      reserve(successor, () -> placement.reserveSlotOf(ended.request));
    }
  }

  /**
   * Returns whether a path is so long, beside the other work, that to delay it may delay the end.
   */
  private boolean isCritical(long pathMillis, long workMillis) {
    int places = places();
    return places > reservations.size() + 1
        && pathMillis >= Timing.TICK_MILLIS
        && 2 * pathMillis >= workMillis / places;
  }

  private void reserve(long key, Supplier<Runnable> slot) {
    reservations.computeIfAbsent(key, unused -> new Reservation(slot.get(), clock.millis()));
  }

  /** Releases the jobs whose turn has come. Must be called whenever a host may have come free. */
  public void advance() {
    long now = clock.millis();
    if (!reservations.isEmpty()) {
      cancelLateReservations(now);
    }
    if (waiting > 0 && now - countedMillis >= Timing.TICK_MILLIS / 2) {
      countedMillis = now;
      groups.values().forEach(group -> group.places = placement.places(group.constraints));
    }
    for (Entry next; waiting > 0 && (next = next()) != null; ) {
      release(next);
    }
  }

  /** While make is still starting jobs, the awaited one may be among them. */
  private void cancelLateReservations(long now) {
    for (Iterator<Reservation> all = reservations.values().iterator(); all.hasNext(); ) {
      Reservation reservation = all.next();
      if (now - Math.max(reservation.madeMillis, lastArrivalMillis) >= Timing.RESERVATION_MILLIS
          || now - reservation.madeMillis >= Timing.MAX_RESERVATION_MILLIS) {
        reservation.cancel.run();
        all.remove();
      }
    }
  }

  /**
   * Returns the best job that may go now. Past the count of places, that is a job for which a host
   * has room all the same, or one that no host can take, for placement to refuse.
   */
  private @Nullable Entry next() {
    boolean hasPlace = entries.size() - waiting + reservations.size() < places();
    Entry best = null;
    for (Group group : groups.values()) {
      if (!group.waiting.isEmpty()
          && (best == null || BY_RANK.compare(group.waiting.first(), best) < 0)
          && (hasPlace || group.places == 0 || placement.hasRoom(group.constraints))) {
        best = group.waiting.first();
      }
    }
    return best;
  }

  private int places() {
    int places = 0;
    for (Group group : groups.values()) {
      places = Math.max(places, group.places);
    }
    return places;
  }

  private void release(Entry entry) {
    entry.group.waiting.remove(entry);
    entry.group.released++;
    countWaiting(entry.step, -1);
    placement.submit(entry.request);
  }

  private void countWaiting(Step step, int sign) {
    waiting += sign;
    waitingMillis += (long) sign * step.profile.map(JobProfile::runMillis).orElse(0);
  }
}
