package org.jobd.daemon.core.placement;

import java.util.Optional;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/**
 * A request for a host. Placement tracks an attached task's request until the attempt ends, and a
 * detached task's request only until it is granted.
 */
public final class PlacementRequest {
  /** Is told what becomes of a request. No method may call back into the core before it returns. */
  public interface PlacementListener {
    /**
     * The command is to be sent to a host, which has reserved slots or, for an early start, has
     * been asked to. This may be called again after {@link Placement#requeue}.
     */
    void granted(Grant grant);

    /** Says whether the command could be sent with this grant before the host has confirmed it. */
    default EarlyStart earlyStartOn(Grant grant) {
      return EarlyStart.IMPOSSIBLE;
    }

    /** The host of an early start has now reserved slots, and so runs the command that it held. */
    default void startConfirmed() {}

    /** A host has not answered an early start that may run twice. It is to count as not started. */
    default void startGivenUp() {
      throw new IllegalStateException("a start that was never early is given up");
    }

    /** Returns a value that is equal for the jobs of one build, which fails if one is lost. */
    default Optional<Object> build() {
      return Optional.empty();
    }

    /** The job never ran, and never will. A detached task is not refused, but keeps waiting. */
    default void refused(String reason) {
      throw new IllegalStateException(reason);
    }

    /**
     * The job's host is lost. The job may have run, and is dead by now unless {@link #mayRunTwice}.
     * This is not called for a detached task.
     */
    default void lost(String cause) {
      throw new IllegalStateException(cause);
    }

    /**
     * The job never ran, because no host that could take it sees its directories.
     *
     * @param workingDirectory false if some host sees the working directory, and lacks only others
     */
    void unshared(String reason, boolean workingDirectory);

    /**
     * Returns whether the job has had no effects, so that it may run again before the first attempt
     * is known to be dead.
     */
    default boolean mayRunTwice() {
      return false;
    }

    /**
     * Returns whether the job has another way to run, and so should be refused as soon as no host
     * can take it.
     */
    default boolean hasFallback() {
      return false;
    }

    /**
     * Is told, for a detached request with no slots, that it is now known which hosts see its
     * directories. Returns whether that was all it wanted, which takes it out of placement.
     */
    default boolean sharingKnown() {
      return false;
    }

    /** Returns whether some host that sees the job's directory could write a token there now. */
    default boolean canPlaceToken() {
      return true;
    }

    /** Asks for a token, an empty file, to be written; {@link Placement#tokenDone} must follow. */
    void placeToken(Directory directory, String token);

    /** Asks for the token to be removed; {@link Placement#tokenDone} must follow. */
    void removeToken();
  }

  /** What it would mean to send a job's command before its grant. */
  public enum EarlyStart {
    IMPOSSIBLE,
    /** The attempt has no effects until its caller accepts them. */
    REPEATABLE,
    UNREPEATABLE
  }

  /** Where a job runs, under what lease, and since when. */
  record Placed(Peer peer, Link link, long leaseMillis, long sinceMillis) {
    Placed since(long millis) {
      return new Placed(peer, link, leaseMillis, millis);
    }
  }

  public final String id;

  Constraints constraints;
  final PlacementListener listener;
  long order;

  /** When the wait began, which for a detached task is when its job was submitted. */
  long submittedMillis = Long.MAX_VALUE;

  /** Whether the request's launcher has been too slow to write or remove a token. */
  boolean missedTokenDeadline;

  /** A request starts early at most once, so that a busy cluster cannot keep it going round. */
  boolean startedEarly;

  @Nullable Placed placed;

  /** Gives a detached task the place in the queue that its job has had since this time. */
  public void setSubmittedMillis(long millis) {
    submittedMillis = millis;
  }

  public Constraints constraints() {
    return constraints;
  }

  public PlacementRequest(String id, Constraints constraints, PlacementListener listener) {
    this.id = id;

    this.constraints = constraints;
    this.listener = listener;
  }
}
