package org.jobd.daemon.core.admission;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.HostConfig;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/** Accounts for this host's slots and memory, and builds its {@link HostRecord}. */
public final class Capacity {
  /** The time constant of the kernel's one-minute load average. */
  private static final double LOAD_DECAY_MILLIS = 60_000;

  /** Limits detached jobs that take no slot, since no waiting caller bounds their number. */
  private static final int MAX_SLOTLESS = 256;

  private final String name;
  private final long boot;
  private final Clock clock;
  private final Map<String, Integer> usedByType = new HashMap<>();
  private final Set<Allocation> holders = new LinkedHashSet<>();
  private final Set<Allocation> holdingMemory = new LinkedHashSet<>();

  /**
   * The memory of jobs that ended since the last load sample. The next sample may not show it as
   * free yet, so it then moves to {@link #previouslyFreedBytes} for one more sample.
   */
  private long justFreedBytes;

  private long previouslyFreedBytes;

  /**
   * The most memory that has been free since the last time that no job held any. It bounds what
   * ending jobs can free, since a job may use less than it was promised.
   */
  private long idleFreeBytes;

  private final ExpectedMemory expectedMemory;
  private final ItemPool items = new ItemPool();
  private final SpeedEstimate speed = new SpeedEstimate();
  private final List<String> busyQueues = new ArrayList<>();
  private HostConfig config;
  private LoadSample sample;
  private boolean draining;
  private int usedSlots;
  private int slotlessJobs;
  private boolean ownerActive;
  private boolean exclusive;
  private HostAttributes attributes;
  private ViewSupport views = ViewSupport.NONE;

  /** Our jobs' part of the load average, which lingers long after they have ended. */
  private double ownLoad;

  private long ownLoadMillis;
  private long sequence;
  private long gossipVersion;
  private long gossipVersionMillis;

  /** The load at the time when the gossip version was last raised. */
  private HostRecord.Load publishedLoad;

  private int publishedUsedSlots;
  private HostAttributes publishedAttributes = HostAttributes.NONE;
  private long nextLoadEditionMillis;

  private @Nullable HostRecord record;

  public Capacity(String name, long boot, HostConfig config, LoadSample sample, Clock clock) {
    this.name = name;
    this.boot = boot;
    this.config = config;
    items.configure(config.items());
    this.sample = sample;
    this.idleFreeBytes = sample.memoryFreeBytes();
    this.expectedMemory = new ExpectedMemory(sample.memoryFreeBytes());
    this.clock = clock;
    this.ownLoadMillis = clock.millis();
    this.nextLoadEditionMillis = clock.millis();
    this.publishedLoad = load();
    this.attributes = new HostAttributes(config.labels(), Map.of(), Optional.empty());
  }

  HostConfig config() {
    return config;
  }

  void configure(HostConfig changed) {
    config = changed;
    items.configure(changed.items());
    attributes =
        new HostAttributes(config.labels(), attributes.metrics(), attributes.scriptError());
    publish();
  }

  void updateViews(ViewSupport support) {
    if (!support.equals(views)) {
      views = support;
      publish();
    }
  }

  void drain(boolean on) {
    draining = on;
    publish();
  }

  void updateSpeed(ToExecutor.SpeedSample fresh) {
    if (config.speed().isEmpty() && speed.add(fresh)) {
      record = null;
    }
  }

  ItemPool items() {
    return items;
  }

  ExpectedMemory expectedMemory() {
    return expectedMemory;
  }

  void updateLoad(LoadSample fresh) {
    sample = fresh;
    expectedMemory.sample(fresh.memoryFreeBytes());
    previouslyFreedBytes = justFreedBytes;
    justFreedBytes = 0;
    idleFreeBytes =
        Math.max(
            holdingMemory.isEmpty() && previouslyFreedBytes == 0 ? 0 : idleFreeBytes,
            fresh.memoryFreeBytes());
  }

  /** Returns whether anything changed. */
  boolean reserveForOwner(boolean on) {
    if (on == ownerActive) {
      return false;
    }
    ownerActive = on;
    publish();
    return true;
  }

