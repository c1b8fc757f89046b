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
public record Needs(
    String user,
    String type,
    Set<String> hosts,
    int slots,
    List<Directory> directories,
    String queue,
    boolean detached,
    Terms terms,
    Shipping shipping,
    Set<String> avoided) {
  public static final int MAX_DIRECTORIES = 4;

  public Needs {
    hosts = hosts.isEmpty() ? Set.of() : Collections.unmodifiableSet(new LinkedHashSet<>(hosts));
    directories = List.copyOf(directories);
  }

  /** Of a job that is not shipped. */
  public Needs(
      String user,
      String type,
      Set<String> hosts,
      int slots,
      List<Directory> directories,
      String queue,
      boolean detached,
      Terms terms) {
    this(user, type, hosts, slots, directories, queue, detached, terms, Shipping.NONE, Set.of());
  }

  /** Of an attached job. */
  public Needs(
      String user, String type, Set<String> hosts, int slots, List<Directory> directories) {
    this(user, type, hosts, slots, directories, "", false, Terms.PLAIN);
  }

  public boolean isRank() {
    return slots == 0 && terms.ranks() > 0;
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

  public Needs seeing(List<Directory> shared) {
    return new Needs(user, type, hosts, slots, shared, queue, detached, terms, shipping, avoided);
  }

  public Needs withoutSlot() {
    return new Needs(user, type, hosts, 0, directories, queue, detached, terms, shipping, avoided);
  }

  public Needs on(String host) {
    return new Needs(
        user, type, Set.of(host), slots, directories, queue, detached, terms, shipping, avoided);
  }

  /** Returns what one host must give to a job over several. Only the first runs its script. */
  public Needs of(Share share, boolean first) {
    return new Needs(
        user,
        type,
        Set.of(share.host()),
        share.ranks() * terms.cpus(),
        directories,
        queue,
        detached,
        first ? terms : terms.withoutCheckpoint());
  }

  public Needs shipping(Shipping to) {
    return new Needs(user, type, hosts, slots, directories, queue, detached, terms, to, avoided);
  }

  public Needs avoiding(Collection<String> more) {
    Set<String> all = new HashSet<>(avoided);
    all.addAll(more);
    return new Needs(
        user, type, hosts, slots, directories, queue, detached, terms, shipping, Set.copyOf(all));
  }
}
