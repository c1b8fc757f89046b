package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.resource.Share;

/** Chooses the hosts for a job's ranks. */
public final class Spread {
  private Spread() {}

  /** Returns how many ranks a host could hold, if it had nothing else to do. */
  public static int capacity(Peer peer, Needs needs) {
    return peer.record() == null || peer.capacity(needs) == 0
        ? 0
        : peer.record().capacity(needs.type()) / needs.slots();
  }

  /** Returns how many it has room for now. */
  public static int room(Peer peer, Needs needs) {
    return peer.record() != null && peer.looksFree(needs)
        ? peer.record().room(needs.type()) / needs.slots()
        : 0;
  }

  /**
   * Fills the hosts in their order, and returns the shares in the order of their names; or none, if
   * the ranks do not fit.
   */
  public static List<Share> over(List<Peer> hosts, int ranks, ToIntFunction<Peer> fitting) {
    List<Share> shares = new ArrayList<>();
    int left = ranks;
    for (Peer peer : hosts) {
      int count = Math.min(left, fitting.applyAsInt(peer));
      if (count > 0) {
        shares.add(new Share(peer.name(), count));
        left -= count;
      }
    }
    shares.sort(Comparator.comparing(Share::host));
    return left > 0 ? List.of() : shares;
  }
}
