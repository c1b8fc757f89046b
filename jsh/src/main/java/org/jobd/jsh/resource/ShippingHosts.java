package org.jobd.jsh.resource;

import java.util.Set;

/**
 * The hosts that need not see a job's directories.
 *
 * @param views the hosts that can give the job a view
 * @param compilers the hosts that have the job's compiler, and so can take preprocessed input
 * @param onlyCompiles only the compiles within the job can be preprocessed. If a host with the
 *     compiler can take the job in no other way, the job is refused, so that its compiles can
 *     become jobs of their own.
 */
public record ShippingHosts(Set<String> views, Set<String> compilers, boolean onlyCompiles) {
  public static final ShippingHosts NONE = ofViews(Set.of());

  public static ShippingHosts ofViews(Set<String> hosts) {
    return new ShippingHosts(hosts, Set.of(), false);
  }

  public boolean canShipTo(String host) {
    return views.contains(host) || (!onlyCompiles && compilers.contains(host));
  }
}
