package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.resource.Constraints;

/**
 * Starts a job in one round trip: its command follows its ticket at once, and the host holds the
 * command until it grants the ticket.
 *
 * <p>The price is that a host which falls silent may have run the command, so the job cannot go
 * elsewhere. A job therefore starts early only if that makes no difference: if it may run twice, if
 * it has no other host, or if its build would fail with that host anyway.
 */
final class EarlyStarts {
  /** A command that has been sent, and whose ticket has yet to be granted. */
  private static final class Sent {
    final Grant grant;
    final PlacementRequest request;
    final PlacementRequest.Placed placed;

    /** Whether the host looked free, and has not answered. Such a ticket counts as pending. */
    boolean expectsGrant;

    boolean answered;

    Sent(Grant grant, PlacementRequest request, PlacementRequest.Placed placed) {
      this.grant = grant;
      this.request = request;
      this.placed = placed;
    }
  }

  private record BuildOnHost(Object build, Link link) {}

  /** How many jobs of one build run on one host, and when one last ended there. */
  private static final class Presence {
    int running;
    long endedMillis;
  }

  private final SharedDirectories sharedDirectories;
  private final Clock clock;
  private final Network network;
  private final Consumer<PlacementRequest> onPlaced;
  private final Map<PlacementRequest, Sent> sent = new LinkedHashMap<>();
  private final Map<Long, Sent> byTicket = new HashMap<>();
  private final Map<BuildOnHost, Presence> presences = new HashMap<>();

  /** The presence that each running job of a build is counted in. */
  private final Map<PlacementRequest, Presence> counted = new HashMap<>();

  EarlyStarts(
      SharedDirectories sharedDirectories,
      Clock clock,
      Network network,
      Consumer<PlacementRequest> onPlaced) {
    this.sharedDirectories = sharedDirectories;
    this.clock = clock;
    this.network = network;
    this.onPlaced = onPlaced;
  }

  /** Starts the first request of a class on a host, and returns false if it may not start early. */
  boolean tryStart(RequestClass requestClass, Peer peer, long ticket, boolean expectsGrant) {
    PlacementRequest request = requestClass.waiting.first();
    Link link = requireNonNull(peer.link());
    long now = clock.millis();
    Optional<Lease> lease = link.freshLease(now);
    if (request.startedEarly || request.constraints.detached() || lease.isEmpty()) {
      return false;
    }
    Grant grant = requireNonNull(sharedDirectories.grant(peer, ticket, request.constraints));
    if (!isHarmless(request, peer, request.listener.earlyStartOn(grant))) {
      return false;
    }
    requestClass.waiting.remove(request);
    request.startedEarly = true;
    request.placed = new PlacementRequest.Placed(peer, link, lease.get().millis(), now);
    Sent start = new Sent(grant, request, request.placed);
    sent.put(request, start);
    byTicket.put(ticket, start);
    setExpectsGrant(start, expectsGrant);
    link.markUsed(now);
    network.send(
        peer.name(),
        new ToExecutor.Ticket(ticket, request.constraints, now - request.submittedMillis, lease));
    onPlaced.accept(request);
    request.listener.granted(grant);
    return true;
  }

  private boolean isHarmless(PlacementRequest request, Peer peer, PlacementRequest.EarlyStart how) {
    return switch (how) {
      case IMPOSSIBLE -> false;
      case REPEATABLE -> true;
      case UNREPEATABLE ->
          peer.isOwn()
              || (request.constraints.hosts().size() == 1 && !request.listener.hasFallback())
              || buildDependsOn(request, requireNonNull(peer.link()));
    };
  }

  private boolean buildDependsOn(PlacementRequest request, Link link) {
    return request
        .listener
        .build()
        .map(build -> presences.get(new BuildOnHost(build, link)))
        .filter(this::isCurrent)
        .isPresent();
  }

  private boolean isCurrent(Presence presence) {
    return presence.running > 0
        || clock.millis() - presence.endedMillis <= Timing.BETWEEN_JOBS_MILLIS;
  }

