package org.jobd.jsh.host;

import java.util.Map;
import java.util.Optional;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * The load, slots and attributes that a host publishes. Only that host writes the record; other
 * hosts pass it on unchanged.
 *
 * @param boot the wall-clock time at which the host's daemon started, which tells one run of the
 *     daemon from the next
 * @param sequence rises with every change within one boot
 * @param gossipVersion rises only with changes that should also reach hosts with no link to this
 *     one
 * @param ownerActive the host is a workstation in use, and takes only jobs that were submitted
 *     there
 * @param usedSlots the slots in use, of all types
 */
public record HostRecord(
    String name,
    long boot,
    long sequence,
    long gossipVersion,
    boolean draining,
    boolean ownerActive,
    Load load,
    int slots,
    int usedSlots,
    Map<String, TypeUse> types,
    Map<String, ItemUse> resources,
    HostAttributes attributes,
    ViewSupport views) {

  /**
   * How busy the machine is.
   *
   * @param speed the speed of one CPU, relative to other hosts
   * @param average the one-minute load average
   * @param otherProcesses the part of the load average that is not due to this daemon's jobs
   * @param memoryFreeBytes free memory, less what newly started jobs are expected to take
   * @param memoryForJobsBytes what would be free without the jobs whose memory has been learned
   */
  public record Load(
      int cpus,
      float speed,
      float average,
      int otherProcesses,
      long memoryTotalBytes,
      long memoryFreeBytes,
      long memoryForJobsBytes) {}

  /**
   * One job type's capacity and use.
   *
   * @param memoryBytes the memory that must be free for one job to start
   */
  public record TypeUse(int slots, int usedSlots, long memoryBytes, JobTemplate template) {}

  /** How many items one named resource has, and how many of them jobs hold. */
  public record ItemUse(int items, int used) {
    static final ItemUse NONE = new ItemUse(0, 0);
  }

  public boolean isNewerThan(HostRecord other) {
    return boot != other.boot ? boot > other.boot : sequence > other.sequence;
  }

  /** Returns how many jobs of a type this host could run at once, if it had nothing else to do. */
  public int capacity(String type) {
    TypeUse use = types.get(type);
    return use == null
        ? 0
        : jobsThatFit(use.memoryBytes, Math.min(slots, use.slots), load.memoryTotalBytes);
  }

  /** Returns how many more jobs of a type this host would start now. */
  public int freeCapacity(String type) {
    TypeUse use = types.get(type);
    if (use == null || draining) {
      return 0;
    }
    return jobsThatFit(
        use.memoryBytes,
        Math.min(slots - usedSlots, use.slots - use.usedSlots),
        load.memoryFreeBytes);
  }

  /** Explains why this host could never take a job with these constraints, or returns null. */
  public @Nullable String whyNever(Constraints constraints) {
    TypeUse use = types.get(constraints.type());
    if (use == null || (constraints.slots() > 0 && Math.min(slots, use.slots) == 0)) {
      return "has no slots for " + constraints.type();
    }
    String unmet = attributes.whyNever(constraints.resources().requirements());
    if (unmet != null || constraints.slots() == 0) {
      return unmet;
    }
    for (Map.Entry<String, Integer> wanted : constraints.resources().items().entrySet()) {
      int items = resources.getOrDefault(wanted.getKey(), ItemUse.NONE).items;
      if (items < wanted.getValue()) {
        return "has " + (items == 0 ? "no " : "only " + items + " ") + wanted.getKey();
      }
    }
    String ceiling =
        constraints.detached()
            ? use.template.ceilings().exceededBy(constraints.resources(), slots)
            : null;
    if (ceiling != null) {
      return "has a ceiling of " + ceiling + " for " + constraints.type();
    }
    if (constraints.slots() > Math.min(slots, use.slots)) {
      return "has only "
          + Math.min(slots, use.slots)
          + " of the "
          + constraints.slots()
          + " slots (--cpus) that it needs";
    }
    return memoryFor(constraints) <= load.memoryTotalBytes()
        ? null
        : "has "
            + Text.size(load.memoryTotalBytes())
            + " of memory and the job needs "
            + Text.size(memoryFor(constraints));
  }

  /** Returns a named resource of which too few items are free for such a job, if there is one. */
  public Optional<String> lackingResource(Constraints constraints) {
    for (Map.Entry<String, Integer> wanted : constraints.resources().items().entrySet()) {
      ItemUse use = resources.getOrDefault(wanted.getKey(), ItemUse.NONE);
      if (use.items - use.used < wanted.getValue()) {
        return Optional.of(wanted.getKey());
      }
    }
    return Optional.empty();
  }

  /** Returns the bytes of memory that must be free for a job with these constraints to start. */
  public long memoryFor(Constraints constraints) {
    TypeUse use = types.get(constraints.type());
    return use == null || constraints.slots() == 0
        ? 0
        : Math.max(use.memoryBytes, constraints.resources().memoryBytes());
  }

  /** Returns how many of this host's slots a job with these constraints takes. */
  public int slotsFor(Constraints constraints) {
    return constraints.resources().exclusive() && constraints.slots() > 0
        ? slots
        : constraints.slots();
  }

  /** Returns how many jobs with these constraints this host could run at once, if it were idle. */
  public int capacity(Constraints constraints) {
    if (whyNever(constraints) != null) {
      return 0;
    }
    if (constraints.slots() == 0) {
      return Integer.MAX_VALUE;
    }
    return constraints.resources().exclusive()
        ? 1
        : jobsThatFit(
            memoryFor(constraints),
            capacity(constraints.type()) / constraints.slots(),
            load.memoryTotalBytes);
  }

  /**
   * Returns whether this host has room for the job now, given slots that have been requested but
   * that this record does not yet count: those of the job's type, and those of all types.
   */
  public boolean hasRoom(Constraints constraints, int pendingOfType, int pendingTotal) {
    return constraints.slots() == 0
        || (freeCapacity(constraints.type()) - pendingOfType >= constraints.slots()
            && slots - usedSlots - pendingTotal >= slotsFor(constraints)
            && memoryFor(constraints) <= load.memoryFreeBytes
            && lackingResource(constraints).isEmpty());
  }

  private static int jobsThatFit(long bytesEach, int jobs, long memoryBytes) {
    return (int) Math.max(0, bytesEach == 0 ? jobs : Math.min(jobs, memoryBytes / bytesEach));
  }
}
