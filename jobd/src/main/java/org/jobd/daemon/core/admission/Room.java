package org.jobd.daemon.core.admission;

import java.util.HashMap;
import java.util.Map;

/**
 * What this host has free: at first as it is now, and then as it would be if jobs came and went.
 */
final class Room {
  private final Capacity capacity;
  private final Map<String, Integer> freedByType = new HashMap<>();
  private int slots;
  private long memoryBytes;

  Room(Capacity capacity, int slots, long memoryBytes) {
    this.capacity = capacity;
    this.slots = slots;
    this.memoryBytes = memoryBytes;
  }

  boolean hasSlot() {
    return slots > 0;
  }

  boolean fits(Slot slot) {
    return slot.width <= slots && slot.memoryBytes <= memoryBytes && fitsType(slot);
  }

  /** A job that takes the whole host counts as a whole host's worth, but is one job of its type. */
  boolean fitsType(Slot slot) {
    return slot.ticket.slots()
        <= capacity.freeSlots(slot.type()) + freedByType.getOrDefault(slot.type(), 0);
  }

  void take(Slot slot) {
    count(slot, -1);
  }

  void free(Slot slot) {
    count(slot, 1);
  }

  private void count(Slot slot, int sign) {
    slots += sign * slot.width;
    memoryBytes += sign * slot.memoryBytes;
    freedByType.merge(slot.type(), sign * slot.width, Integer::sum);
  }
}
