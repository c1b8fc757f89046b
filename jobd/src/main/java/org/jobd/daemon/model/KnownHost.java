package org.jobd.daemon.model;

/**
 * A host of jobd.hosts.
 *
 * @param account the only one that its jobs may use here; empty if it is not confined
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
