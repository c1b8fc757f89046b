package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/**
 * Sends and withdraws tickets, so that each {@link RequestClass} has just enough outstanding.
 *
 * <p>While some host looks free, each request gets one ticket, at the best such host. When all
 * hosts look full, tickets queue at several hosts, so that a slot is granted the moment it comes
 * free.
 */
final class TicketIssuer {
  /** A class queues at this many hosts if there are so many, and at more if more requests wait. */
  private static final int MIN_HOSTS_QUEUED_AT = 16;

  /** Enough to refill a large host for one round trip. */
  private static final int MAX_TICKETS_AT_ONE_HOST = 32;

  /**
   * A job waits briefly for a faster host if this many hosts are {@link #MIN_SPEEDUP} times as fast
   * as the best free host.
   */
  private static final int MIN_FASTER_HOSTS = 12;

  private static final double MIN_SPEEDUP = 1.5;

  private final Membership membership;
  private final SharedDirectories sharedDirectories;
  private final EarlyStarts earlyStarts;
  private final Clock clock;
  private final Random random;
  private final Network network;
  private final Map<Long, RequestClass.SentTicket> outstanding = new LinkedHashMap<>();
  private long lastTicketId;

  TicketIssuer(
      Membership membership,
      SharedDirectories sharedDirectories,
      EarlyStarts earlyStarts,
      Clock clock,
      Random random,
      Network network) {
    this.membership = membership;
    this.sharedDirectories = sharedDirectories;
    this.earlyStarts = earlyStarts;
    this.clock = clock;
    this.random = random;
    this.network = network;
  }

  void plan(RequestClass requestClass, Set<String> skippedHosts) {
    requestClass.skippedHosts = skippedHosts;
    long now = clock.millis();
    for (Peer best;
        requestClass.unservedRequests() > 0
            && (best = bestFree(requestClass, now, true)) != null; ) {
      List<Peer> faster = fasterHostsToWaitFor(requestClass, best, now);
      if (!faster.isEmpty()) {
        queueAt(requestClass, faster, now);
        return;
      }
      best.chosenFor(lastTicketId + 1);
      if (!earlyStarts.tryStart(requestClass, best, ++lastTicketId, true)) {
        issue(requestClass, best, true);
      }
    }
    if (requestClass.unservedRequests() > 0) {
      Peer unlinked = bestFree(requestClass, now, false);
      if (unlinked != null
          && membership.peers().stream()
                  .filter(peer -> peer.isDialling() && !peer.hasPermanentLink())
                  .count()
              < requestClass.unservedRequests()) {
        membership.openLink(unlinked);
      }
      queueAt(requestClass, membership.linkedPeers(), now);
      if (requestClass.hostsQueuedAt() == 0 && requestClass.unservedRequests() > 0) {
        openLinksToCandidates(requestClass, now);
      }
    }
  }

  /** Returns whether one more request of a class would be expected to get a grant at once. */
  boolean hasRoom(RequestClass requestClass, Set<String> skippedHosts) {
    requestClass.skippedHosts = skippedHosts;
    return requestClass.unservedRequests() == 0
        && bestFree(requestClass, clock.millis(), true) != null;
  }

  void withdrawSurplus(RequestClass requestClass) {
    for (RequestClass.SentTicket ticket : requestClass.surplus()) {
      withdraw(ticket);
    }
  }

  /** Accepts a host's offer to evict, unless enough hosts are already evicting for the class. */
  void acceptEviction(RequestClass.SentTicket ticket) {
    if (clock.millis() < ticket.evictingUntilMillis
        || ticket.requestClass.needsEviction(clock.millis())) {
      ticket.evictingUntilMillis = clock.millis() + Timing.AWAIT_EVICTION_MILLIS;
      network.send(ticket.peer.name(), new ToExecutor.AcceptEviction(ticket.id));
    }
  }

  void withdraw(RequestClass.SentTicket ticket) {
    forget(ticket);
    network.send(ticket.peer.name(), new ToExecutor.Withdraw(ticket.id));
  }

  /**
   * Returns the best host that looks free, among either the linked or the unlinked hosts. A host
   * where the class already has queued tickets is full, whatever its record says.
   */
  private @Nullable Peer bestFree(RequestClass requestClass, long now, boolean linked) {
    Peer best = null;
    for (Peer peer : linked ? membership.linkedPeers() : membership.peers()) {
      if ((linked || (!peer.isDialling() && peer.link() == null))
          && peer.looksFree(requestClass.constraints())
          && (best == null || peer.isBetterThan(best))
          && requestClass.queuedAt(peer) == 0
          && canTake(peer, requestClass, now)) {
        best = peer;
      }
    }
    return best;
  }

