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
  static final class SentTicket {
    final long id;
    final RequestClass requestClass;
    final Peer peer;
    final long sentMillis;

    /** The slots that it asks of that host. */
    private final int slots;

    /** Until when the host is taken to be evicting jobs for it. */
    long evictingUntilMillis = Long.MIN_VALUE;

    /** The host looked free, and has not said otherwise. */
    private boolean expectsGrant;

    SentTicket(long id, RequestClass requestClass, Peer peer, long sentMillis) {
      this.id = id;
      this.requestClass = requestClass;
      this.peer = peer;
      this.sentMillis = sentMillis;
      this.slots = requireNonNull(peer.record()).slotsFor(requestClass.constraints);
    }

    boolean expectsGrant() {
      return expectsGrant;
    }
  }

  private final Constraints constraints;
  final TreeSet<PlacementRequest> waiting =
      new TreeSet<>(
          Comparator.<PlacementRequest>comparingLong(request -> request.submittedMillis)
              .thenComparingLong(request -> request.order));

  /** When a host that could take these jobs was last heard to be up. */
  long candidateHeardMillis = Long.MIN_VALUE;

  /** Hosts that are to get no new ticket for now. */
  Set<String> skippedHosts = Set.of();

  private final Set<SentTicket> expectingGrant = new LinkedHashSet<>();
  private final Map<Peer, ArrayDeque<SentTicket>> queuedByHost = new LinkedHashMap<>();

  RequestClass(Constraints constraints) {
    this.constraints = constraints;
  }

  Constraints constraints() {
    return constraints;
  }

  /** Returns how many jobs have no ticket that is expected to be granted at once. */
  int unservedRequests() {
    return Math.max(0, waiting.size() - expectingGrant.size());
  }

  /** Returns whether some job has no host that is expected to have, or to make, room for it. */
  boolean needsEviction(long nowMillis) {
    return queuedByHost.values().stream()
            .flatMap(ArrayDeque::stream)
            .filter(ticket -> nowMillis < ticket.evictingUntilMillis)
            .count()
        < unservedRequests();
  }

  /** Returns how many tickets stand in a host's queue. */
  int queuedAt(Peer peer) {
    ArrayDeque<SentTicket> tickets = queuedByHost.get(peer);
    return tickets == null ? 0 : tickets.size();
  }

  boolean hasNoTickets() {
    return expectingGrant.isEmpty() && queuedByHost.isEmpty();
  }

  int hostsQueuedAt() {
    return queuedByHost.size();
  }

  /** Returns when the job was submitted that a new ticket at this host would be for. */
  long submittedMillisOfNext(Peer peer) {
    Iterator<PlacementRequest> requests = waiting.iterator();
    PlacementRequest request = requests.next();
    for (int ahead = expectingGrant.size() + queuedAt(peer);
        ahead > 0 && requests.hasNext();
        ahead--) {
      request = requests.next();
    }
    return request.submittedMillis;
  }

  void add(SentTicket ticket, boolean expectGrant) {
    ticket.expectsGrant = expectGrant;
    if (expectGrant) {
      expectingGrant.add(ticket);
      ticket.peer.countPendingSlots(constraints().type(), ticket.slots);
    } else {
      queuedByHost.computeIfAbsent(ticket.peer, peer -> new ArrayDeque<>()).add(ticket);
    }
  }

  void remove(SentTicket ticket) {
    if (expectingGrant.remove(ticket)) {
      ticket.peer.countPendingSlots(constraints().type(), -ticket.slots);
      return;
    }
    ArrayDeque<SentTicket> tickets = requireNonNull(queuedByHost.get(ticket.peer));
    tickets.remove(ticket);
    if (tickets.isEmpty()) {
      queuedByHost.remove(ticket.peer);
    }
  }

  /** The ticket will not be granted at once after all. */
  void markQueued(SentTicket ticket) {
    if (ticket.expectsGrant) {
      remove(ticket);
      add(ticket, false);
    }
  }

  /** Returns the tickets that no job could use: all if none waits, else each host's newest. */
  List<SentTicket> surplus() {
    List<SentTicket> surplus = new ArrayList<>(waiting.isEmpty() ? expectingGrant : List.of());
    for (ArrayDeque<SentTicket> tickets : queuedByHost.values()) {
      Iterator<SentTicket> newestFirst = tickets.descendingIterator();
      for (int extra = tickets.size() - unservedRequests(); extra > 0; extra--) {
        surplus.add(newestFirst.next());
      }
    }
    return surplus;
  }
}
