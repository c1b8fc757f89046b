package org.jobd.daemon.core;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The order in which waiting tickets are granted: the oldest first, of those that fit. */
final class TicketQueue {
  private static final Comparator<Slot> ORDER =
      Comparator.<Slot>comparingLong(slot -> slot.sinceMillis)
          .thenComparingLong(slot -> slot.order);

  /** One queue a type, so that a type at its limit is passed over in one step. */
  private final Map<String, TreeSet<Slot>> byType = new HashMap<>();

  void add(Slot slot) {
    byType.computeIfAbsent(slot.type(), type -> new TreeSet<>(ORDER)).add(slot);
  }

  void remove(Slot slot) {
    TreeSet<Slot> queue = byType.get(slot.type());
    if (queue != null && queue.remove(slot) && queue.isEmpty()) {
      byType.remove(slot.type());
    }
  }

  /**
   * Returns the ticket to grant now, if any. One that waits for memory which our own jobs hold is
   * not overtaken, or a stream of small jobs would keep it waiting for ever.
   */
  @Nullable Slot next(Capacity capacity) {
    Slot first = null;
    for (TreeSet<Slot> queue : byType.values()) {
      Slot head = queue.first();
      if ((first == null || ORDER.compare(head, first) < 0)
          && capacity.hasSlotsFor(head.ticket)
          && (capacity.hasMemoryFor(head.ticket) || capacity.willHaveMemoryFor(head.ticket))) {
        first = head;
      }
    }
    return first != null && capacity.hasMemoryFor(first.ticket) ? first : null;
  }
}
