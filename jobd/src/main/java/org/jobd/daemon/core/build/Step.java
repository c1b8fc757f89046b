package org.jobd.daemon.core.build;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One job of a running build. */
public final class Step {
  private final long key;

  /** The job's profile when it arrived. */
  final Optional<JobProfile> profile;

  /** The job's place in the order of arrival. */
  final int number;

  /** The earlier jobs of the build that this one is taken to have waited for. */
  List<Step> predecessors = List.of();

  /** How many jobs had arrived when this one ended. */
  int arrivalsAtEnd = Integer.MAX_VALUE;

  /** The longest chain of jobs that this one has surely or very likely waited for. */
  @Nullable Chain chainBefore;

  /** The longest chain of ended jobs that ends with this job, once it has ended. */
  @Nullable Chain chain;

  /** A job, the chain that it waited for, and the run time of all together. */
  record Chain(String jobId, @Nullable Chain before, long runMillis) {}

  Step(long key, Optional<JobProfile> profile, int number) {
    this.key = key;
    this.profile = profile;
    this.number = number;
  }

  public long key() {
    return key;
  }

  boolean hasEnded() {
    return arrivalsAtEnd != Integer.MAX_VALUE;
  }

  long successor() {
    return profile.map(JobProfile::successor).orElse(Keys.NONE);
  }
}
