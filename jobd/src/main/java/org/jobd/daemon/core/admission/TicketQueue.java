package org.jobd.daemon.core.admission;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.resource.Terms;
import org.jspecify.annotations.Nullable;

/** The order in which waiting tickets are granted. docs/scheduling.md gives the rules. */
final class TicketQueue {
  private static final Comparator<Slot> OLDEST =
      Comparator.<Slot>comparingLong(slot -> slot.sinceMillis)
          .thenComparingLong(slot -> slot.order);

  /** Tickets that differ only in age, so that the oldest speaks for all. */
  private record Kind(Party party, String type, int slots, String queue, Terms terms) {
    Kind(Slot slot) {
      this(slot.party, slot.type(), slot.ticket.slots(), slot.ticket.queue(), slot.ticket.terms());
    }
  }

  private final Capacity capacity;
  private final Clock clock;
  private final Map<Kind, TreeSet<Slot>> lines = new HashMap<>();

  /**
   * The ticket that slots are being kept for. Fairness cannot take its place from it, or it might
   * never have them all.
   */
  private @Nullable Slot gathering;

  private final Comparator<Slot> order =
      Comparator.<Slot>comparingInt(slot -> -slot.priority())
          .thenComparing(slot -> slot != gathering)
          .thenComparing(slot -> slot.party, Party.ORDER)
          .thenComparing(OLDEST);

  TicketQueue(Capacity capacity, Clock clock) {
    this.capacity = capacity;
    this.clock = clock;
  }

  void add(Slot slot) {
    lines.computeIfAbsent(new Kind(slot), kind -> new TreeSet<>(OLDEST)).add(slot);
  }

  void remove(Slot slot) {
    lines.computeIfPresent(
        new Kind(slot), (kind, line) -> line.remove(slot) && line.isEmpty() ? null : line);
    gathering = slot == gathering ? null : gathering;
  }

  /** Returns the ticket to grant now, if any. */
  @Nullable Slot next() {
    if (lines.isEmpty()) {
      return null;
    }
    Room room = capacity.room();
    List<Slot> heads = new ArrayList<>();
    for (TreeSet<Slot> line : lines.values()) {
      Slot head = line.first();
      if (!capacity.isTurnOf(head.ticket)) {
        continue;
      }
      if (head.width == 0) {
        return head; // it takes nothing from the others
      }
      if (room.hasSlot() && (room.fits(head) || isWorthWaitingFor(head, room))) {
        heads.add(head);
      }
    }
    heads.sort(order);
    return firstToFit(heads, room);
  }

  /**
   * Keeping slots idle does nothing for a job that waits for memory which others than our jobs
   * hold, or for one slot of its type, which will come with a slot of the host.
   */
  private boolean isWorthWaitingFor(Slot slot, Room room) {
    return (slot.width > 1 || room.fitsType(slot)) && capacity.willHaveMemoryFor(slot);
  }

  /** One may pass those that do not fit only if it is to end before any of them is due. */
  private @Nullable Slot firstToFit(List<Slot> heads, Room room) {
    long spareMillis = Long.MAX_VALUE;
    for (Slot head : heads) {
      long limit = head.holdMillis();
      if (!room.fits(head)) {
        gathering = spareMillis == Long.MAX_VALUE ? head : gathering;
        spareMillis = Math.min(spareMillis, millisUntilFit(head));
      } else if (spareMillis == Long.MAX_VALUE || (limit > 0 && limit <= spareMillis)) {
        return head;
      }
      if (spareMillis <= 0) {
        break;
      }
    }
    return null;
  }

  private long millisUntilFit(Slot waiting) {
    long now = clock.millis();
    Room room = capacity.room();
    for (Slot running :
        capacity.holders().stream().sorted(Comparator.comparingLong(Slot::dueMillis)).toList()) {
      room.free(running);
      if (room.fits(waiting)) {
        return Math.max(now, running.dueMillis()) - now;
      }
    }
    return 0;
  }

  /** Returns the tickets above a priority that wait for room alone, in their order. */
  List<Slot> above(int priority) {
    return lines.values().stream()
        .filter(
            line ->
                line.first().priority() > priority
                    && line.first().width > 0
                    && capacity.isTurnOf(line.first().ticket))
        .flatMap(Set::stream)
        .sorted(order)
        .toList();
  }
}
