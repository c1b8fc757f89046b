package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Bytes;

/** A message from a submitting host to an executing host, on a link that the submitter dialled. */
public sealed interface ToExecutor {
  /**
   * Asks for slots. A ticket carries no command, so an unanswered ticket has done no harm, unless
   * it is for an early start.
   *
   * @param ageMillis how long the job has already waited
   * @param earlyStart present if the command follows at once, to start as soon as the ticket is
   *     granted. The job then gets no more than this lease, since the grant may never be heard.
   * @param origin the host that the job was submitted on, if a controller asks for it
   */
  record Ticket(
      long id,
      String user,
      String type,
      int slots,
      String queue,
      boolean detached,
      ResourceRequest resources,
      long expectedMemoryBytes,
      long ageMillis,
      Optional<Lease> earlyStart,
      Optional<JobOrigin> origin)
      implements ToExecutor {
    public Ticket(long id, Constraints constraints, long ageMillis, Optional<Lease> earlyStart) {
      this(
          id,
          constraints.user(),
          constraints.type(),
          constraints.slots(),
          constraints.queue(),
          constraints.detached(),
          constraints.resources(),
          constraints.expectedMemoryBytes(),
          ageMillis,
          earlyStart,
          constraints.origin().map(JobOrigin::withoutDirectory));
    }

    /** Returns the ticket as one for the sender's own job, for a sender that is no controller. */
    public Ticket withoutOrigin() {
      return new Ticket(
          id,
          user,
          type,
          slots,
          queue,
          detached,
          resources,
          expectedMemoryBytes,
          ageMillis,
          earlyStart,
          Optional.empty());
    }

    /** Returns the host that the job was submitted on, given the one that has sent the ticket. */
    public String originOr(String sender) {
      return origin.isEmpty() ? sender : origin.get().host();
    }

    public Constraints constraints() {
      return new Constraints(user, type, Set.of(), slots, List.of(), queue, detached, resources);
    }
  }

  /**
   * Says how fast the executor has run a job.
   *
   * @param speed on the scale of the speeds in host records
   * @param weight from 0 to 1: how much the sample is to be trusted
   */
  record SpeedSample(double speed, double weight) implements ToExecutor {}

  /** Accepts the executor's offer to evict jobs for a ticket. */
  record AcceptEviction(long ticket) implements ToExecutor {}

  /** Keeps a grant from expiring while its job waits for other hosts. */
  record KeepGrant(long ticket) implements ToExecutor {}

  /** Gives up a ticket, granted or not. */
  record Withdraw(long ticket) implements ToExecutor {}

  /** Echoes a heartbeat's stamp, which renews the submitter's leases from that time. */
  record Echo(long stampMillis) implements ToExecutor {}

  /** Asks which directory is at a path, and whether it contains the token, if one is named. */
  record ProbeDirectory(long id, String user, Bytes path, String token) implements ToExecutor {}

  /** Asks for the host records that the executor has learned since it handed out this cursor. */
  record PullRecords(long cursor) implements ToExecutor {}

  /**
   * A message about detached runs: the sender's own, or with a term those of the queue it leads.
   */
  sealed interface AboutRuns extends ToExecutor {
    Optional<QueueTerm> term();
  }

  /** Asks which runs the executor has on record. It also shuts out the leaders of earlier terms. */
  record ListRuns(Optional<QueueTerm> term) implements AboutRuns {}

  /** Ends a detached run. {@code evict} is set unless the run's user asked for the end. */
  record CancelRun(Optional<QueueTerm> term, RunId run, boolean evict) implements AboutRuns {}

  record SignalRun(Optional<QueueTerm> term, RunId run, JobSignal signal) implements AboutRuns {}

  /** A run's result is on the submitter's disk, so the executor may forget the run. */
  record ForgetRun(Optional<QueueTerm> term, RunId run) implements AboutRuns {}
}
