package org.jobd.daemon.model;

/** The machine as the sensor last saw it, within the limits of the daemon's cgroup. */
public record LoadSample(int cpus, float loadAverage, long memoryTotalBytes, long memoryFreeBytes) {
  /** Returns it as if the machine had no more memory than this. */
  public LoadSample limitedTo(long bytes) {
    return new LoadSample(
        cpus, loadAverage, Math.min(bytes, memoryTotalBytes), Math.min(bytes, memoryFreeBytes));
  }
}
