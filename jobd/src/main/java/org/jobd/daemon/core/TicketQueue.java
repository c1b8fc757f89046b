package org.jobd.daemon.core;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The order in which waiting tickets are granted: the oldest first, of those that fit. Attached and
 * detached jobs share the slots evenly.
 */
final class TicketQueue {
  private static final Comparator<Slot> ORDER =
      Comparator.<Slot>comparingLong(slot -> slot.sinceMillis)
          .thenComparingLong(slot -> slot.order);

  /** Tickets that fit or fail to fit together. */
  private record Kind(String type, int slots, String queue, boolean detached) {
    Kind(Slot slot) {
      this(slot.type(), slot.ticket.slots(), slot.ticket.queue(), slot.ticket.detached());
    }
  }

  /** One line a kind, so that a type at its limit is passed over in one step. */
  private final Map<Kind, TreeSet<Slot>> lines = new HashMap<>();

  void add(Slot slot) {
    lines.computeIfAbsent(new Kind(slot), kind -> new TreeSet<>(ORDER)).add(slot);
  }

  void remove(Slot slot) {
    lines.computeIfPresent(
        new Kind(slot), (kind, line) -> line.remove(slot) && line.isEmpty() ? null : line);
  }

  /**
   * Returns the ticket to grant now, if any. One that waits for memory which our own jobs hold is
   * not overtaken, or a stream of small jobs would keep it waiting for ever.
   */
  @Nullable Slot next(Capacity capacity) {
    Slot first = null;
    for (TreeSet<Slot> line : lines.values()) {
      Slot head = line.first();

      if ((first == null || precedes(head, first, capacity))
          && capacity.hasSlotsFor(head.ticket)
          && (capacity.hasMemoryFor(head.ticket) || capacity.willHaveMemoryFor(head.ticket))) {
        first = head;
      }
    }
    return first != null && capacity.hasMemoryFor(first.ticket) ? first : null;
  }

  /** One that needs no slot takes nothing from the others. */
  private static boolean precedes(Slot one, Slot other, Capacity capacity) {
    if ((one.ticket.slots() == 0) != (other.ticket.slots() == 0)) {
      return one.ticket.slots() == 0;
    }
    return one.ticket.detached() != other.ticket.detached()
        ? one.ticket.detached() == capacity.favoursDetached()
        : ORDER.compare(one, other) < 0;
  }
}
