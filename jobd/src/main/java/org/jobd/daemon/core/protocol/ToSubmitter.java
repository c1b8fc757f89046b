package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.wire.FromJob;

/** A message from an executing host to a submitting host, on a link that the executor accepted. */
public sealed interface ToSubmitter {
  /** The order of these constants is part of the wire protocol. */
  enum Verdict {
    GRANTED,
    /** Another answer follows when the ticket's turn comes. */
    QUEUED,
    /** The ticket is void. A grant that was not used in time is taken back this way too. */
    REFUSED,
    /** The ticket is still queued, but jobs of lower priority would be evicted on request. */
    EVICTABLE
  }

  /**
   * Answers a ticket, with a record that already reflects the answer, and the lease that the host
   * gives to this submitter's jobs.
   */
  record TicketAnswer(long ticket, Verdict verdict, Lease lease, HostRecord record)
      implements ToSubmitter {}

  /** The host's own record has changed. */
  record OwnRecord(HostRecord record) implements ToSubmitter {}

  /** A sign of life, stamped by the sender's clock. */
  record Heartbeat(long stampMillis, long wallMillis, boolean wantsEcho) implements ToSubmitter {}

  /**
   * Answers {@link ToExecutor.ProbeDirectory}.
   *
   * @param declared whether the executor's jobd.conf says that the path is shared
   * @param cachesNames whether the executor sees the path through a network file system that caches
   *     file names
   */
  record ProbeResult(
      long probeId,
      Directory.Identity identity,
      boolean hasToken,
      boolean declared,
      boolean cachesNames,
      Optional<Failure> failure)
      implements ToSubmitter {
    /** Why the host saw nothing. */
    public record Failure(Kind kind, String message) {
      public enum Kind {
        /** The host will run nothing for that user. */
        USER_REFUSED,
        NO_DIRECTORY
      }

      public static Failure userRefused(String message) {
        return new Failure(Kind.USER_REFUSED, message);
      }

      public static Failure noDirectory(String message) {
        return new Failure(Kind.NO_DIRECTORY, message);
      }
    }
  }

  /** Answers {@link ToExecutor.PullRecords}. */
  record Records(long cursor, List<RelayedRecord> records) implements ToSubmitter {}

  /** A gossiped record of another host, and how long ago it was last known to be current. */
  record RelayedRecord(HostRecord record, long ageMillis) {}

  /** The state of the host's copy of the queue; empty once it has ceased to be a controller. */
  record ReplicaReport(Optional<ReplicaState> state) implements ToSubmitter {}

  /** News of detached runs: the receiver's own, or with a term those of the queue that it led. */
  sealed interface AboutRuns extends ToSubmitter {
    Optional<QueueTerm> term();
  }

  /** Answers {@link ToExecutor.ListRuns}. A {@link RunEnded} follows for each ended run. */
  record RunList(Optional<QueueTerm> term, long epoch, List<RunId> runs) implements AboutRuns {}

  /** A user has cancelled a run on its host, because its keeper did not answer. */
  record RunCancelled(Optional<QueueTerm> term, RunId run, Scope scope, String reason)
      implements AboutRuns {
    /** What the user named. The order is part of the protocol. */
    public enum Scope {
      TASK,
      JOB
    }
  }

  /** A detached run has ended, or did not start. */
  record RunEnded(Optional<QueueTerm> term, RunId run, FromJob lastMessage) implements AboutRuns {}
}
