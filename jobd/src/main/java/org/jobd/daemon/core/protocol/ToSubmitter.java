package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.wire.FromJob;

/** What a host says on a link that it accepted, to the host whose jobs it may run. */
public sealed interface ToSubmitter {
  /** The order is the protocol's. */
  enum Verdict {
    GRANTED,
    /** Another answer follows when its turn comes. */
    QUEUED,
    /** The ticket is void. A grant that was not used in time is taken back this way too. */
    REFUSED,
    /** It is still queued, and jobs of lower priority would be evicted for it on request. */
    EVICTABLE
  }

  /** Answers a ticket, with a record that already reflects the answer. */
  record TicketAnswer(long ticket, Verdict verdict, long leaseMillis, HostRecord record)
      implements ToSubmitter {}

  /** The host's own record has changed. */
  record OwnRecord(HostRecord record) implements ToSubmitter {}

  /** A sign of life, stamped by the sender's clock. */
  record Heartbeat(long stampMillis, long wallMillis, boolean wantsEcho) implements ToSubmitter {}

  /**
   * Answers a look.
   *
   * @param declared its jobd.conf says that the path is shared
   * @param cachesNames it sees the path through a network file system that does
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
        USER_BARRED,
        NO_DIRECTORY
      }

      public static Failure userBarred(String message) {
        return new Failure(Kind.USER_BARRED, message);
      }

      public static Failure noDirectory(String message) {
        return new Failure(Kind.NO_DIRECTORY, message);
      }
    }
  }

  /** Answers a pull. */
  record Records(long cursor, List<RelayedRecord> records) implements ToSubmitter {}

  /** Another host's record, and how long ago that host was known to stand by it. */
  record RelayedRecord(HostRecord record, long ageMillis) {}

  /** Answers TakeStock. An outcome follows for each run that has ended. */
  record RunList(long epoch, List<RunId> runs) implements ToSubmitter {}

  /** A detached run has ended, or did not start. */
  record RunEnded(RunId run, FromJob last) implements ToSubmitter {}
}
