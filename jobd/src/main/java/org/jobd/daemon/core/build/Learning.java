package org.jobd.daemon.core.build;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;

/**
 * Learns from each job that succeeds: its time and memory for its next run, and the speed of its
 * host. Speed is judged by CPU time, which other load and waits for files do not stretch.
 */
public final class Learning {
  /** Less than this makes no difference to where a job fits. */
  private static final long MIN_MEMORY_BYTES = 64 << 20;

  /** A shorter time says more about starting a process than about the CPU. */
  private static final long MIN_CPU_MILLIS = 20;

  /** The variance of the logarithm of one job's CPU time, from run to run on one host. */
  private static final double REPEAT_VARIANCE = 0.04;

  private static final int MAX_KINDS = 256;

  /** The logarithms of the CPU times of one user's jobs of one type. */
  private static final class Typical {
    static final int MIN_SAMPLES = 8;
    static final int MAX_SAMPLES = 200;

    int samples;
    double mean;
    double variance;

    void add(double value) {
      samples = Math.min(MAX_SAMPLES, samples + 1);
      double deviation = value - mean;
      mean += deviation / samples;
      variance += (deviation * (value - mean) - variance) / samples;
    }
  }

  private final Profiles profiles;
  private final Membership membership;
  private final Network network;
  private final Map<List<String>, Typical> typicalByKind = new HashMap<>();

  public Learning(Profiles profiles, Membership membership, Network network) {
    this.profiles = profiles;
    this.membership = membership;
    this.network = network;
  }

  Profiles profiles() {
    return profiles;
  }

  /** Rounds up to three significant bits, so that similar jobs can use each other's grants. */
  public long expectedMemoryBytes(long key) {
    long bytes = profiles.job(key).map(JobProfile::memoryBytes).orElse(0L);
    long unit = Long.highestOneBit(bytes) / 4;
    return bytes < MIN_MEMORY_BYTES ? 0 : (bytes + unit - 1) / unit * unit;
  }

  /**
   * Takes the result of a job that has succeeded.
   *
   * @param placedBlindly whether the job could have gone to any host, whatever its size. Only then
   *     does a job that has never run before say anything about its host.
   */
  public void succeeded(
      long key, Constraints constraints, boolean placedBlindly, String host, Result result) {
    Peer peer = membership.find(host);
    HostRecord record = peer == null ? null : peer.record();
    if (peer == null || record == null) {
      return;
    }
    double speed = record.load().speed();
    double measuredMillis = result.cpuMicros() / 1000.0;
    double cpuMillis = measuredMillis * speed;
    JobProfile old = profiles.job(key).orElse(new JobProfile(0, 0, 0, Keys.NONE, 0));
    if (measuredMillis >= MIN_CPU_MILLIS && peer.isLinked()) {
      if (old.cpuMillis() > 0) {
        network.send(host, new ToExecutor.SpeedSample(old.cpuMillis() / measuredMillis, 1));
        cpuMillis = Math.sqrt(cpuMillis * old.cpuMillis());
      } else if (placedBlindly) {
        compareWithTypical(constraints, host, measuredMillis, speed);
      }
    }
    double waitedMillis = Math.max(0, result.runMillis() - measuredMillis);
    profiles.put(
        key,
        new JobProfile(
            (int) (waitedMillis + (result.runMillis() - waitedMillis) * speed),
            (int) cpuMillis,
            result.peakMemoryBytes(),
            old.successor(),
            old.afterMillis()));
  }

  private void compareWithTypical(
      Constraints constraints, String host, double millis, double speed) {
    if (typicalByKind.size() >= MAX_KINDS) {
      typicalByKind.clear();
    }
    Typical typical =
        typicalByKind.computeIfAbsent(
            List.of(constraints.user(), constraints.type()), kind -> new Typical());
    if (typical.samples >= Typical.MIN_SAMPLES) {
      double weight = REPEAT_VARIANCE / (REPEAT_VARIANCE + typical.variance);
      network.send(host, new ToExecutor.SpeedSample(Math.exp(typical.mean) / millis, weight));
    }
    typical.add(Math.log(millis * speed));
  }

  /** Takes the time of a job that has succeeded as its caller's child, which measures no more. */
  public void succeededHere(long key, long runMillis) {
    JobProfile old = profiles.job(key).orElse(new JobProfile(0, 0, 0, Keys.NONE, 0));
    profiles.put(
        key,
        new JobProfile(
            (int) runMillis,
            old.cpuMillis(),
            old.memoryBytes(),
            old.successor(),
            old.afterMillis()));
  }
}
