package org.jobd.daemon.model;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.text.Bytes;

/**
 * This host's scheduling settings, from jobd.conf.
 *
 * @param speed the speed of one CPU, relative to other hosts' CPUs; empty if it is to be learned
 * @param lostAfterMillis the lease of jobs that run here, and the timeout for a silent peer
 * @param shared directory trees that are taken as shared without proof
 * @param idleForMillis how long a workstation's owner must have been away before it takes other
 *     hosts' jobs; 0 if this host is not a workstation
 * @param items the items of each named resource
 * @param controllers the hosts that keep the detached jobs submitted here; empty if this host does
 */
public record HostConfig(
    int slots,
    OptionalDouble speed,
    Map<String, TypeLimit> types,
    long lostAfterMillis,
    List<Bytes> shared,
    Map<String, String> labels,
    long idleForMillis,
    Map<String, List<String>> items,
    Set<String> controllers) {
  public static final int MAX_TYPES = 256;

  /**
   * At most {@code slots} jobs of a type at once, each started only if this much memory is free.
   */
  public record TypeLimit(int slots, long memoryBytes, JobTemplate template) {}

  public HostConfig {
    types = Collections.unmodifiableMap(new TreeMap<>(types));
  }
}