  /** Returns whether anything changed. */
  boolean updateMetrics(Map<String, String> metrics, Optional<String> scriptError) {
    HostAttributes fresh = new HostAttributes(config.labels(), metrics, scriptError);
    if (fresh.equals(attributes)) {
      return false;
    }
    attributes = fresh;
    record = null;
    return true;
  }

  boolean isExcludedByOwner(Allocation allocation) {
    return ownerActive && !allocation.origin().equals(name);
  }

  /** Sets the allocation's size, and returns whether this host would grant it eventually. */
  boolean accepts(Allocation allocation) {
    Constraints constraints = computeSize(allocation);
    // A draining host lets a running job finish, which needs the job's ranks to start.
    boolean takesJobs =
        !draining
            || (constraints.isRank()
                && holders.stream().anyMatch(other -> other.ticket.detached()));
    return takesJobs
        && !isExcludedByOwner(allocation)
        && record().whyNever(constraints) == null
        && attributes.whyNotNow(constraints.resources().requirements()) == null;
  }

  Constraints computeSize(Allocation allocation) {
    Constraints constraints = allocation.ticket.constraints();
    allocation.slots = record().slotsFor(constraints);
    allocation.memoryBytes = record().memoryFor(constraints);
    return constraints;
  }

  /** Returns whether only slots or memory could keep the ticket waiting. */
  boolean waitsOnlyForResources(ToExecutor.Ticket ticket) {
    return !busyQueues.contains(ticket.queue())
        && (ticket.slots() > 0 || slotlessJobs < MAX_SLOTLESS);
  }

  FreeResources free() {
    return new FreeResources(
        this,
        exclusive ? Math.min(0, config.slots() - usedSlots) : config.slots() - usedSlots,
        freeMemoryBytes());
  }

  /** Returns what will be free once the load samples reflect the jobs that have just ended. */
  FreeResources freeSoon() {
    return new FreeResources(
        this,
        config.slots() - usedSlots,
        Math.min(idleFreeBytes, freeMemoryBytes() + justFreedBytes + previouslyFreedBytes));
  }

  int freeSlots(String type) {
    HostConfig.TypeLimit limit = config.types().get(type);
    return limit == null ? 0 : limit.slots() - usedByType.getOrDefault(type, 0);
  }

  /** Returns the grants and jobs that have slots. */
  Set<Allocation> holders() {
    return holders;
  }

  /** Returns whether the memory will be there once our own jobs have ended. */
  boolean willHaveMemoryFor(Allocation waiting) {
    return waiting.memoryBytes
        <= Math.min(
            idleFreeBytes,
            freeMemoryBytes()
                + justFreedBytes
                + previouslyFreedBytes
                + holdingMemory.stream().mapToLong(allocation -> allocation.memoryBytes).sum());
  }

  long leaseMillis(String submitter) {
    return submitter.equals(name) ? Timing.ENDLESS_LEASE_MILLIS : config.lostAfterMillis();
  }

  void take(Allocation allocation, long sinceMillis) {
    allocation.granted = true;
    items.hold(allocation.items);
    allocation.grantedMillis = sinceMillis;
    allocation.startLease(sinceMillis, leaseMillis(allocation.submitter.name));
    if (!allocation.ticket.queue().isEmpty()) {
      busyQueues.add(allocation.ticket.queue());
    }
    slotlessJobs += allocation.ticket.detached() && allocation.slots == 0 ? 1 : 0;
    hold(allocation);
  }

  /** Releases what a job keeps even while its slots are lent, such as its turn in a named queue. */
  void finish(Allocation allocation) {
    busyQueues.remove(allocation.ticket.queue());
    if (!allocation.items.isEmpty()) {
      items.release(allocation.items);
      record = null;
    }
    slotlessJobs -= allocation.ticket.detached() && allocation.slots == 0 ? 1 : 0;
    allocation.fairShare.leave();
  }

  void hold(Allocation allocation) {
    if (allocation.memoryBytes > 0) {
      holdingMemory.add(allocation);
    }
    if (allocation.slots > 0) {
      holders.add(allocation);
      expectedMemory.claim(allocation.ticket.expectedMemoryBytes());
      count(allocation, allocation.slots);
    }
  }

