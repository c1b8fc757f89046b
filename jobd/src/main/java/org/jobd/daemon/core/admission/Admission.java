package org.jobd.daemon.core.admission;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Offer;
import org.jobd.daemon.model.Reading;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose job runs here, and keeps submitters told. Gossip is only a hint; this is the
 * authority, so no job starts past a limit, whatever others believe.
 */
public final class Admission {
  /** One for each client that a submitter can have. */
  static final int MAX_PER_SUBMITTER = 4096;

  private final Capacity capacity;
  private final Clock clock;
  private final Network network;
  private final TicketQueue queue;
  private final Party everyone = new Party(null);
  private final Map<String, Subscriber> subscribers = new LinkedHashMap<>();
  private final Set<Slot> running = new HashSet<>();
  private long arrivals;
  private boolean closed;

  public Admission(Capacity capacity, Clock clock, Network network) {
    this.capacity = capacity;
    this.clock = clock;
    this.network = network;
    this.queue = new TicketQueue(capacity, clock);
  }

  /** A submitter's link has opened. Any earlier one from that host must have been closed. */
  public void connected(String host) {
    Subscriber submitter = new Subscriber(host);
    subscribers.put(host, submitter);
    beat(submitter);
    report(submitter);
  }

  /** Its tickets are void. Its jobs keep their slots until they have been reaped. */
  public void disconnected(String host) {
    Subscriber submitter = subscribers.remove(host);
    if (submitter != null) {
      submitter.connected = false;
      List.copyOf(submitter.tickets.values()).forEach(this::drop);
      grant();
    }
  }

  /** Returns what a grant was asked for, or null if it is void. */
  public ToExecutor.@Nullable Ticket granted(String host, long ticket) {
    Slot slot = find(host, ticket);
    return slot == null || !slot.granted ? null : slot.ticket;
  }

  /** Uses a grant. Returns null if it is void, in which case the job must not start. */
  public @Nullable Slot claim(String host, long ticket, Slot.Holder holder) {
    Slot slot = find(host, ticket);
    if (slot == null || !slot.granted) {
      return null;
    }
    slot.submitter.tickets.remove(ticket);
    slot.submitter.running += slot.ticket.detached() ? 0 : 1;
    slot.holder = holder;
    running.add(slot);
    return slot;
  }

  /** Gives a slot to a job that is running already, even if there is none to give. */
  Slot adopt(String origin, ToExecutor.Ticket ticket, Slot.Holder holder, long sinceMillis) {
    Subscriber earlier = new Subscriber(origin);
    earlier.connected = false;
    Slot slot = new Slot(earlier, ticket, everyone.join(origin, ticket), sinceMillis, ++arrivals);
    slot.holder = holder;
    capacity.size(slot);
    capacity.take(slot, sinceMillis);
    running.add(slot);
    return slot;
  }

  boolean isConnected(String host) {
    return subscribers.containsKey(host);
  }

  List<String> submitters() {
    return List.copyOf(subscribers.keySet());
  }

  /** The job in a claimed slot has been reaped, or never started. */
  public void release(Slot slot) {
    if (running.remove(slot)) {
      slot.submitter.running -= slot.ticket.detached() ? 0 : 1;
      capacity.leave(slot);
      if (slot.loans == 0) {
        capacity.release(slot);
      }
      grant();
      report(slot.submitter);
    }
  }

  /**
   * Frees the slot of a job that now only waits for jobs of its own, which could otherwise wait for
   * it in turn. The returned action takes the slot back at once, even if the host is full by then.
   */
  public Runnable lend(String jobId, String user) {
    Slot slot = heldBy(jobId, user);
    if (slot == null) {
      return () -> {};
    }
    if (slot.loans++ == 0) {
      capacity.release(slot);
      grant();
      subscribers.values().forEach(this::report);
    }
    return () -> {
      if (running.contains(slot) && --slot.loans == 0) {
        capacity.hold(slot);
      }
    };
  }

