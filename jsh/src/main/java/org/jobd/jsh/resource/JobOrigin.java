package org.jobd.jsh.resource;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jobd.jsh.process.Directory;

/**
 * Where a job was submitted, for a job that the controllers keep. The submitting host may leave, so
 * the job also carries what that host had found out about its directory.
 *
 * @param isSystem whether the host has a system daemon, which decides what it may run elsewhere
 * @param sharing the hosts that saw the job's directory, and its identity at each
 * @param notSharing the hosts that did not see it
 */
public record JobOrigin(
    String host,
    boolean isSystem,
    Map<String, Directory.Identity> sharing,
    Set<String> notSharing) {
  /** The most hosts of each kind. Any of those that share can prove the directory to the rest. */
  public static final int MAX_HOSTS = 16;

  public JobOrigin {
    sharing = Collections.unmodifiableMap(new TreeMap<>(sharing));
    notSharing = Set.copyOf(notSharing);
  }

  /** Returns a personal daemon as the origin of a job that needs no directory. */
  public static JobOrigin of(String host) {
    return new JobOrigin(host, false, Map.of(), Set.of());
  }

  public JobOrigin withoutDirectory() {
    return new JobOrigin(host, isSystem, Map.of(), Set.of());
  }

  /** Returns what the jobs in all directories of one mount usually have in common. */
  public JobOrigin mountsOnly() {
    Map<String, Directory.Identity> mounts = new TreeMap<>(sharing);
    mounts.replaceAll((name, identity) -> identity.mountOnly());
    return new JobOrigin(host, isSystem, mounts, notSharing);
  }
}
