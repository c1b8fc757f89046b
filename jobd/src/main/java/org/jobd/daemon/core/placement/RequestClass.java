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
 * The waiting requests that have equal constraints, and the tickets that have been sent for them.
 *
 * <p>A ticket belongs to the class and not to a request: whichever ticket is granted first goes to
 * the oldest request. So no grant is wasted while a request waits, and the cost of placement does
 * not grow with the length of the queue.
 */
final class RequestClass {

  /** A ticket of ours that some host holds. */
  static final class SentTicket {
    final long id;
    final RequestClass requestClass;
    final Peer peer;
    final long sentMillis;

    /** The slots that the ticket asks of its host. */
    private final int slots;

    /** Until when the host is assumed to be evicting jobs for this ticket. */
    long evictingUntilMillis = Long.MIN_VALUE;

    /** Whether the host looked free, and has not said otherwise. */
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

  /** Returns how many of the class's tickets are queued at a host. */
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

  /** Returns the submission time of the request that a new ticket at this host would serve. */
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

  /**
   * Returns the tickets that no request could use: all of them if no request waits, or else each
   * host's newest.
   */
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
