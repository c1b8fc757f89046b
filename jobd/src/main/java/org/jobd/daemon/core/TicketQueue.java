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

  /** Tickets that fit or fail to fit together. */
  private record Kind(String type, int slots, String queue) {
    Kind(Slot slot) {
      this(slot.type(), slot.ticket.slots(), slot.ticket.queue());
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
      if (head.ticket.slots() == 0 && capacity.hasSlotsFor(head.ticket)) {
        return oldestWithoutSlot(head);
      }
      if ((first == null || ORDER.compare(head, first) < 0)
          && capacity.hasSlotsFor(head.ticket)
          && (capacity.hasMemoryFor(head.ticket) || capacity.willHaveMemoryFor(head.ticket))) {
        first = head;
      }
    }
    return first != null && capacity.hasMemoryFor(first.ticket) ? first : null;
  }

  /** One that needs no slot waits only for its named queue, where it keeps its turn. */
  private Slot oldestWithoutSlot(Slot head) {
    return lines.values().stream()
        .map(TreeSet::first)
        .filter(
            other -> other.ticket.slots() == 0 && other.ticket.queue().equals(head.ticket.queue()))
        .min(ORDER)
        .orElse(head);
  }
}
