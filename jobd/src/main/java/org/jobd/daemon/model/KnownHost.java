package org.jobd.daemon.model;

/**
 * A host that is listed in jobd.hosts.
 *
 * @param account the only account that the host's jobs may use here; empty if there is no such
 *     limit
 */
public record KnownHost(String name, Address address, HostKey key, String account) {
  /** Returns whether a host that announces this name could be the one listed. */
  public boolean matchesName(String announced) {
    return name.equals(announced)
        || Address.isNumeric(name)
        || name.equals("localhost")
        || name.startsWith(announced + ".")
        || announced.startsWith(name + ".");
  }
}
