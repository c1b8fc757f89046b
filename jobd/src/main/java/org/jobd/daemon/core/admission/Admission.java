package org.jobd.daemon.core.admission;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.HostConfig;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.ViewSupport;
import org.jspecify.annotations.Nullable;

/**
 * Admission control: decides which tickets get this host's slots, and keeps submitters informed.
 * Gossip is only a hint and this class is the authority, so no job starts past a limit, whatever
 * other hosts believe.
 */
public final class Admission {
  /** Bounds a submitter's tickets and attached jobs: one for each launcher it can serve. */
  static final int MAX_PER_SUBMITTER = 4096;

  private final Capacity capacity;
  private final Clock clock;
  private final Network network;
  private final TicketQueue queue;
  private final FairShareNode fairShareRoot = new FairShareNode(null);
  private final Map<String, SubmitterSession> sessions = new LinkedHashMap<>();
  private final Set<Allocation> running = new HashSet<>();
  private long arrivals;
  private boolean isClosed;

  public Admission(Capacity capacity, Clock clock, Network network) {
    this.capacity = capacity;
    this.clock = clock;
    this.network = network;
    this.queue = new TicketQueue(capacity, clock);
  }

  /** A submitter's link has opened. Any earlier link from that host must have been closed. */
  public void connected(String host) {
    SubmitterSession submitter = new SubmitterSession(host);
    sessions.put(host, submitter);
    sendHeartbeat(submitter);
    sendRecord(submitter);
  }

  /**
   * A submitter's link has closed, which voids its tickets. Its jobs keep their slots until they
   * have been reaped.
   */
  public void disconnected(String host) {
    SubmitterSession submitter = sessions.remove(host);
    if (submitter != null) {
      submitter.connected = false;
      List.copyOf(submitter.tickets.values()).forEach(this::drop);
      grant();
    }
  }

  /** Returns the ticket behind a grant, or null if the grant is void. */
  public ToExecutor.@Nullable Ticket grantedTicket(String host, long ticket) {
    Allocation allocation = find(host, ticket);
    return allocation == null || !allocation.granted ? null : allocation.ticket;
  }

  /** Returns whether a ticket waits for its turn, and its command is to start when that comes. */
  public boolean isQueuedEarlyStart(String host, long ticket) {
    Allocation allocation = find(host, ticket);
    return allocation != null && !allocation.granted && allocation.ticket.earlyStart().isPresent();
  }

  /** Uses a grant. Returns null if the grant is void, in which case the job must not start. */
  public @Nullable Allocation claim(String host, long ticket, Allocation.Holder holder) {
    Allocation allocation = find(host, ticket);
    if (allocation == null || !allocation.granted) {
      return null;
    }
    allocation.submitter.tickets.remove(ticket);
    allocation.submitter.running += allocation.ticket.detached() ? 0 : 1;
    allocation.holder = holder;
    running.add(allocation);
    return allocation;
  }

  /** Allocates slots to a job that is already running, even if the host is full. */
  Allocation adopt(
      String origin,
      ToExecutor.Ticket ticket,
      Allocation.Holder holder,
      Map<String, List<String>> items,
      long sinceMillis) {
    SubmitterSession disconnectedSession = new SubmitterSession(origin);
    disconnectedSession.connected = false;
    Allocation allocation =
        new Allocation(
            disconnectedSession,
            ticket,
            fairShareRoot.join(ticket.originOr(origin), ticket),
            sinceMillis,
            ++arrivals);
    allocation.holder = holder;
    allocation.items = items;
    capacity.computeSize(allocation);
    capacity.take(allocation, sinceMillis);
    running.add(allocation);
    return allocation;
  }

  boolean isConnected(String host) {
    return sessions.containsKey(host);
  }

  public List<String> submitters() {
    return List.copyOf(sessions.keySet());
  }

  /** Frees a claimed allocation, whose job has been reaped or never started. */
  public void release(Allocation allocation) {
    if (running.remove(allocation)) {
      allocation.submitter.running -= allocation.ticket.detached() ? 0 : 1;
      capacity.finish(allocation);
      if (allocation.loans == 0) {
        capacity.release(allocation);
      }
      grant();
      sendRecord(allocation.submitter);
    }
  }

  /**
   * Frees the slots of a job that only waits for jobs of its own, which could otherwise deadlock
   * waiting for those slots. The returned action takes the slots back at once, even if the host is
   * full by then.
   */
  public Runnable lend(String jobId, String user) {
    Allocation allocation = heldBy(jobId, user);
    if (allocation == null) {
      return () -> {};
    }
    if (allocation.loans++ == 0) {
      capacity.release(allocation);
      grant();
      sessions.values().forEach(this::sendRecord);
    }
    return () -> {
      if (running.contains(allocation) && --allocation.loans == 0) {
        capacity.hold(allocation);
      }
    };
  }

