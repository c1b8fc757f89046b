package org.jobd.jsh.job;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What a job asks of a host. Jobs with equal needs can take each other's place.
 *
 * @param hosts the only hosts to choose among, or none to choose among all
 * @param slots 0 for a job that starts at once, however busy the host is
 */
public record Needs(String type, Set<String> hosts, int slots) {
  public Needs {
    hosts = Collections.unmodifiableSet(new LinkedHashSet<>(hosts));
  }

  public boolean allows(String host) {
    return hosts.isEmpty() || hosts.contains(host);
  }
}
