package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Roster;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.resource.Needs;
import org.jspecify.annotations.Nullable;

/**
 * Keeps enough tickets out for a lane, and no more.
 *
 * <p>While some host looks free, each job gets one ticket, at the best. When all look full, the
 * rest stand in the queues of several hosts, so that a slot is granted the moment it comes free.
 */
final class Tickets {
  /** A lane stands at no fewer hosts than this, if there are as many; more jobs stand at more. */
  private static final int FEWEST_HOSTS = 16;

  /** Enough to refill a large host for one round trip. */
  private static final int MOST_AT_ONE_HOST = 32;

  /** A job holds out for faster hosts if there are so many, that are so much faster. */
  private static final int MANY_HOSTS = 8;

  private static final double MUCH_FASTER = 1.5;

  private final Roster roster;
  private final Sharing sharing;
  private final Clock clock;
  private final Random random;
  private final Network network;
  private final Map<Long, Lane.Stub> out = new LinkedHashMap<>();
  private long issued;

  Tickets(Roster roster, Sharing sharing, Clock clock, Random random, Network network) {
    this.roster = roster;
    this.sharing = sharing;
    this.clock = clock;
    this.random = random;
    this.network = network;
  }

  void plan(Lane lane, Set<String> passedOver) {
    lane.passedOver = passedOver;
    long now = clock.millis();
    for (Peer best; lane.uncovered() > 0 && (best = bestFree(lane, now, true)) != null; ) {
      List<Peer> faster = worthWaitingFor(lane, best, now);
      if (!faster.isEmpty()) {
        stand(lane, faster, now);
        return;
      }
      best.chosenFor(issued + 1);
      issue(lane, best, true);
    }
    if (lane.uncovered() > 0) {
      Peer unlinked = bestFree(lane, now, false);
      if (unlinked != null
          && roster.peers().stream()
                  .filter(peer -> peer.isDialling() && !peer.hasPermanentLink())
                  .count()
              < lane.uncovered()) {
        roster.want(unlinked);
      }
      stand(lane, roster.linked(), now);
      if (lane.hostsStoodAt() == 0) {
        wantAny(lane, now);
      }
    }
  }

  void trim(Lane lane) {
    for (Lane.Stub stub : lane.surplus()) {
      withdraw(stub);
    }
  }

  /** Takes up a host's offer to evict, unless enough others have been. */
  void insist(Lane.Stub stub) {
    if (clock.millis() < stub.insistedUntilMillis || stub.lane.needsEviction(clock.millis())) {
      stub.insistedUntilMillis = clock.millis() + Timing.INSIST_MILLIS;
      network.send(stub.peer.name(), new ToExecutor.Insist(stub.id));
    }
  }

  void withdraw(Lane.Stub stub) {
    forget(stub);
    network.send(stub.peer.name(), new ToExecutor.Withdraw(stub.id));
  }

  /** A host where the lane already stands in the queue is full, whatever its record says. */
  private @Nullable Peer bestFree(Lane lane, long now, boolean linked) {
    Peer best = null;
    for (Peer peer : linked ? roster.linked() : roster.peers()) {
      if ((linked || (!peer.isDialling() && peer.link() == null))
          && peer.looksFree(lane.needs())
          && (best == null || peer.beats(best))
          && lane.standingAt(peer) == 0
          && canTake(peer, lane, now)) {
        best = peer;
      }
    }
    return best;
  }

  /**
   * Among many hosts that are much faster than the best free one, a slot soon comes free, and a new
   * job does better to wait a moment for that.
   */
  private List<Peer> worthWaitingFor(Lane lane, Peer free, long now) {
    if (roster.linked().size() <= MANY_HOSTS
        || lane.needs().slots() == 0
        || now - lane.submittedMillisOfNext(free) >= Timing.HOLD_OUT_MILLIS) {
      return List.of();
    }
    double pace = MUCH_FASTER * free.pace();
    List<Peer> faster =
        roster.linked().stream()
            .filter(peer -> peer.pace() >= pace && canTake(peer, lane, now))
            .toList();
    return faster.size() >= MANY_HOSTS ? faster : List.of();
  }

  private void stand(Lane lane, List<Peer> peers, long now) {
    int first = random.nextInt(Math.max(1, peers.size()));
    for (int i = 0; i < peers.size(); i++) {
      Peer peer = peers.get((first + i) % peers.size());
      if ((lane.standingAt(peer) > 0
              || lane.hostsStoodAt() < Math.max(FEWEST_HOSTS, lane.uncovered()))
          && canTake(peer, lane, now)) {
        int wanted =
            Math.min(Math.min(lane.uncovered(), MOST_AT_ONE_HOST), peer.capacity(lane.needs()));
        while (lane.standingAt(peer) < wanted) {
          issue(lane, peer, false);
        }
      }
    }
  }

  /** All hosts that could take these jobs are full, and we have a link to none of them. */
  private void wantAny(Lane lane, long now) {
    roster.peers().stream()
        .filter(peer -> !peer.linked() && canTake(peer, lane, now))
        .limit(FEWEST_HOSTS)
        .forEach(roster::want);
  }

  /** A host that we have no link to cannot be asked about directories yet, and is worth one. */
  private boolean canTake(Peer peer, Lane lane, long now) {
    Needs needs = lane.needs();
    return peer.isCandidate(needs, now)
        && !peer.isAvoided(now)
        && !lane.passedOver.contains(peer.name())
        && (peer.linked()
            ? sharing.checks(peer, needs) != null
            : sharing.unseen(peer, needs) == null);
  }

  private void issue(Lane lane, Peer peer, boolean hopeful) {
    long now = clock.millis();
    long age = now - lane.submittedMillisOfNext(peer);
    Lane.Stub stub = new Lane.Stub(++issued, lane, peer, now);
    out.put(stub.id, stub);
    lane.add(stub, hopeful);
    requireNonNull(peer.link()).markUsed(now);
    network.send(peer.name(), new ToExecutor.Ticket(stub.id, lane.needs(), age));
  }

  /** Returns null for a ticket that we have withdrawn, whose answer crossed that on the way. */
  Lane.@Nullable Stub find(Peer peer, long id) {
    Lane.Stub stub = out.get(id);
    return stub != null && stub.peer == peer ? stub : null;
  }

  void forget(Lane.Stub stub) {
    out.remove(stub.id);
    stub.lane.remove(stub);
  }

  void forgetAllAt(Peer peer) {
    out.values().stream().filter(stub -> stub.peer == peer).toList().forEach(this::forget);
  }

  /** Stops counting on hosts that are slow to answer, so that their jobs ask elsewhere too. */
  void tick() {
    long now = clock.millis();
    for (Lane.Stub stub : out.values()) {
      Link link = requireNonNull(stub.peer.link());
      link.markUsed(now);
      if (stub.hopeful() && now - stub.sentMillis >= Timing.OVERDUE_MILLIS) {
        link.markOverdue(stub.sentMillis);
        stub.lane.stand(stub);
      }
    }
  }
}
