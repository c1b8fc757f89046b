package org.jobd.daemon.core.admission;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Offer;
import org.jobd.daemon.model.Reading;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.Traits;
import org.jobd.jsh.resource.Needs;
import org.jspecify.annotations.Nullable;

/** Counts this host's slots and memory, and writes its record. */
public final class Capacity {
  /** That of the kernel's one-minute load average. */
  private static final double LOAD_DECAY_MILLIS = 60_000;

  /** Detached jobs with no slot have no caller to bound their number. */
  private static final int MAX_SLOTLESS = 256;

  private final String name;
  private final long boot;
  private final Clock clock;
  private final Map<String, Integer> usedByType = new HashMap<>();
  private final Set<Slot> holders = new LinkedHashSet<>();
  private final Set<Slot> holdingMemory = new LinkedHashSet<>();

  /**
   * Memory of jobs that have ended, which the next reading may not show as free, and the one after
   * will.
   */
  private long justFreedBytes;

  private long freedBytes;

  /** What was free when no job last held any. What jobs are promised, they need not have taken. */
  private long idleFreeBytes;

  private final List<String> busyQueues = new ArrayList<>();
  private Offer offer;
  private Reading reading;
  private boolean draining;
  private int used;
  private int slotless;
  private boolean ownerActive;
  private boolean exclusive;
  private Traits traits;

  /** Our own part of the load average, which lingers in it long after the jobs have ended. */
  private double ownLoad;

  private long ownLoadMillis;
  private long sequence;
  private long edition;
  private long editionMillis;

  /** What the last edition said, and when one may next be spent on a mere change of load. */
  private HostRecord.Load published;

  private int publishedUse;
  private Traits publishedTraits = Traits.NONE;
  private long quietUntilMillis;

  private @Nullable HostRecord record;

  public Capacity(String name, long boot, Offer offer, Reading reading, Clock clock) {
    this.name = name;
    this.boot = boot;
    this.offer = offer;
    this.reading = reading;
    this.idleFreeBytes = reading.memoryFreeBytes();
    this.clock = clock;
    this.ownLoadMillis = clock.millis();
    this.quietUntilMillis = clock.millis();
    this.published = load();
    this.traits = new Traits(offer.labels(), Map.of(), "");
  }

  Offer offer() {
    return offer;
  }

  void configure(Offer changed) {
    offer = changed;
    traits = new Traits(offer.labels(), traits.metrics(), traits.trouble());
    publish();
  }

  void drain(boolean on) {
    draining = on;
    publish();
  }

  void sense(Reading fresh) {
    reading = fresh;
    freedBytes = justFreedBytes;
    justFreedBytes = 0;
    idleFreeBytes =
        Math.max(
            holdingMemory.isEmpty() && freedBytes == 0 ? 0 : idleFreeBytes,
            fresh.memoryFreeBytes());
  }

  /** Returns whether that is news. */
  boolean reserveForOwner(boolean on) {
    if (on == ownerActive) {
      return false;
    }
    ownerActive = on;
    publish();
    return true;
  }

  /** Returns whether that is news. */
  boolean measure(Map<String, String> metrics, String trouble) {
    Traits fresh = new Traits(offer.labels(), metrics, trouble);
    if (fresh.equals(traits)) {
      return false;
    }
    traits = fresh;
    record = null;
    return true;
  }

  boolean isUnwelcome(Slot slot) {
    return ownerActive && !slot.origin().equals(name);
  }

  /**
   * Works out what a ticket would take. Returns whether it would be granted in time, however long
   * that takes.
   */
  boolean accepts(Slot slot) {
    Needs needs = size(slot);
    // A job that runs is left to finish, which it cannot without its ranks.
    boolean open =
        !draining
            || (needs.isRank()
                && holders.stream().anyMatch(other -> other.ticket.terms().ranks() > 0));
    return open
        && !isUnwelcome(slot)
        && record().whyNever(needs) == null
        && traits.whyNotNow(needs.terms().requirements()) == null;
  }

  Needs size(Slot slot) {
    Needs needs = slot.ticket.needs();
    slot.width = record().slotsFor(needs);
    slot.memoryBytes = record().memoryFor(needs);
    return needs;
  }

  /** Returns whether only slots or memory could keep the ticket waiting. */
  boolean isTurnOf(ToExecutor.Ticket ticket) {
    return !busyQueues.contains(ticket.queue()) && (ticket.slots() > 0 || slotless < MAX_SLOTLESS);
  }

  Room room() {
    return new Room(
        this, exclusive ? Math.min(0, offer.slots() - used) : offer.slots() - used, freeMemory());
  }

  /** Returns it as it will be once the readings have caught up. */
  Room roomSoon() {
    return new Room(
        this,
        offer.slots() - used,
        Math.min(idleFreeBytes, freeMemory() + justFreedBytes + freedBytes));
  }

  int freeSlots(String type) {
    Offer.TypeLimit limit = offer.types().get(type);
    return limit == null ? 0 : limit.slots() - usedByType.getOrDefault(type, 0);
  }

  /** Returns the grants and jobs that have slots. */
  Set<Slot> holders() {
    return holders;
  }

  /** Returns whether the memory will be there once our own jobs have ended. */
  boolean willHaveMemoryFor(Slot waiting) {
    return waiting.memoryBytes
        <= Math.min(
            idleFreeBytes,
            freeMemory()
                + justFreedBytes
                + freedBytes
                + holdingMemory.stream().mapToLong(slot -> slot.memoryBytes).sum());
  }

  void take(Slot slot, long sinceMillis) {
    slot.granted = true;
    slot.grantedMillis = sinceMillis;
    slot.leaseFromMillis = sinceMillis;
    slot.leaseMillis =
        slot.origin().equals(name) ? Timing.ENDLESS_LEASE_MILLIS : offer.lostAfterMillis();
    if (!slot.ticket.queue().isEmpty()) {
      busyQueues.add(slot.ticket.queue());
    }
    slotless += slot.ticket.detached() && slot.width == 0 ? 1 : 0;
    hold(slot);
  }

  /** Gives back what a job keeps even while it has lent its slot. */
  void leave(Slot slot) {
    busyQueues.remove(slot.ticket.queue());
    slotless -= slot.ticket.detached() && slot.width == 0 ? 1 : 0;
    slot.party.leave();
  }

  void hold(Slot slot) {
    if (slot.memoryBytes > 0) {
      holdingMemory.add(slot);
    }
    if (slot.width > 0) {
      holders.add(slot);
      count(slot, slot.width);
    }
  }

  void release(Slot slot) {
    justFreedBytes += holdingMemory.remove(slot) ? slot.memoryBytes : 0;
    if (holders.remove(slot)) {
      count(slot, -slot.width);
    }
  }

  private void count(Slot slot, int slots) {
    decayOwnLoad();
    used += slots;
    exclusive = slot.ticket.terms().exclusive() ? slots > 0 : exclusive;
    usedByType.merge(slot.type(), slots, Integer::sum);
    slot.party.count(slots);
    record = null;
  }

  /** Has the record issued again if the machine has changed enough to tell others, or it is old. */
  void tick() {
    decayOwnLoad();
    long now = clock.millis();
    HostRecord.Load load = load();
    if (now >= quietUntilMillis
        && (used != publishedUse || !traits.equals(publishedTraits) || differ(load, published))) {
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
    publishedTraits = traits;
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
                          limit.memoryBytes(),
                          limit.template())));
      record =
          new HostRecord(
              name,
              boot,
              ++sequence,
              edition,
              draining,
              ownerActive,
              load(),
              offer.slots(),
              used,
              types,
              traits);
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
}
