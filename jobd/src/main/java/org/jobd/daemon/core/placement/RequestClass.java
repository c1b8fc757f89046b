package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.jsh.resource.Constraints;

/**
 * Waiting jobs with equal needs, and the tickets that are out for them.
 *
 * <p>A ticket belongs to the lane and not to a job: whichever is granted first goes to the oldest
 * job. So no grant is wasted while a job waits, and the work of placing does not grow with the
 * length of the queue.
 */
final class RequestClass {

  /** A ticket of ours that some host holds. */
  static final class Stub {
    final long id;
    final RequestClass requestClass;
    final Peer peer;
    final long sentMillis;

    /** The slots that it asks of that host. */
    private final int slots;

    /** Until when the host is taken to be evicting jobs for it. */
    long insistedUntilMillis = Long.MIN_VALUE;

    /** The host looked free, and has not said otherwise. */
    private boolean hopeful;

    Stub(long id, RequestClass requestClass, Peer peer, long sentMillis) {
      this.id = id;
      this.requestClass = requestClass;
      this.peer = peer;
      this.sentMillis = sentMillis;
      this.slots = requireNonNull(peer.record()).slotsFor(requestClass.constraints);
    }

    boolean hopeful() {
      return hopeful;
    }
  }

  private final Constraints constraints;
  final TreeSet<PlacementRequest> waiting =
      new TreeSet<>(
          Comparator.<PlacementRequest>comparingLong(request -> request.submittedMillis)
              .thenComparingLong(request -> request.order));

  /** When a host that could take these jobs was last heard to be up. */
  long hopeMillis = Long.MIN_VALUE;

  /** Hosts that are to get no new ticket for now. */
  Set<String> passedOver = Set.of();

  private final Set<Stub> hopeful = new LinkedHashSet<>();
  private final Map<Peer, ArrayDeque<Stub>> standing = new LinkedHashMap<>();

  RequestClass(Constraints constraints) {
    this.constraints = constraints;
  }

  Constraints constraints() {
    return constraints;
  }

  /** Returns how many jobs have no ticket that is expected to be granted at once. */
  int uncovered() {
    return Math.max(0, waiting.size() - hopeful.size());
  }

  /** Returns whether some job has no host that is expected to have, or to make, room for it. */
  boolean needsEviction(long nowMillis) {
    return standing.values().stream()
            .flatMap(ArrayDeque::stream)
            .filter(stub -> nowMillis < stub.insistedUntilMillis)
            .count()
        < uncovered();
  }

  /** Returns how many tickets stand in a host's queue. */
  int standingAt(Peer peer) {
    ArrayDeque<Stub> stubs = standing.get(peer);
    return stubs == null ? 0 : stubs.size();
  }

  boolean hasNoTickets() {
    return hopeful.isEmpty() && standing.isEmpty();
  }

  int hostsStoodAt() {
    return standing.size();
  }

  /** Returns when the job was submitted that a new ticket at this host would be for. */
  long submittedMillisOfNext(Peer peer) {
    Iterator<PlacementRequest> jobs = waiting.iterator();
    PlacementRequest request = jobs.next();
    for (int ahead = hopeful.size() + standingAt(peer); ahead > 0 && jobs.hasNext(); ahead--) {
      request = jobs.next();
    }
    return request.submittedMillis;
  }

  void add(Stub stub, boolean expectGrant) {
    stub.hopeful = expectGrant;
    if (expectGrant) {
      hopeful.add(stub);
      stub.peer.countUnanswered(constraints().type(), stub.slots);
    } else {
      standing.computeIfAbsent(stub.peer, peer -> new ArrayDeque<>()).add(stub);
    }
  }

  void remove(Stub stub) {
    if (hopeful.remove(stub)) {
      stub.peer.countUnanswered(constraints().type(), -stub.slots);
      return;
    }
    ArrayDeque<Stub> stubs = requireNonNull(standing.get(stub.peer));
    stubs.remove(stub);
    if (stubs.isEmpty()) {
      standing.remove(stub.peer);
    }
  }

  /** The ticket will not be granted at once after all. */
  void stand(Stub stub) {
    if (stub.hopeful) {
      remove(stub);
      add(stub, false);
    }
  }

  /** Returns the tickets that no job could use: all if none waits, else each host's newest. */
  List<Stub> surplus() {
    List<Stub> surplus = new ArrayList<>(waiting.isEmpty() ? hopeful : List.of());
    for (ArrayDeque<Stub> stubs : standing.values()) {
      Iterator<Stub> newestFirst = stubs.descendingIterator();
      for (int extra = stubs.size() - uncovered(); extra > 0; extra--) {
        surplus.add(newestFirst.next());
      }
    }
    return surplus;
  }
}
