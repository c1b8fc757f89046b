package org.jobd.daemon.core.admission;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A scratch copy of this host's free slots and memory, for trying out what would fit if jobs
 * started or ended.
 */
final class FreeResources {
  private final Capacity capacity;
  private final Map<String, Integer> freedByType = new HashMap<>();
  private final Map<String, Integer> freedItems = new HashMap<>();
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
        && fitsType(allocation)
        && lackingResources(allocation).isEmpty();
  }

  /** Returns the named resources of which too few items are free. */
  List<String> lackingResources(Allocation allocation) {
    Map<String, Integer> wanted = allocation.ticket.resources().items();
    return wanted.isEmpty()
        ? List.of()
        : wanted.entrySet().stream()
            .filter(
                count ->
                    capacity.items().free(count.getKey()).size()
                            + freedItems.getOrDefault(count.getKey(), 0)
                        < count.getValue())
            .map(Map.Entry::getKey)
            .toList();
  }

  /**
   * An exclusive job takes all of the host's slots, but needs only the slots that it asked for
   * within its type's limit.
   */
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
    allocation
        .ticket
        .resources()
        .items()
        .forEach((resource, count) -> freedItems.merge(resource, sign * count, Integer::sum));
    slots += sign * allocation.slots;
    memoryBytes += sign * allocation.memoryBytes;
    freedByType.merge(allocation.type(), sign * allocation.slots, Integer::sum);
  }
}
