package org.jobd.jsh.resource;

import java.util.List;

/**
 * What a job asks beyond a slot of its type, and what it puts up with. docs/guides/scheduling.md
 * says how each is used.
 *
 * @param cpus the slots that it takes, or that each of its ranks does
 * @param memoryBytes what must be free on each of its hosts
 * @param exclusive it takes every slot of each of its hosts
 * @param limitMillis for each attempt at each task; 0 for none
 * @param ranks how many processes it spreads over hosts; 0 for a job on one host
 */
public record ResourceRequest(
    int cpus,
    long memoryBytes,
    boolean exclusive,
    long limitMillis,
    int ranks,
    int priority,
    boolean preemptible,
    List<Requirement> requirements,
    Checkpoint checkpoint) {
  public static final ResourceRequest PLAIN =
      new ResourceRequest(1, 0, false, 0, 0, 0, false, List.of(), Checkpoint.NONE);

  /** Those of what a job over several hosts starts on one of them. */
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
  }

  /** Returns those of an attached job. */
  public static ResourceRequest requiring(List<Requirement> requirements) {
    return requirements.isEmpty()
        ? PLAIN
        : new ResourceRequest(1, 0, false, 0, 0, 0, false, requirements, Checkpoint.NONE);
  }

  public ResourceRequest withoutCheckpoint() {
    return new ResourceRequest(
        cpus,
        memoryBytes,
        exclusive,
        limitMillis,
        ranks,
        priority,
        preemptible,
        requirements,
        Checkpoint.NONE);
  }
}