  void release(Allocation allocation) {
    justFreedBytes += holdingMemory.remove(allocation) ? allocation.memoryBytes : 0;
    if (holders.remove(allocation)) {
      expectedMemory.release(allocation.ticket.expectedMemoryBytes());
      count(allocation, -allocation.slots);
    }
  }

  private void count(Allocation allocation, int slots) {
    decayOwnLoad();
    usedSlots += slots;
    exclusive = allocation.ticket.resources().exclusive() ? slots > 0 : exclusive;
    usedByType.merge(allocation.type(), slots, Integer::sum);
    allocation.fairShare.countSlots(slots);
    record = null;
  }

  /**
   * Refreshes the record if the load has changed enough, and starts a new gossip version if due.
   */
  void tick() {
    decayOwnLoad();
    long now = clock.millis();
    HostRecord.Load load = load();
    if (now >= nextLoadEditionMillis
        && (usedSlots != publishedUsedSlots
            || !attributes.equals(publishedAttributes)
            || differ(load, publishedLoad))) {
      nextLoadEditionMillis = now + Timing.REISSUE_MILLIS;
      publish();
    } else if (now - gossipVersionMillis >= Timing.REISSUE_MILLIS) {
      publish();
    } else if (differ(load, record().load())
        || Math.abs(load.average() - record().load().average()) >= 0.1) {
      record = null;
    }
  }

  private static boolean differ(HostRecord.Load now, HostRecord.Load published) {
    return now.otherProcesses() != published.otherProcesses()
        || now.cpus() != published.cpus()
        || now.speed() != published.speed()
        || now.memoryTotalBytes() != published.memoryTotalBytes()
        || Math.abs(now.memoryFreeBytes() - published.memoryFreeBytes())
            > now.memoryTotalBytes() / 100;
  }

  /**
   * Raises the gossip version of the record. Each version is gossiped to every host, which is the
   * main cost of gossip in a large cluster.
   */
  private void publish() {
    gossipVersion++;
    gossipVersionMillis = clock.millis();
    publishedLoad = load();
    publishedUsedSlots = usedSlots;
    publishedAttributes = attributes;
    record = null;
  }

  HostRecord record() {
    if (record == null) {
      Map<String, HostRecord.TypeUse> types = new LinkedHashMap<>();
      config
          .types()
          .forEach(
              (type, limit) ->
                  types.put(
                      type,
                      new HostRecord.TypeUse(
                          Math.min(limit.slots(), config.slots()),
                          usedByType.getOrDefault(type, 0),
                          limit.memoryBytes(),
                          limit.template())));
      record =
          new HostRecord(
              name,
              boot,
              ++sequence,
              gossipVersion,
              draining,
              ownerActive,
              load(),
              config.slots(),
              usedSlots,
              types,
              items.use(),
              attributes,
              views);
    }
    return record;
  }

  private HostRecord.Load load() {
    int otherProcesses = (int) Math.round(Math.max(0, sample.loadAverage() - ownLoad));
    return new HostRecord.Load(
        sample.cpus(),
        (float) config.speed().orElse(speed.speed()),
        sample.loadAverage(),
        otherProcesses,
        sample.memoryTotalBytes(),
        freeMemoryBytes(),
        expectedMemory.usableBytes());
  }

  private void decayOwnLoad() {
    long now = clock.millis();
    ownLoad =
        usedSlots + (ownLoad - usedSlots) * Math.exp((ownLoadMillis - now) / LOAD_DECAY_MILLIS);
    ownLoadMillis = now;
  }

  /**
   * Returns the system's free memory less what new jobs have yet to take, but at most the memory
   * that has not been promised to any job.
   */
  private long freeMemoryBytes() {
    long rampingBytes = 0;
    long promisedBytes = 0;
    for (Allocation allocation : holdingMemory) {
      promisedBytes += allocation.memoryBytes;
      rampingBytes +=
          clock.millis() - allocation.grantedMillis < Timing.MEMORY_RAMP_MILLIS
              ? allocation.memoryBytes
              : 0;
    }
    return Math.max(
        0,
        Math.min(
            sample.memoryFreeBytes() - rampingBytes, sample.memoryTotalBytes() - promisedBytes));
  }
}
