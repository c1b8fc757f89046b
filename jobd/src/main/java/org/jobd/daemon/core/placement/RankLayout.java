package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;

/** Chooses the hosts for a job's ranks. */
public final class RankLayout {
  private RankLayout() {}

  /** Returns how many ranks a host could hold, if it had nothing else to do. */
  public static int maxRanks(Peer peer, Constraints constraints) {
    return peer.record() == null || peer.capacity(constraints) == 0
        ? 0
        : peer.record().capacity(constraints.type()) / constraints.slots();
  }

  /** Returns how many ranks a host has room for now. */
  public static int freeRanks(Peer peer, Constraints constraints) {
    return peer.record() != null && peer.looksFree(constraints)
        ? peer.record().freeCapacity(constraints.type()) / constraints.slots()
        : 0;
  }

  /**
   * Fills the hosts in their order, and returns the shares in the order of their names; or none, if
   * the ranks do not fit.
   */
  public static List<HostShare> fill(
      List<Peer> hosts, int ranks, ToIntFunction<Peer> ranksThatFit) {
    List<HostShare> shares = new ArrayList<>();
    int left = ranks;
    for (Peer peer : hosts) {
      int count = Math.min(left, ranksThatFit.applyAsInt(peer));
      if (count > 0) {
        shares.add(new HostShare(peer.name(), count));
        left -= count;
      }
    }
    shares.sort(Comparator.comparing(HostShare::host));
    return left > 0 ? List.of() : shares;
  }
}