  /** Returns how many commands with these constraints wait at a host. */
  int heldAt(Peer peer, Constraints constraints) {
    int count = 0;
    for (Sent start : sent.values()) {
      boolean alike = start.placed.peer() == peer && start.request.constraints.equals(constraints);
      count += alike && !start.expectsGrant ? 1 : 0;
    }
    return count;
  }

  /** Takes the answer to a ticket, which may not be one of an early start. */
  void answered(Peer peer, ToSubmitter.TicketAnswer answer) {
    Sent start = byTicket.get(answer.ticket());
    if (start == null || start.placed.peer() != peer) {
      return;
    }
    start.answered = true;
    start.placed.link().noteAnswerAfter(clock.millis() - start.placed.sinceMillis());
    switch (answer.verdict()) {
      case GRANTED -> {
        forget(start);
        start.request.placed = start.placed.since(clock.millis());
        granted(start.request, start.grant);
        start.request.listener.startConfirmed();
      }
      case REFUSED -> {
        forget(start);
        peer.avoid(clock.millis(), "refused a job");
      }
      case QUEUED, EVICTABLE -> {
        if (start.expectsGrant) {
          recall(start); // another host may have room
        }
      }
    }
  }

  /** A host has granted the request of an attached job, which may not have started early. */
  void granted(PlacementRequest request, Grant grant) {
    Link link = requireNonNull(request.placed).link();
    request
        .listener
        .build()
        .filter(
            build ->
                request.listener.earlyStartOn(grant) == PlacementRequest.EarlyStart.UNREPEATABLE)
        .map(
            build -> presences.computeIfAbsent(new BuildOnHost(build, link), key -> new Presence()))
        .ifPresent(
            presence -> {
              presence.running++;
              counted.put(request, presence);
            });
  }

  /** A placed request has left its host, whether or not its job ran there. */
  void left(PlacementRequest request) {
    Sent start = sent.get(request);
    if (start != null) {
      recall(start);
    }
    Presence presence = counted.remove(request);
    if (presence != null) {
      presence.running--;
      presence.endedMillis = requireNonNull(request.placed).link().heardMillis();
    }
  }

  void tick() {
    presences.values().removeIf(presence -> !isCurrent(presence));
    for (Sent start : List.copyOf(sent.values())) {
      Link link = start.placed.link();
      long waitedMillis = clock.millis() - start.placed.sinceMillis();
      if (start.answered) {
        if (waitedMillis / Timing.SHORT_JOB_ROUND_TRIPS >= link.roundTripMillis()) {
          recall(start);
        }
      } else if (waitedMillis >= Timing.EARLY_START_TIMEOUT_MILLIS
          && start.request.listener.mayRunTwice()) {
        recall(start);
        start.request.listener.startGivenUp();
      } else if (waitedMillis >= Timing.OVERDUE_MILLIS) {
        link.markOverdue(start.placed.sinceMillis());
      }
    }
  }

  /** The jobs that were sent on a closed link stay placed, since they may have started. */
  void linkClosed(Peer peer) {
    sent.values().stream()
        .filter(start -> start.placed.peer() == peer)
        .toList()
        .forEach(this::forget);
  }

  /** Unless the command has started by then, its host reports that it has not. */
  private void recall(Sent start) {
    forget(start);
    network.send(start.placed.peer().name(), new ToExecutor.Withdraw(start.grant.ticket()));
  }

  private void forget(Sent start) {
    sent.remove(start.request);
    byTicket.remove(start.grant.ticket());
    setExpectsGrant(start, false);
  }

  private static void setExpectsGrant(Sent start, boolean expects) {
    if (start.expectsGrant != expects) {
      start.expectsGrant = expects;
      Constraints constraints = start.request.constraints;
      start
          .placed
          .peer()
          .countPendingSlots(
              constraints.type(), expects ? constraints.slots() : -constraints.slots());
    }
  }
}
