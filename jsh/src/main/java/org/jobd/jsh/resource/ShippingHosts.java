package org.jobd.jsh.resource;

import java.util.Set;

/**
 * The hosts that have a job's compiler, and so need not see the job's directories.
 *
 * @param onlyCompiles only the compiles within the job can be shipped. If one of the hosts does not
 *     see the directories, the job is refused, so that its compiles can become jobs of their own.
 */
public record ShippingHosts(Set<String> hosts, boolean onlyCompiles) {
  public static final ShippingHosts NONE = new ShippingHosts(Set.of(), false);

  public boolean canShipTo(String host) {
    return !onlyCompiles && hosts.contains(host);
  }
}