  /** Returns whether some other job, on any host, holds a slot while it waits for this one. */
  public boolean isNested(String jobId, String user) {
    Slot slot = heldBy(jobId, user);
    return slot != null && slot.holder.nested() && slot.ticket.slots() == 0;
  }

  private @Nullable Slot heldBy(String jobId, String user) {
    return running.stream()
        .filter(slot -> slot.holder.jobId().equals(jobId) && slot.user().equals(user))
        .findAny()
        .orElse(null);
  }

  public void sense(Reading reading) {
    capacity.sense(reading);
    grant();
  }

  /** Takes the values of this host's metrics, and what is wrong with its scripts. */
  public void measure(Map<String, String> metrics, String trouble) {
    if (capacity.measure(metrics, trouble)) {
      reconsider();
    }
  }

  /** Stops or resumes taking jobs that were submitted elsewhere. */
  void reserveForOwner(boolean on) {
    if (capacity.reserveForOwner(on)) {
      reconsider();
    }
  }

  /** Stops or resumes taking jobs. Those that run are left to finish. */
  public void drain(boolean on) {
    capacity.drain(on || closed);
    reconsider();
  }

  /** Drains for good, because the daemon is stopping. */
  public void close() {
    closed = true;
    drain(true);
  }

  public boolean closed() {
    return closed;
  }

  /** Returns whether no attached job runs here. */
  public boolean idle() {
    return running.stream().allMatch(slot -> slot.ticket.detached());
  }

  public void configure(Offer offer) {
    capacity.configure(offer);
    reconsider();
  }

  public void ticket(String host, ToExecutor.Ticket ticket) {
    Subscriber submitter = subscribers.get(host);
    if (submitter == null || submitter.tickets.containsKey(ticket.id())) {
      return;
    }
    Slot slot =
        new Slot(
            submitter,
            ticket,
            everyone.join(host, ticket),
            clock.millis() - ticket.ageMillis(),
            ++arrivals);
    if (!capacity.accepts(slot)
        || submitter.tickets.size() + submitter.running >= MAX_PER_SUBMITTER) {
      refuse(slot);
      return;
    }
    submitter.tickets.put(ticket.id(), slot);
    if (ticket.slots() == 0 && !ticket.detached()) {
      grant(slot);
      return;
    }
    queue.add(slot);
    grant();
    if (!slot.granted) {
      answer(slot, ToSubmitter.Verdict.QUEUED);
      offerEviction();
    }
  }

  /** Takes back the grants that are in a ticket's way, and returns the jobs to evict for it. */
  public List<Slot> makeRoomFor(String host, long ticket) {
    Slot slot = find(host, ticket);
    List<Slot> victims =
        Preemption.find(queue, capacity)
            .filter(found -> found.ticket() == slot)
            .map(Preemption::victims)
            .orElse(List.of());
    victims.stream().filter(victim -> !running.contains(victim)).forEach(this::refuse);
    grant();
    return victims;
  }

  public void offerEviction() {
    Preemption.find(queue, capacity)
        .map(Preemption::ticket)
        .filter(slot -> clock.millis() >= slot.offerMillis)
        .ifPresent(
            slot -> {
              slot.offerMillis = clock.millis() + Timing.OFFER_MILLIS;
              answer(slot, ToSubmitter.Verdict.EVICTABLE);
            });
  }

  public void keep(String host, long ticket) {
    Slot slot = find(host, ticket);
    if (slot != null && slot.granted) {
      slot.grantedMillis = clock.millis();
      slot.kept = true;
    }
  }

  /**
   * The submitter had heard us at this time, which extends the leases of the jobs that it is about
   * to start.
   */
  public void echoed(String host, long stampMillis) {
    Subscriber submitter = subscribers.get(host);
    if (submitter != null && network.isReceivingBulk(host)) {
      submitter
          .tickets
          .values()
          .forEach(slot -> slot.leaseFromMillis = Math.max(slot.leaseFromMillis, stampMillis));
    }
  }

