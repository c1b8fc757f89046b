package org.jobd.daemon.core.admission;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * A ticket as the executing host tracks it: first a place in the queue, and then the slots and
 * memory that its job runs in.
 */
public final class Allocation {
  /**
   * The job that has claimed an allocation.
   *
   * @param user the account that the job runs under here
   * @param nested whether the job was started from inside another job
   * @param task the names of a detached task, to show while the host that keeps it is away
   */
  public record Holder(
      String jobId, String user, boolean nested, Optional<RunStart.TaskName> task) {
    public Holder(String jobId, String user, boolean nested) {
      this(jobId, user, nested, Optional.empty());
    }
  }

  final SubmitterSession submitter;
  final ToExecutor.Ticket ticket;

  /** When the job began to wait, by this host's clock. */
  final long sinceMillis;

  /** Breaks ties, in the order of arrival. */
  final long order;

  boolean granted;
  long grantedMillis;
  private long leaseMillis;

  /** The last time at which the submitter is known to have heard us, up to the job's start. */
  private long leaseFromMillis = Long.MIN_VALUE;

  final FairShareNode fairShare;

  /** The slots that the job takes on this host. Slots and memory are fixed once granted. */
  int slots;

  long memoryBytes;

  /** The items of named resources that the job holds. */
  Map<String, List<String>> items = Map.of();

  /** The detached task here that started this job, and whose items and memory it may use. */
  private Optional<Allocation> parent = Optional.empty();

  /** Whether the grant is being kept for a multi-host job that still waits for other hosts. */
  boolean awaitingOtherHosts;

  /** Whether the job's eviction has begun. */
  boolean evicted;

  /** When the submitter may next be offered an eviction for this ticket. */
  long nextEvictionOfferMillis = Long.MIN_VALUE;

  Holder holder = new Holder("", "", false);

  /** How many builds inside the job have borrowed its slots for their recipes. */
  int loans;

  Allocation(
      SubmitterSession submitter,
      ToExecutor.Ticket ticket,
      FairShareNode fairShare,
      long sinceMillis,
      long order) {
    this.fairShare = fairShare;
    this.submitter = submitter;
    this.ticket = ticket;
    this.sinceMillis = sinceMillis;
    this.order = order;
  }

  public ToExecutor.Ticket ticket() {
    return ticket;
  }

  public Holder holder() {
    return holder;
  }

  void startedBy(Allocation task) {
    parent = Optional.of(task).filter(unused -> slots == 0);
  }

  /** Returns the items that the job may use. */
  public Map<String, List<String>> items() {
    return parent.orElse(this).items;
  }

  /** Returns the memory that the job has asked for here, or 0. */
  public long requestedMemoryBytes() {
    return parent.orElse(this).ticket.resources().memoryBytes();
  }

  public String type() {
    return ticket.type();
  }

  /** Returns the account that the job runs under here. */
  public String user() {
    return holder.user;
  }

  /** Returns the host that the job was submitted on. */
  public String origin() {
    return ticket.originOr(submitter.name);
  }

  /** A command that follows a grant proves that the grant was heard. An early start does not. */
  void startLease(long nowMillis, long millis) {
    Lease heard = ticket.earlyStart().orElse(new Lease(nowMillis, millis));
    leaseMillis = Math.min(millis, heard.millis());
    extendLease(Math.min(nowMillis, heard.stampMillis()));
  }

  void extendLease(long stampMillis) {
    leaseFromMillis = Math.max(leaseFromMillis, stampMillis);
  }

  /** Returns when the job's lease ends, if the submitter is known to have heard us at the stamp. */
  public long leaseDeadlineMillis(long stampMillis) {
    return Math.max(leaseFromMillis, stampMillis) + leaseMillis;
  }

  /** Returns when the job's lease ends unless it is renewed. */
  public long firstLeaseDeadlineMillis() {
    return leaseDeadlineMillis(Long.MIN_VALUE);
  }

  public long grantedMillis() {
    return grantedMillis;
  }

  /** Returns how many of this host's slots the job holds now, which is none while they are lent. */
  public int heldSlots() {
    return loans == 0 ? slots : 0;
  }

  int priority() {
    return ticket.resources().priority();
  }

  /**
   * Returns when the job reaches its time limit, or {@code Long.MIN_VALUE} if it has no limit or is
   * being evicted, and so may end at any moment.
   */
  long expectedEndMillis() {
    return evicted || ticket.resources().timeLimitMillis() == 0
        ? Long.MIN_VALUE
        : grantedMillis + ticket.resources().timeLimitMillis();
  }

  /** A grant that only waits for other hosts has no work to lose, so it can be preempted. */
  boolean canBePreempted() {
    return holder.jobId.isEmpty()
        ? awaitingOtherHosts
        : ticket.resources().preemptible() && ticket.detached() && !evicted;
  }

  /** Returns the longest that the job will hold its slots once granted, or 0 if that is unknown. */
  long maxHoldMillis() {
    ResourceRequest resources = ticket.resources();
    return resources.ranks() * resources.cpus() > ticket.slots() ? 0 : resources.timeLimitMillis();
  }
}