  /**
   * Returns the hosts that are much faster than the best free host, if there are many and the job
   * is new. One of them will soon have a free slot, so the job does better to wait a moment.
   */
  private List<Peer> fasterHostsToWaitFor(RequestClass requestClass, Peer free, long now) {
    long waitMillis =
        membership.isLarge()
            ? Timing.WAIT_FOR_FAST_HOST_IN_LARGE_CLUSTER_MILLIS
            : Timing.WAIT_FOR_FAST_HOST_MILLIS;
    if (membership.linkedPeers().size() <= MIN_FASTER_HOSTS
        || requestClass.constraints().slots() == 0
        || now - requestClass.submittedMillisOfNext(free) >= waitMillis) {
      return List.of();
    }
    double minSpeed = MIN_SPEEDUP * free.expectedSpeed();
    List<Peer> faster =
        membership.linkedPeers().stream()
            .filter(peer -> peer.expectedSpeed() >= minSpeed && canTake(peer, requestClass, now))
            .toList();
    return faster.size() >= MIN_FASTER_HOSTS ? faster : List.of();
  }

  private void queueAt(RequestClass requestClass, List<Peer> peers, long now) {
    int first = random.nextInt(Math.max(1, peers.size()));
    for (int i = 0; i < peers.size(); i++) {
      Peer peer = peers.get((first + i) % peers.size());
      if ((requestClass.queuedAt(peer) > 0
              || requestClass.hostsQueuedAt()
                  < Math.max(MIN_HOSTS_QUEUED_AT, requestClass.unservedRequests()))
          && canTake(peer, requestClass, now)) {
        fillQueue(requestClass, peer);
      }
    }
  }

  /**
   * Behind a slow link the commands themselves wait at the host, so that its slots do not stand
   * idle for a round trip between jobs.
   */
  private void fillQueue(RequestClass requestClass, Peer peer) {
    Constraints constraints = requestClass.constraints();
    int most = Math.min(MAX_TICKETS_AT_ONE_HOST, peer.capacity(constraints));
    if (requireNonNull(peer.link()).isSlowForItsJobs()) {
      int held = earlyStarts.heldAt(peer, constraints);
      while (held < most
          && requestClass.unservedRequests() > 0
          && earlyStarts.tryStart(requestClass, peer, ++lastTicketId, false)) {
        held++;
      }
      most = held > 0 ? 0 : most;
    }
    while (requestClass.queuedAt(peer) < Math.min(requestClass.unservedRequests(), most)) {
      issue(requestClass, peer, false);
    }
  }

  /** Called when all hosts that could take these jobs are full, and none of them is linked. */
  private void openLinksToCandidates(RequestClass requestClass, long now) {
    membership.peers().stream()
        .filter(peer -> !peer.isLinked() && canTake(peer, requestClass, now))
        .limit(MIN_HOSTS_QUEUED_AT)
        .forEach(membership::openLink);
  }

  /** An unlinked host cannot be probed yet, so it counts unless known not to see a directory. */
  private boolean canTake(Peer peer, RequestClass requestClass, long now) {
    Constraints constraints = requestClass.constraints();
    return peer.isCandidate(constraints, now)
        && !peer.isAvoided(now)
        && !requestClass.skippedHosts.contains(peer.name())
        && (peer.isLinked()
            ? sharedDirectories.checks(peer, constraints) != null
            : sharedDirectories.firstInvisible(peer, constraints) == null);
  }

  private void issue(RequestClass requestClass, Peer peer, boolean expectsGrant) {
    long now = clock.millis();
    long ageMillis = now - requestClass.submittedMillisOfNext(peer);
    RequestClass.SentTicket ticket =
        new RequestClass.SentTicket(++lastTicketId, requestClass, peer, now);
    outstanding.put(ticket.id, ticket);
    requestClass.add(ticket, expectsGrant);
    requireNonNull(peer.link()).markUsed(now);
    network.send(
        peer.name(),
        new ToExecutor.Ticket(ticket.id, requestClass.constraints(), ageMillis, Optional.empty()));
  }

  /** Returns null for a ticket that we withdrew while its answer was on the way. */
  RequestClass.@Nullable SentTicket find(Peer peer, long id) {
    RequestClass.SentTicket ticket = outstanding.get(id);
    return ticket != null && ticket.peer == peer ? ticket : null;
  }

  void forget(RequestClass.SentTicket ticket) {
    outstanding.remove(ticket.id);
    ticket.requestClass.remove(ticket);
  }

  void forgetAllAt(Peer peer) {
    outstanding.values().stream()
        .filter(ticket -> ticket.peer == peer)
        .toList()
        .forEach(this::forget);
  }

  /** Stops counting on hosts that are slow to answer, so that their jobs ask elsewhere too. */
  void tick() {
    long now = clock.millis();
    for (RequestClass.SentTicket ticket : outstanding.values()) {
      Link link = requireNonNull(ticket.peer.link());
      link.markUsed(now);
      if (ticket.expectsGrant() && now - ticket.sentMillis >= Timing.OVERDUE_MILLIS) {
        link.markOverdue(ticket.sentMillis);
        ticket.requestClass.markQueued(ticket);
      }
    }
  }
}