  /** Returns whether some other job, on any host, holds a slot while it waits for this one. */
  public boolean isNested(String jobId, String user) {
    Allocation allocation = heldBy(jobId, user);
    return allocation != null && allocation.holder.nested() && allocation.ticket.slots() == 0;
  }

  private @Nullable Allocation heldBy(String jobId, String user) {
    return running.stream()
        .filter(
            allocation -> allocation.holder.jobId().equals(jobId) && allocation.user().equals(user))
        .findAny()
        .orElse(null);
  }

  public void updateLoad(LoadSample sample) {
    capacity.updateLoad(sample);
    grant();
  }

  public void updateSpeed(ToExecutor.SpeedSample sample) {
    capacity.updateSpeed(sample);
  }

  /** Takes the values of this host's metrics, and any error from the scripts that measure them. */
  public void updateMetrics(Map<String, String> metrics, Optional<String> scriptError) {
    if (capacity.updateMetrics(metrics, scriptError)) {
      recheckTickets();
    }
  }

  /** Stops or resumes taking jobs that were submitted elsewhere. */
  void reserveForOwner(boolean on) {
    if (capacity.reserveForOwner(on)) {
      recheckTickets();
    }
  }

  /** Stops or resumes taking jobs. Running jobs are left to finish. */
  public void drain(boolean on) {
    capacity.drain(on || isClosed);
    recheckTickets();
  }

  /** Drains for good, because the daemon is stopping. */
  public void close() {
    isClosed = true;
    drain(true);
  }

  /** Says whether this host can make views. Other hosts hear of a change within a tick. */
  public void updateViews(ViewSupport support) {
    capacity.updateViews(support);
  }

  public boolean isClosed() {
    return isClosed;
  }

  /** Returns how many jobs and tasks have asked for room here so far. */
  public long arrivals() {
    return arrivals;
  }

  /** Returns whether no attached job runs here. */
  public boolean isIdle() {
    return running.stream().allMatch(allocation -> allocation.ticket.detached());
  }

  public void configure(HostConfig config) {
    capacity.configure(config);
    recheckTickets();
  }

  public void enqueue(String host, ToExecutor.Ticket ticket) {
    SubmitterSession submitter = sessions.get(host);
    if (submitter == null || submitter.tickets.containsKey(ticket.id())) {
      return;
    }
    Allocation allocation =
        new Allocation(
            submitter,
            ticket,
            fairShareRoot.join(ticket.originOr(host), ticket),
            clock.millis() - ticket.ageMillis(),
            ++arrivals);
    if (!capacity.accepts(allocation)
        || (ticket.slots() == 0 && !ticket.resources().items().isEmpty())
        || ticket.earlyStart().filter(this::isTooOld).isPresent()
        || submitter.tickets.size() + submitter.running >= MAX_PER_SUBMITTER) {
      refuse(allocation);
      return;
    }
    submitter.tickets.put(ticket.id(), allocation);
    if (ticket.slots() == 0 && !ticket.detached()) {
      grant(allocation);
      return;
    }
    queue.add(allocation);
    grant();
    if (!allocation.granted) {
      answer(allocation, ToSubmitter.Verdict.QUEUED);
      offerEviction();
    }
  }

  /** A job that started on the rest of such a lease might be killed before the first renewal. */
  private boolean isTooOld(Lease lease) {
    return clock.millis() - lease.stampMillis() > lease.millis() / 2;
  }

  /** Takes back the grants that are in a ticket's way, and returns the jobs to evict for it. */
  public List<Allocation> makeRoomFor(String host, long ticket) {
    Allocation allocation = find(host, ticket);
    List<Allocation> victims =
        Preemption.find(queue, capacity)
            .filter(found -> found.ticket() == allocation)
            .map(Preemption::victims)
            .orElse(List.of());
    victims.stream().filter(victim -> !running.contains(victim)).forEach(this::refuse);
    grant();
    return victims;
  }

  public void offerEviction() {
    Preemption.find(queue, capacity)
        .map(Preemption::ticket)
        .filter(allocation -> clock.millis() >= allocation.nextEvictionOfferMillis)
        .ifPresent(
            allocation -> {
              allocation.nextEvictionOfferMillis = clock.millis() + Timing.EVICTION_OFFER_MILLIS;
              answer(allocation, ToSubmitter.Verdict.EVICTABLE);
            });
  }

  public void keepGrant(String host, long ticket) {
    Allocation allocation = find(host, ticket);
    if (allocation != null && allocation.granted) {
      allocation.grantedMillis = clock.millis();
      allocation.awaitingOtherHosts = true;
    }
  }

