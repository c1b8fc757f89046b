package org.jobd.jsh.resource;

import java.util.Set;

/**
 * The hosts that have a job's compiler, and so need not see its directories.
 *
 * @param onlyCompiles the job itself cannot go there; if one of them is blind, the job is turned
 *     away, so that its compiles can
 */
public record ShippingHosts(Set<String> hosts, boolean onlyCompiles) {
  public static final ShippingHosts NONE = new ShippingHosts(Set.of(), false);

  public boolean reaches(String host) {
    return !onlyCompiles && hosts.contains(host);
  }
}
