package org.jobd.jsh.resource;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jobd.jsh.process.Directory;

/**
 * What a job asks of a host. Jobs with equal needs can take each other's place.
 *
 * @param hosts the only hosts to choose among, or none to choose among all
 * @param slots 0 for a job that starts at once, however busy the host is
 * @param directories those that the host must see as the caller does, the working directory first
 * @param queue the named one, of which a host runs one job at a time; empty for none
 * @param detached nobody waits for it, so it can wait for a host that is down
 * @param avoided hosts where it has failed, which it goes back to only while no other can take it
 */
public record Constraints(
    String user,
    String type,
    Set<String> hosts,
    int slots,
    List<Directory> directories,
    String queue,
    boolean detached,
    ResourceRequest resources,
    ShippingHosts shippingHosts,
    Set<String> avoided) {
  public static final int MAX_DIRECTORIES = 4;

  public Constraints {
    hosts = hosts.isEmpty() ? Set.of() : Collections.unmodifiableSet(new LinkedHashSet<>(hosts));
    directories = List.copyOf(directories);
  }

  /** Of a job that is not shipped. */
  public Constraints(
      String user,
      String type,
      Set<String> hosts,
      int slots,
      List<Directory> directories,
      String queue,
      boolean detached,
      ResourceRequest resources) {
    this(
        user,
        type,
        hosts,
        slots,
        directories,
        queue,
        detached,
        resources,
        ShippingHosts.NONE,
        Set.of());
  }

  /** Of an attached job. */
  public Constraints(
      String user, String type, Set<String> hosts, int slots, List<Directory> directories) {
    this(user, type, hosts, slots, directories, "", false, ResourceRequest.PLAIN);
  }

  public boolean isRank() {
    return slots == 0 && resources.ranks() > 0;
  }

  /**
   * The one rule for a job whose hosts do not see its directory: it runs in an empty one only if it
   * names one host.
   */
  public boolean mayUseEmptyDirectory() {
    return hosts.size() == 1;
  }

  public boolean allows(String host) {
    return hosts.isEmpty() || hosts.contains(host);
  }

  public Constraints seeing(List<Directory> shared) {
    return new Constraints(
        user, type, hosts, slots, shared, queue, detached, resources, shippingHosts, avoided);
  }

  public Constraints withoutSlot() {
    return new Constraints(
        user, type, hosts, 0, directories, queue, detached, resources, shippingHosts, avoided);
  }

  public Constraints on(String host) {
    return new Constraints(
        user,
        type,
        Set.of(host),
        slots,
        directories,
        queue,
        detached,
        resources,
        shippingHosts,
        avoided);
  }

  /** Returns what one host must give to a job over several. Only the first runs its script. */
  public Constraints of(HostShare share, boolean first) {
    return new Constraints(
        user,
        type,
        Set.of(share.host()),
        share.ranks() * resources.cpus(),
        directories,
        queue,
        detached,
        first ? resources : resources.withoutCheckpoint());
  }

  public Constraints shipping(ShippingHosts to) {
    return new Constraints(
        user, type, hosts, slots, directories, queue, detached, resources, to, avoided);
  }

  public Constraints avoiding(Collection<String> more) {
    Set<String> all = new HashSet<>(avoided);
    all.addAll(more);
    return new Constraints(
        user,
        type,
        hosts,
        slots,
        directories,
        queue,
        detached,
        resources,
        shippingHosts,
        Set.copyOf(all));
  }
}