  public void withdraw(String host, long ticket) {
    Slot slot = find(host, ticket);
    if (slot != null) {
      drop(slot);
      grant();
      if (slot.granted) {
        report(slot.submitter);
      }
    }
  }

  public void tick() {
    long now = clock.millis();
    capacity.tick();
    everyone.prune();
    for (Subscriber submitter : subscribers.values()) {
      if (network.isReceivingBulk(submitter.name)) {
        // The start of a job may be a part of that data, or wait behind it.
        submitter.tickets.values().forEach(slot -> slot.grantedMillis = now);
      }
      // One that lets a grant lapse would let its others lapse too, each holding a slot in turn.
      if (submitter.tickets.values().stream()
          .anyMatch(slot -> slot.granted && now - slot.grantedMillis >= Timing.GRANT_MILLIS)) {
        List.copyOf(submitter.tickets.values()).forEach(this::refuse);
      }
    }
    grant();
    offerEviction();
    for (Subscriber submitter : subscribers.values()) {
      report(submitter);
      long sinceBeat = now - submitter.beatMillis;
      if (needsLeases(submitter)
          ? sinceBeat >= Timing.BUSY_BEAT_MILLIS
          : sinceBeat >= Timing.CLOCK_MILLIS
              || now - submitter.sentMillis >= Timing.IDLE_BEAT_MILLIS) {
        beat(submitter);
      }
    }
  }

  private void beat(Subscriber submitter) {
    submitter.beatMillis = clock.millis();
    send(
        submitter,
        new ToSubmitter.Beat(submitter.beatMillis, clock.wallMillis(), needsLeases(submitter)));
  }

  private boolean needsLeases(Subscriber submitter) {
    return submitter.running > 0 || network.isReceivingBulk(submitter.name);
  }

  private void reconsider() {
    for (Subscriber submitter : subscribers.values()) {
      submitter.tickets.values().stream()
          .filter(slot -> slot.granted ? capacity.isUnwelcome(slot) : !capacity.accepts(slot))
          .toList()
          .forEach(this::refuse);
    }
    grant();
    subscribers.values().forEach(this::report);
  }

  private void grant() {
    for (Slot next; (next = queue.next()) != null; ) {
      queue.remove(next);
      grant(next);
    }
  }

  private void grant(Slot slot) {
    capacity.take(slot, clock.millis());
    answer(slot, ToSubmitter.Verdict.GRANTED);
  }

  private void refuse(Slot slot) {
    drop(slot);
    answer(slot, ToSubmitter.Verdict.REFUSED);
  }

  private void drop(Slot slot) {
    slot.submitter.tickets.remove(slot.ticket.id());
    if (slot.granted) {
      capacity.leave(slot);
      capacity.release(slot);
    } else {
      queue.remove(slot);
      slot.party.leave();
    }
  }

  private @Nullable Slot find(String host, long ticket) {
    Subscriber submitter = subscribers.get(host);
    return submitter == null ? null : submitter.tickets.get(ticket);
  }

  private void answer(Slot slot, ToSubmitter.Verdict verdict) {
    HostRecord record = capacity.record();
    slot.submitter.sequence = record.sequence();
    send(
        slot.submitter,
        new ToSubmitter.Answer(slot.ticket.id(), verdict, slot.leaseMillis, record));
  }

  private void report(Subscriber submitter) {
    HostRecord record = capacity.record();
    if (submitter.sequence != record.sequence()) {
      submitter.sequence = record.sequence();
      send(submitter, new ToSubmitter.Report(record));
    }
  }

  private void send(Subscriber submitter, ToSubmitter message) {
    if (submitter.connected) {
      submitter.sentMillis = clock.millis();
      network.reply(submitter.name, message);
    }
  }
}
