package org.jobd.jsh.resource;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The resources and scheduling options that a job requests, beyond a slot of its type.
 * docs/guides/scheduling.md says how each is used.
 *
 * @param cpus the slots that the job takes, or that each of its ranks takes
 * @param memoryBytes the memory that must be free on each of the job's hosts
 * @param exclusive the job takes every slot of each of its hosts
 * @param timeLimitMillis for each attempt at each task; 0 for none
 * @param ranks how many processes the job spreads over hosts; 0 for a job on one host
 * @param items how many items of each named resource the job takes, on each of its hosts
 * @param warning the signal that the job gets before its time limit
 */
public record ResourceRequest(
    int cpus,
    long memoryBytes,
    boolean exclusive,
    long timeLimitMillis,
    int ranks,
    int priority,
    boolean preemptible,
    List<Requirement> requirements,
    Checkpoint checkpoint,
    Map<String, Integer> items,
    RankRules rankRules,
    Optional<JobSignal> warning) {
  public static final ResourceRequest DEFAULT =
      new ResourceRequest(1, 0, false, 0, 0, 0, false, List.of(), Checkpoint.NONE);

  /** The request of a command that a multi-host job starts on one of its hosts, as mpirun does. */
  public static final ResourceRequest RANK =
      new ResourceRequest(1, 0, false, 0, 1, 0, false, List.of(), Checkpoint.NONE);

  public static final int MAX_CPUS = 4096;
  public static final int MAX_RANKS = 10_000;
  public static final int MAX_PRIORITY = 1_000_000;

  public ResourceRequest {
    if (cpus < 1) {
      throw new IllegalArgumentException("a job has no CPU");
    }
    requirements = List.copyOf(requirements);
    items = Map.copyOf(items);
  }

  /** Creates a request with no items, no rules for its ranks and no warning. */
  public ResourceRequest(
      int cpus,
      long memoryBytes,
      boolean exclusive,
      long timeLimitMillis,
      int ranks,
      int priority,
      boolean preemptible,
      List<Requirement> requirements,
      Checkpoint checkpoint) {
    this(
        cpus,
        memoryBytes,
        exclusive,
        timeLimitMillis,
        ranks,
        priority,
        preemptible,
        requirements,
        checkpoint,
        Map.of(),
        RankRules.ANY,
        Optional.empty());
  }

  /** Returns the request of an attached job, which can set only these. */
  public static ResourceRequest attached(
      int cpus, long memoryBytes, List<Requirement> requirements, Map<String, Integer> items) {
    return new ResourceRequest(
            cpus, memoryBytes, false, 0, 0, 0, false, requirements, Checkpoint.NONE)
        .with(items, RankRules.ANY, Optional.empty());
  }

  public ResourceRequest with(
      Map<String, Integer> counts, RankRules rules, Optional<JobSignal> signal) {
    return new ResourceRequest(
        cpus,
        memoryBytes,
        exclusive,
        timeLimitMillis,
        ranks,
        priority,
        preemptible,
        requirements,
        checkpoint,
        counts,
        rules,
        signal);
  }

  /** Only the first host runs the job's script, so only that host sends it signals. */
  ResourceRequest forShare(HostShare share, boolean first) {
    return new ResourceRequest(
        cpus,
        Math.max(memoryBytes, share.ranks() * rankRules.memoryPerRankBytes()),
        exclusive,
        timeLimitMillis,
        ranks,
        priority,
        preemptible,
        requirements,
        first ? checkpoint : Checkpoint.NONE,
        items,
        rankRules,
        first ? warning : Optional.empty());
  }
}
