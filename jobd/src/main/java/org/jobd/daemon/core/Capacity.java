package org.jobd.daemon.core;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.jsh.job.HostRecord;
import org.jspecify.annotations.Nullable;

/** Counts this host's slots and memory, and writes its record. */
final class Capacity {
  /** That of the kernel's one-minute load average. */
  private static final double LOAD_DECAY_MILLIS = 60_000;

  /** Detached jobs with no slot have no caller to bound their number. */
  private static final int MAX_SLOTLESS = 256;

  private final String name;
  private final long boot;
  private final Clock clock;
  private final Map<String, Integer> usedByType = new HashMap<>();
  private final Set<Slot> holdingMemory = new LinkedHashSet<>();
  private final List<String> busyQueues = new ArrayList<>();
  private Offer offer;
  private Reading reading;
  private boolean draining;
  private int used;
  private int detachedSlots;
  private int slotless;
  private boolean lastWasDetached;

  /** Our own part of the load average, which lingers in it long after the jobs have ended. */
  private double ownLoad;

  private long ownLoadMillis;
  private long sequence;
  private long edition;
  private long editionMillis;

  /** What the last edition said, and when one may next be spent on a mere change of load. */
  private HostRecord.Load published;

  private int publishedUse;
  private long quietUntilMillis;

  private @Nullable HostRecord record;

  Capacity(String name, long boot, Offer offer, Reading reading, Clock clock) {
    this.name = name;
    this.boot = boot;
    this.offer = offer;
    this.reading = reading;
    this.clock = clock;
    this.ownLoadMillis = clock.millis();
    this.quietUntilMillis = clock.millis();
    this.published = load();
  }

  Offer offer() {
    return offer;
  }

  void configure(Offer changed) {
    offer = changed;
    publish();
  }

  void drain(boolean on) {
    draining = on;
    publish();
  }

  void sense(Reading fresh) {
    reading = fresh;
  }

  /** Returns whether the ticket would be granted in time, however long that takes. */
  boolean accepts(ToExecutor.Ticket ticket) {
    HostRecord own = record();
    return !draining
        && own.types().containsKey(ticket.type())
        && (ticket.slots() == 0 || own.capacity(ticket.type()) >= ticket.slots());
  }

  boolean hasSlotsFor(ToExecutor.Ticket ticket) {
    if (busyQueues.contains(ticket.queue())) {
      return false;
    }
    return ticket.slots() == 0
        ? slotless < MAX_SLOTLESS
        : used + ticket.slots() <= offer.slots()
            && usedByType.getOrDefault(ticket.type(), 0) + ticket.slots() <= limit(ticket).slots();
  }

  boolean hasMemoryFor(ToExecutor.Ticket ticket) {
    return ticket.slots() == 0 || limit(ticket).memoryBytes() <= freeMemory();
  }

  /** Returns whether the memory will be there once our own jobs have ended. */
  boolean willHaveMemoryFor(ToExecutor.Ticket ticket) {
    return limit(ticket).memoryBytes()
        <= freeMemory() + holdingMemory.stream().mapToLong(slot -> slot.memoryBytes).sum();
  }

  void take(Slot slot) {
    slot.granted = true;
    slot.grantedMillis = clock.millis();
    slot.leaseMillis = offer.lostAfterMillis();
    slot.memoryBytes = slot.ticket.slots() == 0 ? 0 : limit(slot.ticket).memoryBytes();
    lastWasDetached = slot.ticket.slots() == 0 ? lastWasDetached : slot.ticket.detached();
    enter(slot);
    hold(slot);
  }

  /** Counts what a job keeps even while it has lent its slot. */
  void enter(Slot slot) {
    if (!slot.ticket.queue().isEmpty()) {
      busyQueues.add(slot.ticket.queue());
    }
    countDetached(slot.ticket, 1);
  }

  void leave(Slot slot) {
    busyQueues.remove(slot.ticket.queue());
    countDetached(slot.ticket, -1);
  }

