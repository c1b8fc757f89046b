package org.jobd.jsh.resource;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * How a job's ranks are to be spread over hosts.
 *
 * @param perHost the most ranks on one host
 * @param memoryPerRankBytes if not 0, each host needs this much for each of its ranks
 */
public record RankRules(int minHosts, int maxHosts, int perHost, long memoryPerRankBytes) {
  public static final RankRules ANY =
      new RankRules(1, ResourceRequest.MAX_RANKS, ResourceRequest.MAX_RANKS, 0);

  /**
   * Fills the hosts in their order, and returns the shares in the order of their names; or none, if
   * the ranks do not fit.
   *
   * @param room how many ranks each host has room for
   */
  public List<HostShare> fill(List<HostShare> room, int ranks) {
    List<HostShare> shares = new ArrayList<>();
    int left = ranks;
    for (HostShare host : room) {
      int keptForLaterHosts = Math.max(0, minHosts - shares.size() - 1);
      int count = Math.min(left - keptForLaterHosts, Math.min(perHost, host.ranks()));
      if (count > 0 && shares.size() < maxHosts) {
        shares.add(new HostShare(host.host(), count));
        left -= count;
      }
    }
    shares.sort(Comparator.comparing(HostShare::host));
    return left > 0 ? List.of() : shares;
  }
}
