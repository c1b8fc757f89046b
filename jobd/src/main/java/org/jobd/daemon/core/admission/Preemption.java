package org.jobd.daemon.core.admission;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * The first waiting ticket that evictions would make room for, and the jobs that would have to go.
 *
 * <p>A job waits at several hosts, and must not clear them all. So a host only offers to evict, and
 * the submitter takes one offer for each job.
 */
record Preemption(Slot ticket, List<Slot> victims) {
  /** The least urgent goes first, and then the one that has least work to lose. */
  private static final Comparator<Slot> VICTIMS =
      Comparator.comparingInt(Slot::priority)
          .thenComparingLong(slot -> -slot.grantedMillis)
          .thenComparingLong(slot -> -slot.order);

  static Optional<Preemption> find(TicketQueue queue, Capacity capacity) {
    List<Slot> candidates =
        capacity.holders().stream().filter(Slot::canBePreempted).sorted(VICTIMS).toList();
    if (candidates.isEmpty()) {
      return Optional.empty();
    }
    Room room = capacity.roomSoon();
    capacity.holders().stream().filter(slot -> slot.evicted).forEach(room::free);
    for (Slot waiting : queue.above(candidates.get(0).priority())) {
      if (room.fits(waiting)) {
        room.take(waiting); // earlier evictions are making room for it
      } else if (capacity.willHaveMemoryFor(waiting)
          && (waiting.width > 1
              || room.fitsType(waiting)
              || candidates.stream().anyMatch(slot -> slot.type().equals(waiting.type())))) {
        // Room for any later one would be kept for this one.
        return Optional.of(new Preemption(waiting, victims(waiting, candidates, room)))
            .filter(found -> !found.victims.isEmpty());
      }
    }
    return Optional.empty();
  }

  private static List<Slot> victims(Slot waiting, List<Slot> candidates, Room room) {
    Deque<Slot> taken = new ArrayDeque<>();
    for (Slot candidate : candidates) {
      if (candidate.priority() < waiting.priority() && !room.fits(waiting)) {
        room.free(candidate);
        taken.push(candidate);
      }
    }
    if (!room.fits(waiting)) {
      return List.of();
    }
    // A later victim may have made an earlier one needless.
    List<Slot> victims = new ArrayList<>();
    for (Slot victim : taken) {
      room.take(victim);
      if (!room.fits(waiting)) {
        room.free(victim);
        victims.add(victim);
      }
    }
    return victims;
  }
}
