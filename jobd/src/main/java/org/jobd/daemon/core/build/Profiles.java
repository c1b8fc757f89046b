package org.jobd.daemon.core.build;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The profiles of the jobs and builds that have run most recently, by their {@link Keys}. */
public final class Profiles {
  public static final int MAX_JOBS = 50_000;
  public static final int MAX_BUILDS = 1000;

  /** All profiles, the oldest first. */
  public record Snapshot(
      List<Map.Entry<Long, JobProfile>> jobs, List<Map.Entry<Long, BuildProfile>> builds) {}

  private final Map<Long, JobProfile> jobs = new LinkedHashMap<>();
  private final Map<Long, BuildProfile> builds = new LinkedHashMap<>();
  private Runnable onChange = () -> {};

  public Optional<JobProfile> job(long key) {
    return Optional.ofNullable(jobs.get(key));
  }

  public Optional<BuildProfile> build(long key) {
    return Optional.ofNullable(builds.get(key));
  }

  void put(long key, JobProfile profile) {
    putNewest(jobs, key, profile, MAX_JOBS);
    onChange.run();
  }

  void put(long key, BuildProfile profile) {
    putNewest(builds, key, build(key).map(profile::replacing).orElse(profile), MAX_BUILDS);
    onChange.run();
  }

  private static <T> void putNewest(Map<Long, T> profiles, long key, T profile, int most) {
    profiles.remove(key);
    profiles.put(key, profile);
    if (profiles.size() > most) {
      profiles.remove(profiles.keySet().iterator().next());
    }
  }

  public void onChange(Runnable listener) {
    onChange = listener;
  }

  public Snapshot snapshot() {
    return new Snapshot(copy(jobs), copy(builds));
  }

  private static <T> List<Map.Entry<Long, T>> copy(Map<Long, T> profiles) {
    return profiles.entrySet().stream().map(Map.Entry::copyOf).toList();
  }

  /** Adds the profiles of an earlier daemon, but for those that have been learned again since. */
  public void restore(Snapshot stored) {
    Snapshot recent = snapshot();
    for (Snapshot snapshot : List.of(stored, recent)) {
      snapshot.jobs.forEach(job -> putNewest(jobs, job.getKey(), job.getValue(), MAX_JOBS));
      snapshot.builds.forEach(
          build -> putNewest(builds, build.getKey(), build.getValue(), MAX_BUILDS));
    }
  }
}
