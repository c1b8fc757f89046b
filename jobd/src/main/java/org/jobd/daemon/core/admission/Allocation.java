package org.jobd.daemon.core.admission;

import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * A ticket at the executing host: first a place in the queue, then the room that its job runs in.
 */
public final class Allocation {
  /**
   * The job in a slot.
   *
   * @param user whom it runs as here
   * @param nested it was started from inside another job
   */
  public record Holder(String jobId, String user, boolean nested) {}

  final SubmitterSession submitter;
  final ToExecutor.Ticket ticket;

  /** When its job began to wait, by our clock. */
  final long sinceMillis;

  /** Breaks ties, in the order of arrival. */
  final long order;

  boolean granted;
  long grantedMillis;
  long leaseMillis;

  /** The last time at which the submitter is known to have heard us, up to the job's start. */
  long leaseFromMillis;

  final FairShareNode fairShare;

  /** What it takes of this host, which is fixed once it has been granted. */
  int slots;

  long memoryBytes;

  /** Its job has been waiting for other hosts since it was granted. */
  boolean awaitingOtherHosts;

  /** Its job has been told to give way. */
  boolean evicted;

  /** When its submitter may next be offered an eviction. */
  long nextEvictionOfferMillis = Long.MIN_VALUE;

  Holder holder = new Holder("", "", false);

  /** How many builds inside its job are using the slot for their recipes. */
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

  public String type() {
    return ticket.type();
  }

  /** Returns whom its job runs as here. */
  public String user() {
    return holder.user;
  }

  /** Returns the host that the job was submitted on. */
  public String origin() {
    return submitter.name;
  }

  /** Returns when the job's lease ends, if the submitter is known to have heard us at the stamp. */
  public long deadlineMillis(long stampMillis) {
    return Math.max(leaseFromMillis, stampMillis) + leaseMillis;
  }

  public long grantedMillis() {
    return grantedMillis;
  }

  /** Returns how many of this host's slots it holds now, which is none while they are lent. */
  public int heldSlots() {
    return loans == 0 ? slots : 0;
  }

  int priority() {
    return ticket.resources().priority();
  }

  /** Returns when its job is to end. One with no time limit may end at any moment. */
  long dueMillis() {
    return evicted || ticket.resources().limitMillis() == 0
        ? Long.MIN_VALUE
        : grantedMillis + ticket.resources().limitMillis();
  }

  /** Slots that are only being kept have no work to lose. */
  boolean canBePreempted() {
    return holder.jobId.isEmpty()
        ? awaitingOtherHosts
        : ticket.resources().preemptible() && ticket.detached() && !evicted;
  }

  /** Returns for how long it will hold its slots once it has them, or 0 if there is no telling. */
  long holdMillis() {
    ResourceRequest resources = ticket.resources();
    return resources.ranks() * resources.cpus() > ticket.slots() ? 0 : resources.limitMillis();
  }
}