  private void countDetached(ToExecutor.Ticket ticket, int sign) {
    if (ticket.detached()) {
      detachedSlots += sign * ticket.slots();
      slotless += ticket.slots() == 0 ? sign : 0;
    }
  }

  /**
   * Returns whether the next slot is a detached job's rather than an attached one's, if both wait.
   * It goes to the kind that has fewer, and then by turns.
   */
  boolean favoursDetached() {
    return 2 * detachedSlots == used ? !lastWasDetached : 2 * detachedSlots < used;
  }

  void hold(Slot slot) {
    if (slot.memoryBytes > 0) {
      holdingMemory.add(slot);
    }
    count(slot.ticket.type(), slot.ticket.slots());
  }

  void release(Slot slot) {
    holdingMemory.remove(slot);
    count(slot.ticket.type(), -slot.ticket.slots());
  }

  private void count(String type, int slots) {
    if (slots != 0) {
      decayOwnLoad();
      used += slots;
      usedByType.put(type, usedByType.getOrDefault(type, 0) + slots);
      record = null;
    }
  }

  /** Has the record issued again if the machine has changed enough to tell others, or it is old. */
  void tick() {
    decayOwnLoad();
    long now = clock.millis();
    HostRecord.Load load = load();
    if (now >= quietUntilMillis && (used != publishedUse || differ(load, published))) {
      quietUntilMillis = now + Timing.REISSUE_MILLIS;
      publish();
    } else if (now - editionMillis >= Timing.REISSUE_MILLIS) {
      publish();
    } else if (differ(load, record().load())
        || Math.abs(load.average() - record().load().average()) >= 0.1) {
      record = null;
    }
  }

  private static boolean differ(HostRecord.Load now, HostRecord.Load told) {
    return now.foreign() != told.foreign()
        || now.cpus() != told.cpus()
        || now.memoryTotalBytes() != told.memoryTotalBytes()
        || Math.abs(now.memoryFreeBytes() - told.memoryFreeBytes()) > now.memoryTotalBytes() / 100;
  }

  /** Has the next record passed on to every host, which in a large cluster is what gossip costs. */
  private void publish() {
    edition++;
    editionMillis = clock.millis();
    published = load();
    publishedUse = used;
    record = null;
  }

  HostRecord record() {
    if (record == null) {
      Map<String, HostRecord.TypeUse> types = new LinkedHashMap<>();
      offer
          .types()
          .forEach(
              (type, limit) ->
                  types.put(
                      type,
                      new HostRecord.TypeUse(
                          Math.min(limit.slots(), offer.slots()),
                          usedByType.getOrDefault(type, 0),
                          limit.memoryBytes())));
      record =
          new HostRecord(
              name, boot, ++sequence, edition, draining, load(), offer.slots(), used, types);
    }
    return record;
  }

  private HostRecord.Load load() {
    int foreign = (int) Math.round(Math.max(0, reading.loadAverage() - ownLoad));
    return new HostRecord.Load(
        reading.cpus(),
        (float) offer.speed(),
        reading.loadAverage(),
        foreign,
        reading.memoryTotalBytes(),
        freeMemory());
  }

  private void decayOwnLoad() {
    long now = clock.millis();
    ownLoad = used + (ownLoad - used) * Math.exp((ownLoadMillis - now) / LOAD_DECAY_MILLIS);
    ownLoadMillis = now;
  }

  /** What the system calls free, less what new jobs have yet to take, and never promised twice. */
  private long freeMemory() {
    long ramping = 0;
    long promised = 0;
    for (Slot slot : holdingMemory) {
      promised += slot.memoryBytes;
      ramping +=
          clock.millis() - slot.grantedMillis < Timing.MEMORY_RAMP_MILLIS ? slot.memoryBytes : 0;
    }
    return Math.max(
        0, Math.min(reading.memoryFreeBytes() - ramping, reading.memoryTotalBytes() - promised));
  }

  private Offer.TypeLimit limit(ToExecutor.Ticket ticket) {
    return requireNonNull(offer.types().get(ticket.type()));
  }
}
