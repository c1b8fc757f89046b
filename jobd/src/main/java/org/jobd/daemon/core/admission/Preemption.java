package org.jobd.daemon.core.admission;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * A plan for eviction: the first waiting ticket that evictions would make room for, and the jobs
 * that would have to go.
 *
 * <p>A job waits at several hosts, and must not cause evictions at all of them. So a host only
 * offers to evict, and the submitter accepts one offer for each job.
 */
record Preemption(Allocation ticket, List<Allocation> victims) {
  /** The job of lowest priority is evicted first, and then the job that has least work to lose. */
  private static final Comparator<Allocation> VICTIM_ORDER =
      Comparator.comparingInt(Allocation::priority)
          .thenComparingLong(allocation -> -allocation.grantedMillis)
          .thenComparingLong(allocation -> -allocation.order);

  static Optional<Preemption> find(TicketQueue queue, Capacity capacity) {
    List<Allocation> candidates =
        capacity.holders().stream()
            .filter(Allocation::canBePreempted)
            .sorted(VICTIM_ORDER)
            .toList();
    if (candidates.isEmpty()) {
      return Optional.empty();
    }
    FreeResources free = capacity.freeSoon();
    capacity.holders().stream().filter(allocation -> allocation.evicted).forEach(free::free);
    for (Allocation waiting : queue.above(candidates.get(0).priority())) {
      if (free.fits(waiting)) {
        free.take(waiting); // earlier evictions are making room for it
      } else if (capacity.willHaveMemoryFor(waiting)
          && (waiting.slots > 1
              || free.fitsType(waiting)
              || candidates.stream()
                  .anyMatch(allocation -> allocation.type().equals(waiting.type())))) {
        // Stop here: any room made for a later ticket would be reserved for this ticket.
        return Optional.of(new Preemption(waiting, victims(waiting, candidates, free)))
            .filter(found -> !found.victims.isEmpty());
      }
    }
    return Optional.empty();
  }

  private static List<Allocation> victims(
      Allocation waiting, List<Allocation> candidates, FreeResources free) {
    Deque<Allocation> taken = new ArrayDeque<>();
    for (Allocation candidate : candidates) {
      if (candidate.priority() < waiting.priority() && !free.fits(waiting)) {
        free.free(candidate);
        taken.push(candidate);
      }
    }
    if (!free.fits(waiting)) {
      return List.of();
    }
    // A later victim may have made an earlier one needless.
    List<Allocation> victims = new ArrayList<>();
    for (Allocation victim : taken) {
      free.take(victim);
      if (!free.fits(waiting)) {
        free.free(victim);
        victims.add(victim);
      }
    }
    return victims;
  }
}
