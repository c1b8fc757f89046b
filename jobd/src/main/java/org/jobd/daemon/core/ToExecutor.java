package org.jobd.daemon.core;

import org.jobd.jsh.job.Bytes;

/** What a host says on a link that it dialled, to the host that may run its jobs. */
public sealed interface ToExecutor {
  /**
   * Asks for a turn. It carries no command, so a ticket that goes unanswered has done no harm.
   *
   * @param ageMillis how long the job has already waited
   */
  record Ticket(
      long id, String user, String type, int slots, String queue, boolean detached, long ageMillis)
      implements ToExecutor {}

  /** Gives up a ticket, granted or not. */
  record Withdraw(long ticket) implements ToExecutor {}

  /** Returns a beat's stamp, which renews the leases of our jobs from that moment. */
  record Echo(long stampMillis) implements ToExecutor {}

  /** Asks what the host has at a path, and whether that holds the token, if one is named. */
  record Look(long id, String user, Bytes path, String token) implements ToExecutor {}

  /** Asks for the records that the host has learned since it gave us this cursor. */
  record Pull(long cursor) implements ToExecutor {}

  /** Asks which of our detached runs it has. */
  record TakeStock() implements ToExecutor {}

  /** Asks it to end a detached run. */
  record Cancel(RunId run) implements ToExecutor {}

  /** A run's result is on our disk, and may be forgotten. */
  record Collect(RunId run) implements ToExecutor {}
}
