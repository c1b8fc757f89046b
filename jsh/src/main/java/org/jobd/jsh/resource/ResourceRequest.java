package org.jobd.jsh.resource;

import java.util.List;

/**
 * The resources and scheduling options that a job requests, beyond a slot of its type.
 * docs/guides/scheduling.md says how each is used.
 *
 * @param cpus the slots that the job takes, or that each of its ranks takes
 * @param memoryBytes the memory that must be free on each of the job's hosts
 * @param exclusive the job takes every slot of each of its hosts
 * @param timeLimitMillis for each attempt at each task; 0 for none
 * @param ranks how many processes the job spreads over hosts; 0 for a job on one host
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
    Checkpoint checkpoint) {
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
  }

  /** Returns the request of an attached job, which can set only requirements. */
  public static ResourceRequest requiring(List<Requirement> requirements) {
    return requirements.isEmpty()
        ? DEFAULT
        : new ResourceRequest(1, 0, false, 0, 0, 0, false, requirements, Checkpoint.NONE);
  }

  public ResourceRequest withoutCheckpoint() {
    return new ResourceRequest(
        cpus,
        memoryBytes,
        exclusive,
        timeLimitMillis,
        ranks,
        priority,
        preemptible,
        requirements,
        Checkpoint.NONE);
  }
}
