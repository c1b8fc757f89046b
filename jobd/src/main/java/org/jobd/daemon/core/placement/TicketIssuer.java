package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
 * Keeps enough tickets out for a lane, and no more.
 *
 * <p>While some host looks free, each job gets one ticket, at the best. When all look full, the
 * rest stand in the queues of several hosts, so that a slot is granted the moment it comes free.
 */
final class TicketIssuer {
  /** A lane stands at no fewer hosts than this, if there are as many; more jobs stand at more. */
  private static final int FEWEST_HOSTS = 16;

  /** Enough to refill a large host for one round trip. */
  private static final int MOST_AT_ONE_HOST = 32;

  /** A job holds out for faster hosts if there are so many, that are so much faster. */
  private static final int MANY_HOSTS = 8;

  private static final double MUCH_FASTER = 1.5;

  private final Membership membership;
  private final SharedDirectories sharedDirectories;
  private final Clock clock;
  private final Random random;
  private final Network network;
  private final Map<Long, RequestClass.Stub> out = new LinkedHashMap<>();
  private long issued;

  TicketIssuer(
      Membership membership,
      SharedDirectories sharedDirectories,
      Clock clock,
      Random random,
      Network network) {
    this.membership = membership;
    this.sharedDirectories = sharedDirectories;
    this.clock = clock;
    this.random = random;
    this.network = network;
  }

  void plan(RequestClass requestClass, Set<String> passedOver) {
    requestClass.passedOver = passedOver;
    long now = clock.millis();
    for (Peer best;
        requestClass.uncovered() > 0 && (best = bestFree(requestClass, now, true)) != null; ) {
      List<Peer> faster = worthWaitingFor(requestClass, best, now);
      if (!faster.isEmpty()) {
        stand(requestClass, faster, now);
        return;
      }
      best.chosenFor(issued + 1);
      issue(requestClass, best, true);
    }
    if (requestClass.uncovered() > 0) {
      Peer unlinked = bestFree(requestClass, now, false);
      if (unlinked != null
          && membership.peers().stream()
                  .filter(peer -> peer.isDialling() && !peer.hasPermanentLink())
                  .count()
              < requestClass.uncovered()) {
        membership.want(unlinked);
      }
      stand(requestClass, membership.linked(), now);
      if (requestClass.hostsStoodAt() == 0) {
        wantAny(requestClass, now);
      }
    }
  }

  void trim(RequestClass requestClass) {
    for (RequestClass.Stub stub : requestClass.surplus()) {
      withdraw(stub);
    }
  }

  /** Takes up a host's offer to evict, unless enough others have been. */
  void insist(RequestClass.Stub stub) {
    if (clock.millis() < stub.insistedUntilMillis
        || stub.requestClass.needsEviction(clock.millis())) {
      stub.insistedUntilMillis = clock.millis() + Timing.INSIST_MILLIS;
      network.send(stub.peer.name(), new ToExecutor.Insist(stub.id));
    }
  }

  void withdraw(RequestClass.Stub stub) {
    forget(stub);
    network.send(stub.peer.name(), new ToExecutor.Withdraw(stub.id));
  }

  /** A host where the lane already stands in the queue is full, whatever its record says. */
  private @Nullable Peer bestFree(RequestClass requestClass, long now, boolean linked) {
    Peer best = null;
    for (Peer peer : linked ? membership.linked() : membership.peers()) {
      if ((linked || (!peer.isDialling() && peer.link() == null))
          && peer.looksFree(requestClass.constraints())
          && (best == null || peer.beats(best))
          && requestClass.standingAt(peer) == 0
          && canTake(peer, requestClass, now)) {
        best = peer;
      }
    }
    return best;
  }

  /**
   * Among many hosts that are much faster than the best free one, a slot soon comes free, and a new
   * job does better to wait a moment for that.
   */
  private List<Peer> worthWaitingFor(RequestClass requestClass, Peer free, long now) {
    if (membership.linked().size() <= MANY_HOSTS
        || requestClass.constraints().slots() == 0
        || now - requestClass.submittedMillisOfNext(free) >= Timing.HOLD_OUT_MILLIS) {
      return List.of();
    }
    double pace = MUCH_FASTER * free.pace();
    List<Peer> faster =
        membership.linked().stream()
            .filter(peer -> peer.pace() >= pace && canTake(peer, requestClass, now))
            .toList();
    return faster.size() >= MANY_HOSTS ? faster : List.of();
  }

  private void stand(RequestClass requestClass, List<Peer> peers, long now) {
    int first = random.nextInt(Math.max(1, peers.size()));
    for (int i = 0; i < peers.size(); i++) {
      Peer peer = peers.get((first + i) % peers.size());
      if ((requestClass.standingAt(peer) > 0
              || requestClass.hostsStoodAt() < Math.max(FEWEST_HOSTS, requestClass.uncovered()))
          && canTake(peer, requestClass, now)) {
        int wanted =
            Math.min(
                Math.min(requestClass.uncovered(), MOST_AT_ONE_HOST),
                peer.capacity(requestClass.constraints()));
        while (requestClass.standingAt(peer) < wanted) {
          issue(requestClass, peer, false);
        }
      }
    }
  }

  /** All hosts that could take these jobs are full, and we have a link to none of them. */
  private void wantAny(RequestClass requestClass, long now) {
    membership.peers().stream()
        .filter(peer -> !peer.linked() && canTake(peer, requestClass, now))
        .limit(FEWEST_HOSTS)
        .forEach(membership::want);
  }

  /** A host that we have no link to cannot be asked about directories yet, and is worth one. */
  private boolean canTake(Peer peer, RequestClass requestClass, long now) {
    Constraints constraints = requestClass.constraints();
    return peer.isCandidate(constraints, now)
        && !peer.isAvoided(now)
        && !requestClass.passedOver.contains(peer.name())
        && (peer.linked()
            ? sharedDirectories.checks(peer, constraints) != null
            : sharedDirectories.unseen(peer, constraints) == null);
  }

  private void issue(RequestClass requestClass, Peer peer, boolean hopeful) {
    long now = clock.millis();
    long age = now - requestClass.submittedMillisOfNext(peer);
    RequestClass.Stub stub = new RequestClass.Stub(++issued, requestClass, peer, now);
    out.put(stub.id, stub);
    requestClass.add(stub, hopeful);
    requireNonNull(peer.link()).markUsed(now);
    network.send(peer.name(), new ToExecutor.Ticket(stub.id, requestClass.constraints(), age));
  }

  /** Returns null for a ticket that we have withdrawn, whose answer crossed that on the way. */
  RequestClass.@Nullable Stub find(Peer peer, long id) {
    RequestClass.Stub stub = out.get(id);
    return stub != null && stub.peer == peer ? stub : null;
  }

  void forget(RequestClass.Stub stub) {
    out.remove(stub.id);
    stub.requestClass.remove(stub);
  }

  void forgetAllAt(Peer peer) {
    out.values().stream().filter(stub -> stub.peer == peer).toList().forEach(this::forget);
  }

  /** Stops counting on hosts that are slow to answer, so that their jobs ask elsewhere too. */
  void tick() {
    long now = clock.millis();
    for (RequestClass.Stub stub : out.values()) {
      Link link = requireNonNull(stub.peer.link());
      link.markUsed(now);
      if (stub.hopeful() && now - stub.sentMillis >= Timing.OVERDUE_MILLIS) {
        link.markOverdue(stub.sentMillis);
        stub.requestClass.stand(stub);
      }
    }
  }
}
