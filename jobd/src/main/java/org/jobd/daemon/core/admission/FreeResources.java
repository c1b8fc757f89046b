package org.jobd.daemon.core.admission;

import java.util.HashMap;
import java.util.Map;

/**
 * What this host has free: at first as it is now, and then as it would be if jobs came and went.
 */
final class FreeResources {
  private final Capacity capacity;
  private final Map<String, Integer> freedByType = new HashMap<>();
  private int slots;
  private long memoryBytes;

  FreeResources(Capacity capacity, int slots, long memoryBytes) {
    this.capacity = capacity;
    this.slots = slots;
    this.memoryBytes = memoryBytes;
  }

  boolean hasSlot() {
    return slots > 0;
  }

  boolean fits(Allocation allocation) {
    return allocation.slots <= slots
        && allocation.memoryBytes <= memoryBytes
        && fitsType(allocation);
  }

  /** A job that takes the whole host counts as a whole host's worth, but is one job of its type. */
  boolean fitsType(Allocation allocation) {
    return allocation.ticket.slots()
        <= capacity.freeSlots(allocation.type()) + freedByType.getOrDefault(allocation.type(), 0);
  }

  void take(Allocation allocation) {
    count(allocation, -1);
  }

  void free(Allocation allocation) {
    count(allocation, 1);
  }

  private void count(Allocation allocation, int sign) {
    slots += sign * allocation.slots;
    memoryBytes += sign * allocation.memoryBytes;
    freedByType.merge(allocation.type(), sign * allocation.slots, Integer::sum);
  }
}
