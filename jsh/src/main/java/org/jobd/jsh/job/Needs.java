package org.jobd.jsh.job;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * What a job asks of a host. Jobs with equal needs can take each other's place.
 *
 * @param hosts the only hosts to choose among, or none to choose among all
 * @param slots 0 for a job that starts at once, however busy the host is
 * @param directories those that the host must see as the caller does, the working directory first
 */
public record Needs(
    String user, String type, Set<String> hosts, int slots, List<Directory> directories) {
  public static final int MAX_DIRECTORIES = 4;

  public Needs {
    hosts = Collections.unmodifiableSet(new LinkedHashSet<>(hosts));
    directories = List.copyOf(directories);
  }

  public boolean allows(String host) {
    return hosts.isEmpty() || hosts.contains(host);
  }

  public Needs seeing(List<Directory> shared) {
    return new Needs(user, type, hosts, slots, shared);
  }

  public Needs withoutSlot() {
    return new Needs(user, type, hosts, 0, directories);
  }
}
