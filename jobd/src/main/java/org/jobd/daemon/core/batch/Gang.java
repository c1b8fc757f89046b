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
import org.jspecify.annotations.Nullable;

/**
 * Gathers the slots of a task over several hosts.
 *
 * <p>It asks one host after another, in the order of their names, and keeps each grant alive until
 * it has them all. Whoever holds what it waits for is waiting, if at all, at a later host; so no
 * two can wait for each other. If it loses a host it gives up all, and begins again.
 */
final class Gang {
  /** A grant, and the link that it is good on. */
  record Held(Grant grant, Peer peer, Link link) {
    boolean isGood() {
      return peer.link() == link;
    }
  }

  /** What a gang works with. */
  record Means(
      Membership membership,
      Placement placement,
      Feasibility feasibility,
      Network network,
      Clock clock) {}

  private final Means means;
  private final Constraints constraints;
  private final Function<Constraints, PlacementRequest> jobs;
  private final List<Held> held = new ArrayList<>();
  private List<HostShare> shares = List.of();
  private @Nullable PlacementRequest asking;
  private long plannedMillis;

  /**
   * The function makes a job that asks for one share, and tells {@link #granted} or {@link
   * #giveUp}.
   */
  Gang(Means means, Constraints constraints, Function<Constraints, PlacementRequest> jobs) {
    this.means = means;
    this.constraints = constraints;
    this.jobs = jobs;
  }

  List<HostShare> shares() {
    return shares;
  }

  List<Held> held() {
    return List.copyOf(held);
  }

  /** Asks for the next share, if that is due. Returns whether it has them all. */
  boolean advance() {
    if (held.stream().anyMatch(share -> !share.isGood())) {
      giveUp();
    }
    if (shares.isEmpty()) {
      shares = freeShares();
      shares =
          !shares.isEmpty()
              ? shares
              : RankLayout.over(
                  candidates(),
                  constraints.resources().ranks(),
                  peer -> RankLayout.capacity(peer, constraints));
      plannedMillis = means.clock.millis();
    }
    if (asking == null && held.size() < shares.size()) {
      asking = jobs.apply(constraints.of(shares.get(held.size()), held.isEmpty()));
      means.placement.submit(asking);
    }
    return !shares.isEmpty() && held.size() == shares.size();
  }

  /** As few hosts as can be, of those that have room now. */
  private List<HostShare> freeShares() {
    return RankLayout.over(candidates(), constraints.resources().ranks(), this::room);
  }

  private List<Peer> candidates() {
    List<Peer> all = means.feasibility.candidates(constraints).toList();
    List<Peer> untried =
        all.stream().filter(peer -> !constraints.avoided().contains(peer.name())).toList();
    boolean enough =
        untried.stream().mapToLong(peer -> RankLayout.capacity(peer, constraints)).sum()
            >= constraints.resources().ranks();
    return (enough ? untried : all)
        .stream()
            .sorted(
                Comparator.<Peer>comparingInt(peer -> -room(peer))
                    .thenComparingInt(peer -> -RankLayout.capacity(peer, constraints)))
            .toList();
  }

  private int room(Peer peer) {
    return RankLayout.room(peer, constraints)
        + shares.stream()
            .limit(held.size())
            .filter(share -> share.host().equals(peer.name()))
            .mapToInt(HostShare::ranks)
            .sum();
  }

  void granted(Grant grant) {
    Peer peer = requireNonNull(means.membership.find(grant.host()));
    held.add(new Held(grant, peer, requireNonNull(peer.link())));
    asking = null;
  }

  boolean holds(Peer peer, long ticket) {
    return held.stream().anyMatch(share -> share.peer == peer && share.grant.ticket() == ticket);
  }

  /**
   * Keeps its grants, unless a host of its plan has dropped out or other hosts have room for it
   * now.
   */
  void tick() {
    Map<String, Peer> able = new HashMap<>();
    means.feasibility.candidates(constraints).forEach(peer -> able.put(peer.name(), peer));
    boolean possible =
        shares.stream()
            .allMatch(
                share ->
                    able.containsKey(share.host())
                        && RankLayout.capacity(able.get(share.host()), constraints)
                            >= share.ranks());
    boolean stale = means.clock.millis() - plannedMillis >= Timing.REPLAN_MILLIS;
    List<HostShare> better = stale ? freeShares() : List.of();
    if (!possible || (!better.isEmpty() && !better.equals(shares))) {
      giveUp();
      shares = better;
      plannedMillis = means.clock.millis();
    }
    tell(ToExecutor.Keep::new);
  }

  void giveUp() {
    PlacementRequest request = asking;
    asking = null;
    if (request != null) {
      means.placement.remove(request);
    }
    tell(ToExecutor.Withdraw::new);
    held.clear();
    shares = List.of();
  }

  private void tell(LongFunction<ToExecutor> message) {
    for (Held share : held) {
      if (share.isGood()) {
        share.link.markUsed(means.clock.millis());
        means.network.send(share.peer.name(), message.apply(share.grant.ticket()));
      }
    }
  }

  String whyWaiting() {
    String all =
        "waiting for " + constraints.resources().ranks() * constraints.slots() + " slots at once";
    if (held.size() >= shares.size()) {
      return all + ": " + means.feasibility.verdicts(constraints);
    }
    HostShare next = shares.get(held.size());
    return all
        + ", and now on "
        + next.host()
        + " "
        + means.feasibility.whatIsAwaited(constraints.of(next, false));
  }
}
