package org.jobd.daemon.model;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.text.Bytes;

/**
 * What this host offers, from jobd.conf.
 *
 * @param speed of one CPU, against the other hosts'
 * @param lostAfterMillis the lease on jobs that run here, and our patience with a silent peer
 * @param shared trees that are taken as shared without proof
 * @param idleForMillis how long its owner must have been away; 0 unless it is a workstation
 */
public record HostConfig(
    int slots,
    double speed,
    Map<String, TypeLimit> types,
    long lostAfterMillis,
    List<Bytes> shared,
    Map<String, String> labels,
    long idleForMillis) {
  public static final int MAX_TYPES = 256;

  /**
   * At most {@code slots} jobs of a type at once, each started only if this much memory is free.
   */
  public record TypeLimit(int slots, long memoryBytes, JobTemplate template) {}

  public HostConfig {
    types = Collections.unmodifiableMap(new TreeMap<>(types));
  }
}
