package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.placement.Feasibility;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.placement.RankLayout;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.ResourceRequest;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the grants for a task that spans several hosts.
 *
 * <p>A gang asks one host after another, in the order of their names, and keeps each grant alive
 * until it has them all. Since all gangs ask in the same order, no two can deadlock. A gang that
 * loses a host gives up all its grants, and begins again.
 */
final class Gang {
  /** A grant, which is valid only while the link that it came on stays open. */
  record HeldGrant(Grant grant, Peer peer, Link link) {
    boolean isValid() {
      return peer.link() == link;
    }
  }

  /** The parts of the core that are needed to get hosts for detached tasks. */
  record Scheduling(
      Membership membership,
      Placement placement,
      Feasibility feasibility,
      Network network,
      Clock clock) {}

  private final Scheduling scheduling;
  private final Constraints constraints;
  private final Function<Constraints, PlacementRequest> newRequest;
  private final List<HeldGrant> held = new ArrayList<>();
  private List<HostShare> shares = List.of();
  private @Nullable PlacementRequest pendingRequest;
  private long plannedMillis;

  /**
   * {@code newRequest} makes the request for one host's share, and must arrange for {@link
   * #granted} to be called with its grant.
   */
  Gang(
      Scheduling scheduling,
      Constraints constraints,
      Function<Constraints, PlacementRequest> newRequest) {
    this.scheduling = scheduling;
    this.constraints = constraints;
    this.newRequest = newRequest;
  }

  List<HostShare> shares() {
    return shares;
  }

  List<HeldGrant> held() {
    return List.copyOf(held);
  }

  /** Asks for the next share, if that is due. Returns whether every share has been granted. */
  boolean advance() {
    if (held.stream().anyMatch(share -> !share.isValid())) {
      giveUp();
    }
    if (shares.isEmpty()) {
      shares = freeShares();
      shares =
          !shares.isEmpty()
              ? shares
              : RankLayout.fill(
                  candidates().stream()
                      .sorted(Comparator.comparingInt(this::sizeIfHostsAreFew))
                      .toList(),
                  constraints,
                  peer -> RankLayout.maxRanks(peer, constraints));
      plannedMillis = scheduling.clock.millis();
    }
    if (pendingRequest == null && held.size() < shares.size()) {
      pendingRequest =
          newRequest.apply(constraints.forShare(shares.get(held.size()), held.isEmpty()));
      scheduling.placement.submit(pendingRequest);
    }
    return !shares.isEmpty() && held.size() == shares.size();
  }

  /** A job that may take only so many hosts needs the largest, though they are not the freest. */
  private int sizeIfHostsAreFew(Peer peer) {
    ResourceRequest resources = constraints.resources();
    return resources.rankRules().maxHosts() < resources.ranks()
        ? -RankLayout.maxRanks(peer, constraints)
        : 0;
  }

  /** Returns a layout on as few hosts as possible, among the hosts that have room now. */
  private List<HostShare> freeShares() {
    return RankLayout.fill(candidates(), constraints, this::freeRanks);
  }

  private List<Peer> candidates() {
    List<Peer> all = scheduling.feasibility.candidates(constraints).toList();
    List<Peer> untried =
        all.stream().filter(peer -> !constraints.avoided().contains(peer.name())).toList();
    boolean enough =
        !RankLayout.fill(untried, constraints, peer -> RankLayout.maxRanks(peer, constraints))
            .isEmpty();
    return (enough ? untried : all)
        .stream()
            .sorted(
                Comparator.<Peer>comparingInt(peer -> -freeRanks(peer))
                    .thenComparingInt(peer -> -RankLayout.maxRanks(peer, constraints)))
            .toList();
  }

  private int freeRanks(Peer peer) {
    return RankLayout.freeRanks(peer, constraints)
        + shares.stream()
            .limit(held.size())
            .filter(share -> share.host().equals(peer.name()))
            .mapToInt(HostShare::ranks)
            .sum();
  }

  void granted(Grant grant) {
    Peer peer = requireNonNull(scheduling.membership.find(grant.host()));
    held.add(new HeldGrant(grant, peer, requireNonNull(peer.link())));
    pendingRequest = null;
  }

  boolean holds(Peer peer, long ticket) {
    return held.stream().anyMatch(share -> share.peer == peer && share.grant.ticket() == ticket);
  }

  /** Keeps the grants alive, unless a chosen host has dropped out or other hosts have room now. */
  void tick() {
    Map<String, Peer> candidatesByName = new HashMap<>();
    scheduling
        .feasibility
        .candidates(constraints)
        .forEach(peer -> candidatesByName.put(peer.name(), peer));
    boolean possible =
        shares.stream()
            .allMatch(
                share ->
                    candidatesByName.containsKey(share.host())
                        && RankLayout.maxRanks(candidatesByName.get(share.host()), constraints)
                            >= share.ranks());
    boolean stale = scheduling.clock.millis() - plannedMillis >= Timing.REPLAN_MILLIS;
    List<HostShare> better = stale ? freeShares() : List.of();
    if (!possible || (!better.isEmpty() && !better.equals(shares))) {
      giveUp();
      shares = better;
      plannedMillis = scheduling.clock.millis();
    }
    sendForEachGrant(ToExecutor.KeepGrant::new);
  }

  void giveUp() {
    PlacementRequest request = pendingRequest;
    pendingRequest = null;
    if (request != null) {
      scheduling.placement.remove(request);
    }
    sendForEachGrant(ToExecutor.Withdraw::new);
    held.clear();
    shares = List.of();
  }

  private void sendForEachGrant(LongFunction<ToExecutor> message) {
    for (HeldGrant share : held) {
      if (share.isValid()) {
        share.link.markUsed(scheduling.clock.millis());
        scheduling.network.send(share.peer.name(), message.apply(share.grant.ticket()));
      }
    }
  }

  String whyWaiting() {
    String all =
        "waiting for " + constraints.resources().ranks() * constraints.slots() + " slots at once";
    if (held.size() >= shares.size()) {
      return all + ": " + scheduling.feasibility.describeHosts(constraints);
    }
    HostShare next = shares.get(held.size());
    return all
        + ", and now on "
        + next.host()
        + " "
        + scheduling.feasibility.whatIsAwaited(constraints.forShare(next, false));
  }
}
