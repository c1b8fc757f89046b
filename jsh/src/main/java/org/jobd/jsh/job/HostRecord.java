package org.jobd.jsh.job;

import java.util.Map;

/**
 * What a host says of itself. Only that host writes it; others pass it on unchanged.
 *
 * @param boot the wall-clock time at which its daemon started, which tells one run from the next
 * @param sequence rises with every change within one boot
 * @param edition rises with those changes that hosts with no link to it should hear of
 * @param running the slots in use, of all types
 */
public record HostRecord(
    String name,
    long boot,
    long sequence,
    long edition,
    boolean draining,
    Load load,
    int slots,
    int running,
    Map<String, TypeUse> types) {

  /**
   * How busy the machine is.
   *
   * @param speed of one CPU, against the other hosts'
   * @param average the one-minute load average
   * @param foreign the part of that which is not this daemon's jobs, in whole processes
   * @param memoryFreeBytes less what jobs that have only just started are expected to take
   */
  public record Load(
      int cpus,
      float speed,
      float average,
      int foreign,
      long memoryTotalBytes,
      long memoryFreeBytes) {}

  /**
   * One job type's capacity and use.
   *
   * @param memoryBytes what must be free for one job to start
   */
  public record TypeUse(int slots, int running, long memoryBytes) {}

  public boolean isNewerThan(HostRecord other) {
    return boot != other.boot ? boot > other.boot : sequence > other.sequence;
  }

  /** Returns how many jobs of a type this host could run at once, if it had nothing else to do. */
  public int capacity(String type) {
    TypeUse use = types.get(type);
    return use == null ? 0 : fit(use, Math.min(slots, use.slots), load.memoryTotalBytes);
  }

  /** Returns how many more jobs of a type this host would start now. */
  public int room(String type) {
    TypeUse use = types.get(type);
    if (use == null || draining) {
      return 0;
    }
    return fit(use, Math.min(slots - running, use.slots - use.running), load.memoryFreeBytes);
  }

  private static int fit(TypeUse use, int slots, long memoryBytes) {
    long most = use.memoryBytes == 0 ? slots : Math.min(slots, memoryBytes / use.memoryBytes);
    return (int) Math.max(0, most);
  }
}
