package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Set;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Bytes;

/** What a host says on a link that it dialled, to the host that may run its jobs. */
public sealed interface ToExecutor {
  /**
   * Asks for a turn. It carries no command, so a ticket that goes unanswered has done no harm.
   *
   * @param ageMillis how long the job has already waited
   */
  record Ticket(
      long id,
      String user,
      String type,
      int slots,
      String queue,
      boolean detached,
      ResourceRequest resources,
      long ageMillis)
      implements ToExecutor {
    public Ticket(long id, Constraints constraints, long ageMillis) {
      this(
          id,
          constraints.user(),
          constraints.type(),
          constraints.slots(),
          constraints.queue(),
          constraints.detached(),
          constraints.resources(),
          ageMillis);
    }

    public Constraints constraints() {
      return new Constraints(user, type, Set.of(), slots, List.of(), queue, detached, resources);
    }
  }

  /** Takes up an offer to evict jobs for a ticket. */
  record AcceptEviction(long ticket) implements ToExecutor {}

  /** Keeps a grant from lapsing, while its job waits for other hosts. */
  record KeepGrant(long ticket) implements ToExecutor {}

  /** Gives up a ticket, granted or not. */
  record Withdraw(long ticket) implements ToExecutor {}

  /** Returns a beat's stamp, which renews the leases of our jobs from that moment. */
  record Echo(long stampMillis) implements ToExecutor {}

  /** Asks what the host has at a path, and whether that holds the token, if one is named. */
  record ProbeDirectory(long id, String user, Bytes path, String token) implements ToExecutor {}

  /** Asks for the records that the host has learned since it gave us this cursor. */
  record PullRecords(long cursor) implements ToExecutor {}

  /** Asks which of our detached runs it has. */
  record ListRuns() implements ToExecutor {}

  /** Asks it to end a detached run; as if evicted, if that is not what its user asked for. */
  record CancelRun(RunId run, boolean evict) implements ToExecutor {}

  /** A run's result is on our disk, and may be forgotten. */
  record ForgetRun(RunId run) implements ToExecutor {}
}
