package org.jobd.jsh.query;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Sums up how long attempts ran on each host, in equal parts of a span of time. */
public final class BusyTime {
  public static final int BUCKETS = 400;

  private final long fromMillis;
  private final double bucketMillis;
  private final Map<String, double[]> millisByHost = new TreeMap<>();

  public BusyTime(long fromMillis, long toMillis) {
    this.fromMillis = fromMillis;
    this.bucketMillis = Math.max(1, toMillis - fromMillis) / (double) BUCKETS;
  }

  /** An attempt counts for a millisecond at least, so that a host with only no-ops shows too. */
  public void add(String host, long startMillis, long endMillis) {
    if (host.isEmpty()) {
      return;
    }
    double[] buckets = of(host);
    double start = Math.max(0, (startMillis - fromMillis) / bucketMillis);
    double end =
        Math.min(BUCKETS, (Math.max(endMillis, startMillis + 1) - fromMillis) / bucketMillis);
    for (int i = (int) start; i < end; i++) {
      buckets[i] += (Math.min(end, i + 1) - Math.max(start, i)) * bucketMillis;
    }
  }

  void add(String host, List<Long> millis) {
    double[] buckets = of(host);
    for (int i = 0; i < Math.min(BUCKETS, millis.size()); i++) {
      buckets[i] += millis.get(i);
    }
  }

  private double[] of(String host) {
    return millisByHost.computeIfAbsent(host, unused -> new double[BUCKETS]);
  }

  public Map<String, List<Long>> byHost() {
    Map<String, List<Long>> rounded = new TreeMap<>();
    millisByHost.forEach(
        (host, buckets) ->
            rounded.put(host, Arrays.stream(buckets).mapToObj(Math::round).toList()));
    return rounded;
  }
}
