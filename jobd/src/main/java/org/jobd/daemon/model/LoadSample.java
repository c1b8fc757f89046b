package org.jobd.daemon.model;

/** One measurement of this machine's CPUs, load and memory, within the daemon's cgroup limits. */
public record LoadSample(int cpus, float loadAverage, long memoryTotalBytes, long memoryFreeBytes) {
  /** Returns this sample with its total and free memory capped. */
  public LoadSample limitedTo(long bytes) {
    return new LoadSample(
        cpus, loadAverage, Math.min(bytes, memoryTotalBytes), Math.min(bytes, memoryFreeBytes));
  }
}