  /**
   * The submitter has echoed a heartbeat with this stamp. That extends the leases of its jobs that
   * have yet to start, which may be waiting for a slot or be delayed by bulk data.
   */
  public void echoed(String host, long stampMillis) {
    SubmitterSession submitter = sessions.get(host);
    if (submitter != null) {
      submitter.tickets.values().forEach(allocation -> allocation.extendLease(stampMillis));
    }
  }

  public void withdraw(String host, long ticket) {
    Allocation allocation = find(host, ticket);
    if (allocation != null && allocation.ticket.earlyStart().isPresent()) {
      refuse(allocation); // the answer also ends the wait of the ticket's command
      grant();
    } else if (allocation != null) {
      drop(allocation);
      grant();
      if (allocation.granted) {
        sendRecord(allocation.submitter);
      }
    }
  }

  public void tick() {
    long now = clock.millis();
    capacity.tick();
    fairShareRoot.prune();
    for (SubmitterSession submitter : sessions.values()) {
      if (network.isReceivingBulk(submitter.name)) {
        // A job's start message may be part of that data, or stuck behind it.
        submitter.tickets.values().forEach(allocation -> allocation.grantedMillis = now);
      }
      // A submitter that lets one grant expire would let its others expire too, each wasting a
      // slot.
      if (submitter.tickets.values().stream()
          .anyMatch(
              allocation ->
                  allocation.granted
                      && now - allocation.grantedMillis >= Timing.GRANT_TIMEOUT_MILLIS)) {
        List.copyOf(submitter.tickets.values()).forEach(this::refuse);
      }
    }
    grant();
    offerEviction();
    for (SubmitterSession submitter : sessions.values()) {
      sendRecord(submitter);
      long sinceHeartbeatMillis = now - submitter.heartbeatMillis;
      if (needsLeases(submitter)
          ? sinceHeartbeatMillis >= Timing.BUSY_HEARTBEAT_MILLIS
          : sinceHeartbeatMillis >= Timing.CLOCK_SAMPLE_MILLIS
              || now - submitter.sentMillis >= Timing.IDLE_HEARTBEAT_MILLIS) {
        sendHeartbeat(submitter);
      }
    }
  }

  private void sendHeartbeat(SubmitterSession submitter) {
    submitter.heartbeatMillis = clock.millis();
    send(
        submitter,
        new ToSubmitter.Heartbeat(
            submitter.heartbeatMillis, clock.wallMillis(), needsLeases(submitter)));
  }

  private boolean needsLeases(SubmitterSession submitter) {
    return submitter.running > 0 || network.isReceivingBulk(submitter.name);
  }

  private void recheckTickets() {
    for (SubmitterSession submitter : sessions.values()) {
      submitter.tickets.values().stream()
          .filter(
              allocation ->
                  allocation.granted
                      ? capacity.isExcludedByOwner(allocation)
                      : !capacity.accepts(allocation))
          .toList()
          .forEach(this::refuse);
    }
    grant();
    sessions.values().forEach(this::sendRecord);
  }

  private void grant() {
    for (Allocation next; (next = queue.next()) != null; ) {
      queue.remove(next);
      grant(next);
    }
  }

  private void grant(Allocation allocation) {
    if (!allocation.ticket.resources().items().isEmpty()) {
      allocation.items = capacity.items().choose(allocation.ticket.resources().items());
    }
    capacity.take(allocation, clock.millis());
    answer(allocation, ToSubmitter.Verdict.GRANTED);
  }

  private void refuse(Allocation allocation) {
    drop(allocation);
    answer(allocation, ToSubmitter.Verdict.REFUSED);
  }

  private void drop(Allocation allocation) {
    allocation.submitter.tickets.remove(allocation.ticket.id());
    if (allocation.granted) {
      capacity.finish(allocation);
      capacity.release(allocation);
    } else {
      queue.remove(allocation);
      allocation.fairShare.leave();
    }
  }

  private @Nullable Allocation find(String host, long ticket) {
    SubmitterSession submitter = sessions.get(host);
    return submitter == null ? null : submitter.tickets.get(ticket);
  }

  private void answer(Allocation allocation, ToSubmitter.Verdict verdict) {
    HostRecord record = capacity.record();
    allocation.submitter.sentSequence = record.sequence();
    send(
        allocation.submitter,
        new ToSubmitter.TicketAnswer(
            allocation.ticket.id(),
            verdict,
            new Lease(clock.millis(), capacity.leaseMillis(allocation.submitter.name)),
            record));
  }

  private void sendRecord(SubmitterSession submitter) {
    HostRecord record = capacity.record();
    if (submitter.sentSequence != record.sequence()) {
      submitter.sentSequence = record.sequence();
      send(submitter, new ToSubmitter.OwnRecord(record));
    }
  }

  private void send(SubmitterSession submitter, ToSubmitter message) {
    if (submitter.connected) {
      submitter.sentMillis = clock.millis();
      network.reply(submitter.name, message);
    }
  }
}
