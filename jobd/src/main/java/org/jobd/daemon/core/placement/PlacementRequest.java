package org.jobd.daemon.core.placement;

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
    /** A host has reserved slots. This may be called again after {@link Placement#requeue}. */
    void granted(Grant grant);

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

    /** Asks for a token, an empty file, to be written; {@link Placement#tokenDone} must follow. */
    void placeToken(Directory directory, String token);

    /** Asks for the token to be removed; {@link Placement#tokenDone} must follow. */
    void removeToken();
  }

  /** Where a job runs, under what lease, and since when. */
  record Placed(Peer peer, Link link, long leaseMillis, long sinceMillis) {}

  public final String id;

  Constraints constraints;
  final PlacementListener listener;
  long order;

  /** When the wait began, which for a detached task is when its job was submitted. */
  long submittedMillis = Long.MAX_VALUE;

  /** Whether the request's launcher has been too slow to write or remove a token. */
  boolean missedTokenDeadline;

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
