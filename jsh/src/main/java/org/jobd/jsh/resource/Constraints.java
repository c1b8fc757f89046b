package org.jobd.jsh.resource;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.process.Directory;

/**
 * What a job requires of a host. Jobs with equal constraints can use each other's grants.
 *
 * @param hosts the only hosts to choose among; empty to choose among all
 * @param slots 0 for a job that starts at once, however busy the host is
 * @param directories the directories that the host must share with the caller, the working
 *     directory first
 * @param queue a named queue, from which a host runs one job at a time; empty for none
 * @param detached no caller is waiting, so the job can wait for a host that is down
 * @param avoided hosts where the job has failed, which are used again only while no other host can
 *     take the job
 * @param expectedMemoryBytes what the job took last time, or 0. Unlike the memory in {@code
 *     resources} it is only a guess, so it may delay the job but never keeps it from running.
 * @param origin empty if the job is placed by the host that it was submitted on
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
    Set<String> avoided,
    long expectedMemoryBytes,
    Optional<JobOrigin> origin) {
  public static final int MAX_DIRECTORIES = 4;

  public Constraints {
    hosts = hosts.isEmpty() ? Set.of() : Collections.unmodifiableSet(new LinkedHashSet<>(hosts));
    directories = List.copyOf(directories);
  }

  /** Creates the constraints of a job that is not shipped. */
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
        Set.of(),
        0,
        Optional.empty());
  }

  /** Creates the constraints of an attached job. */
  public Constraints(
      String user, String type, Set<String> hosts, int slots, List<Directory> directories) {
    this(user, type, hosts, slots, directories, "", false, ResourceRequest.DEFAULT);
  }

  public boolean isRank() {
    return slots == 0 && resources.ranks() > 0;
  }

  /**
   * Returns whether the job may run in an empty directory when its host does not see the working
   * directory. Only a job that names exactly one host may.
   */
  public boolean mayUseEmptyDirectory() {
    return hosts.size() == 1;
  }

  public boolean allows(String host) {
    return hosts.isEmpty() || hosts.contains(host);
  }

  public Constraints withDirectories(List<Directory> shared) {
    return new Constraints(
        user,
        type,
        hosts,
        slots,
        shared,
        queue,
        detached,
        resources,
        shippingHosts,
        avoided,
        expectedMemoryBytes,
        origin);
  }

  public Constraints withoutSlot() {
    return new Constraints(
        user,
        type,
        hosts,
        0,
        directories,
        queue,
        detached,
        resources,
        shippingHosts,
        avoided,
        0,
        origin);
  }

  public Constraints onHost(String host) {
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
        avoided,
        expectedMemoryBytes,
        origin);
  }

  /** Returns the constraints for one host's share of a multi-host job. */
  public Constraints forShare(HostShare share, boolean first) {
    return new Constraints(
            user,
            type,
            Set.of(share.host()),
            share.ranks() * resources.cpus(),
            directories,
            queue,
            detached,
            resources.forShare(share, first))
        .submittedBy(user, origin);
  }

  public Constraints withShippingHosts(ShippingHosts to) {
    return new Constraints(
        user,
        type,
        hosts,
        slots,
        directories,
        queue,
        detached,
        resources,
        to,
        avoided,
        expectedMemoryBytes,
        origin);
  }

  public Constraints expectingMemory(long bytes) {
    return bytes == expectedMemoryBytes || slots == 0
        ? this
        : new Constraints(
            user,
            type,
            hosts,
            slots,
            directories,
            queue,
            detached,
            resources,
            shippingHosts,
            avoided,
            bytes,
            origin);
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
        Set.copyOf(all),
        expectedMemoryBytes,
        origin);
  }

  public Constraints submittedBy(String account, Optional<JobOrigin> from) {
    return new Constraints(
        account,
        type,
        hosts,
        slots,
        directories,
        queue,
        detached,
        resources,
        shippingHosts,
        avoided,
        expectedMemoryBytes,
        from);
  }

  /**
   * Returns a key for the user and the submitting host together. What a host will run, and which
   * directories it sees, depend on both.
   */
  public String userAtOrigin() {
    return origin.isEmpty() ? user : user + " " + origin.get().host();
  }
}
