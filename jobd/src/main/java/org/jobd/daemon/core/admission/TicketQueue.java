package org.jobd.daemon.core.admission;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.resource.ResourceRequest;
import org.jspecify.annotations.Nullable;

/** The waiting tickets, in granting order. docs/guides/scheduling.md gives the rules. */
final class TicketQueue {
  private static final Comparator<Allocation> OLDEST_FIRST =
      Comparator.<Allocation>comparingLong(allocation -> allocation.sinceMillis)
          .thenComparingLong(allocation -> allocation.order);

  /** Tickets of one kind differ only in age, so only the oldest needs to be considered. */
  private record Kind(
      FairShareNode fairShare,
      String type,
      int slots,
      String queue,
      ResourceRequest resources,
      long expectedMemoryBytes) {
    Kind(Allocation allocation) {
      this(
          allocation.fairShare,
          allocation.type(),
          allocation.ticket.slots(),
          allocation.ticket.queue(),
          allocation.ticket.resources(),
          allocation.ticket.expectedMemoryBytes());
    }
  }

  private final Capacity capacity;
  private final Clock clock;
  private final Map<Kind, TreeSet<Allocation>> byKind = new HashMap<>();

  /**
   * The ticket that free slots are being reserved for. Fair share cannot displace it, or a large
   * job might never get all its slots.
   */
  private @Nullable Allocation reservedFor;

  private final Comparator<Allocation> order =
      Comparator.<Allocation>comparingInt(allocation -> -allocation.priority())
          .thenComparing(allocation -> allocation != reservedFor)
          .thenComparing(allocation -> allocation.fairShare, FairShareNode.ORDER)
          .thenComparing(OLDEST_FIRST);

  TicketQueue(Capacity capacity, Clock clock) {
    this.capacity = capacity;
    this.clock = clock;
  }

  void add(Allocation allocation) {
    byKind
        .computeIfAbsent(new Kind(allocation), kind -> new TreeSet<>(OLDEST_FIRST))
        .add(allocation);
  }

  void remove(Allocation allocation) {
    byKind.computeIfPresent(
        new Kind(allocation),
        (kind, tickets) -> tickets.remove(allocation) && tickets.isEmpty() ? null : tickets);
    reservedFor = allocation == reservedFor ? null : reservedFor;
  }

  /** Returns the ticket to grant now, if any. */
  @Nullable Allocation next() {
    if (byKind.isEmpty()) {
      return null;
    }
    FreeResources free = capacity.free();
    List<Allocation> heads = new ArrayList<>();
    for (TreeSet<Allocation> tickets : byKind.values()) {
      Allocation head = tickets.first();
      if (!capacity.waitsOnlyForResources(head.ticket)) {
        continue;
      }
      if (head.slots == 0) {
        return head; // it takes no slot from other tickets
      }
      if (free.hasSlot() && (free.fits(head) || isWorthWaitingFor(head, free))) {
        heads.add(head);
      }
    }
    heads.sort(order);
    return firstToFit(withinExpectedMemory(withTheirItems(heads, free)), free);
  }

  /**
   * Leaves out the tickets that wait for items, and the later ones that want the same resource. So
   * items are kept for a job that needs several, while other jobs use the slots.
   */
  private static List<Allocation> withTheirItems(List<Allocation> heads, FreeResources free) {
    Set<String> awaited = new HashSet<>();
    List<Allocation> served = new ArrayList<>();
    for (Allocation head : heads) {
      awaited.addAll(free.lackingResources(head));
      if (Collections.disjoint(awaited, head.ticket.resources().items().keySet())) {
        served.add(head);
      }
    }
    return served;
  }

  /** Leaves out the tickets that wait for expected memory. No slots are kept idle for those. */
  private List<Allocation> withinExpectedMemory(List<Allocation> heads) {
    ExpectedMemory memory = capacity.expectedMemory();
    List<Allocation> within = new ArrayList<>();
    long firstWaitingBytes = 0;
    for (Allocation head : heads) {
      long bytes = head.ticket.expectedMemoryBytes();
      if (!memory.fits(bytes)) {
        firstWaitingBytes = firstWaitingBytes == 0 ? bytes : firstWaitingBytes;
      } else if (firstWaitingBytes == 0 || memory.mayPass(bytes, firstWaitingBytes)) {
        within.add(head);
      }
    }
    return within;
  }

  /**
   * Returns whether to keep slots idle for a ticket. That is useless if the ticket waits for memory
   * that other programs hold, or for a single slot of its type, since the job that frees that will
   * free a slot of the host too.
   */
  private boolean isWorthWaitingFor(Allocation allocation, FreeResources free) {
    return (allocation.slots > 1 || free.fitsType(allocation))
        && capacity.willHaveMemoryFor(allocation);
  }

  /**
   * Returns the first ticket that fits. It may pass tickets that do not fit (backfill) only if its
   * time limit ends before any of them could start.
   */
  private @Nullable Allocation firstToFit(List<Allocation> heads, FreeResources free) {
    long spareMillis = Long.MAX_VALUE;
    for (Allocation head : heads) {
      long limitMillis = head.maxHoldMillis();
      if (!free.fits(head)) {
        reservedFor = spareMillis == Long.MAX_VALUE ? head : reservedFor;
        spareMillis = Math.min(spareMillis, millisUntilFit(head));
      } else if (spareMillis == Long.MAX_VALUE || (limitMillis > 0 && limitMillis <= spareMillis)) {
        return head;
      }
      if (spareMillis <= 0) {
        break;
      }
    }
    return null;
  }

  private long millisUntilFit(Allocation waiting) {
    long now = clock.millis();
    FreeResources free = capacity.free();
    for (Allocation running :
        capacity.holders().stream()
            .sorted(Comparator.comparingLong(Allocation::expectedEndMillis))
            .toList()) {
      free.free(running);
      if (free.fits(waiting)) {
        return Math.max(now, running.expectedEndMillis()) - now;
      }
    }
    return 0;
  }

  /** Returns, in queue order, the tickets above a priority that wait only for slots or memory. */
  List<Allocation> above(int priority) {
    return byKind.values().stream()
        .filter(
            tickets ->
                tickets.first().priority() > priority
                    && tickets.first().slots > 0
                    && capacity.waitsOnlyForResources(tickets.first().ticket))
        .flatMap(Set::stream)
        .sorted(order)
        .toList();
  }
}
