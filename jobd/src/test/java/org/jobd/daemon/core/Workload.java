package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jobd.daemon.model.LoadSample;

/**
 * A seeded set of hosts and jobs that loads a cluster to 90%, for comparing the real core with an
 * ideal scheduler.
 */
final class Workload {
  private static final int SLOTS = 4;
  private static final int MAX_BURST = 8;
  private static final double MEAN_MILLIS = 0.8 * 200 + 0.18 * 2000 + 0.02 * 10_000;
  private static final long SAMPLE_MILLIS = 5000;

  /** What the hosts know of their own speeds. */
  enum Speeds {
    DECLARED,
    /** No job ever runs twice. */
    LEARNED_FROM_NEW_JOBS,
    /** Each host submits the same few jobs again and again, whose times vary by a fifth. */
    LEARNED_FROM_REPEATED_JOBS
  }

  private static final int JOBS_OF_A_HOST = 40;

  private record Arrival(long micros, int host, String name, long millis) {}

  private record Departure(long micros, int host) {}

  private final Simulation cluster;
  private final List<SimHost> hosts = new ArrayList<>();
  private final List<Arrival> arrivals = new ArrayList<>();

  /**
   * Hosts run at half, normal and double speed. On every fifth host, other programs keep two CPUs
   * busy.
   */
  Workload(long seed, int count, long seconds, Speeds speeds) {
    cluster = new Simulation(seed);
    cluster.handshakeMicros = 5000;
    double capacity = 0;
    for (int i = 0; i < count; i++) {
      SimHost host = cluster.add("n" + i, SLOTS);
      host.speed = 0.5 * (1 << (i % 3));
      host.declaredSpeed =
          speeds == Speeds.DECLARED ? OptionalDouble.of(host.speed) : OptionalDouble.empty();
      host.foreignLoad = i % 5 == 4 ? 2 : 0;
      capacity += SLOTS * host.jobSpeed(SLOTS);
      hosts.add(host);
    }
    Random random = new Random(seed);
    double[][] repeated = new double[count][JOBS_OF_A_HOST];
    Random ownRandom = new Random(~seed);
    Stream.of(repeated).forEach(jobs -> Arrays.setAll(jobs, unused -> randomMillis(ownRandom)));
    boolean repeats = speeds == Speeds.LEARNED_FROM_REPEATED_JOBS;
    double meanMillis =
        repeats
            ? Stream.of(repeated).flatMapToDouble(Arrays::stream).average().orElseThrow()
            : MEAN_MILLIS;
    double gapMicros = 1000 * meanMillis * (1 + MAX_BURST) / 2 / (0.9 * capacity);
    for (double at = 0; at < seconds * 1e6; at += gapMicros * random.nextExponential()) {
      int submitter = random.nextInt(count);
      for (int left = 1 + random.nextInt(MAX_BURST); left > 0; left--) {
        int job = repeats ? random.nextInt(JOBS_OF_A_HOST) : arrivals.size();
        double millis =
            repeats ? repeated[submitter][job] * random.nextDouble(0.8, 1.2) : randomMillis(random);
        arrivals.add(new Arrival((long) at, submitter, "job" + job, 1 + (long) millis));
      }
    }
  }

  private static double randomMillis(Random random) {
    double kind = random.nextDouble();
    double mean = kind < 0.8 ? 200 : kind < 0.98 ? 2000 : 10_000;
    return 2 * mean * random.nextDouble();
  }

  Simulation cluster() {
    return cluster;
  }

  /** Returns the mean time from a job's submission to its end, under the real core. */
  double realMillis() {
    hosts.forEach(
        host ->
            host.sample = new LoadSample(SLOTS, host.foreignLoad, Simulation.GIB, Simulation.GIB));
    cluster.start().run(10_000);
    hosts.forEach(this::averageLoad);
    arrivals.forEach(
        job ->
            cluster.afterMicros(
                job.micros,
                () ->
                    hosts
                        .get(job.host)
                        .submit(new SimCommand(job.name, job.millis), Optional.empty())));
    while (cluster.jobs.size() < arrivals.size()
        || hosts.stream().anyMatch(host -> !host.submitted.isEmpty())) {
      cluster.run(1000);
    }
    assertThat(cluster.jobs).allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED);
    return mean(cluster.jobs.stream().mapToLong(job -> job.endedMicros - job.submittedMicros));
  }

  /** Updates a host's load average periodically, as the kernel does. */
  private void averageLoad(SimHost host) {
    int now = host.foreignLoad + host.processes.size();
    host.updateLoad(
        (float) (now + (host.sample.loadAverage() - now) * Math.exp(-SAMPLE_MILLIS / 60_000.0)),
        Simulation.GIB);
    cluster.after(SAMPLE_MILLIS, () -> averageLoad(host));
  }

  /**
   * Returns the same mean for an ideal scheduler: one central queue with no delays, whose oldest
   * job takes the fastest free slot.
   */
  double idealMillis() {
    int[] running = new int[hosts.size()];
    TreeSet<Integer> free =
        new TreeSet<>(
            Comparator.<Integer>comparingDouble(
                    host -> -hosts.get(host).jobSpeed(running[host] + 1))
                .thenComparing(host -> host));
    IntStream.range(0, running.length).forEach(free::add);
    PriorityQueue<Departure> departures =
        new PriorityQueue<>(Comparator.comparingLong(Departure::micros));
    LongStream.Builder times = LongStream.builder();
    long now = 0;
    for (Arrival job : arrivals) {
      now = Math.max(now, job.micros);
      while (free.isEmpty() || (!departures.isEmpty() && departures.element().micros <= now)) {
        Departure done = departures.remove();
        now = Math.max(now, done.micros);
        free.remove(done.host);
        running[done.host]--;
        free.add(done.host);
      }
      int host = free.pollFirst();
      long end = now + (long) (1000 * job.millis / hosts.get(host).jobSpeed(++running[host]));
      if (running[host] < SLOTS) {
        free.add(host);
      }
      departures.add(new Departure(end, host));
      times.add(end - job.micros);
    }
    return mean(times.build());
  }

  /** Leaves out the first third, in which the cluster is still filling. */
  private double mean(LongStream micros) {
    return micros.skip(arrivals.size() / 3).average().orElseThrow() / 1000;
  }
}
