package org.jobd.daemon.core.placement;

import java.util.List;
import java.util.function.ToIntFunction;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.RankRules;

/** Chooses the hosts for a job's ranks. */
public final class RankLayout {
  private RankLayout() {}

  /** Returns how many ranks a host could hold, if it had nothing else to do. */
  public static int maxRanks(Peer peer, Constraints constraints) {
    return peer.record() == null || peer.capacity(constraints) == 0
        ? 0
        : Math.min(
            peer.record().capacity(constraints.type()) / constraints.slots(),
            ranksIn(peer.record().load().memoryTotalBytes(), constraints));
  }

  /** Returns how many ranks a host has room for now. */
  public static int freeRanks(Peer peer, Constraints constraints) {
    return peer.record() != null && peer.looksFree(constraints)
        ? Math.min(
            peer.record().freeCapacity(constraints.type()) / constraints.slots(),
            ranksIn(peer.record().load().memoryFreeBytes(), constraints))
        : 0;
  }

  private static int ranksIn(long memoryBytes, Constraints constraints) {
    RankRules rules = constraints.resources().rankRules();
    return (int) Math.min(rules.perHost(), memoryBytes / Math.max(1, rules.memoryPerRankBytes()));
  }

  /** Returns the result of {@link RankRules#fill} for these hosts. */
  public static List<HostShare> fill(
      List<Peer> hosts, Constraints constraints, ToIntFunction<Peer> ranksThatFit) {
    return constraints
        .resources()
        .rankRules()
        .fill(
            hosts.stream()
                .map(peer -> new HostShare(peer.name(), ranksThatFit.applyAsInt(peer)))
                .toList(),
            constraints.resources().ranks());
  }
}
