package org.jobd.daemon.core.placement;

import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jspecify.annotations.Nullable;

/**
 * A job that was submitted here, from its submission until its caller has been told its end; or a
 * detached task, until it has a host.
 */
public final class PlacementRequest {
  /** Is told what becomes of a job. No method may call back into the core before it returns. */
  public interface Listener {
    /** A host is holding a slot. It may be called again after {@link Placement#requeue}. */
    void granted(Grant grant);

    /** The job never ran, and never will. A detached job waits instead. */
    default void refused(String reason) {
      throw new IllegalStateException(reason);
    }

    /**
     * The job may have run, and is dead by now unless it may run twice. A detached job is no longer
     * watched by then.
     */
    default void lost(String cause) {
      throw new IllegalStateException(cause);
    }

    /**
     * The job never ran, because no host that could take it sees its directories.
     *
     * @param workingDirectory false if some host sees that one, and only others are missing
     */
    void unshared(String reason, boolean workingDirectory);

    /**
     * Returns whether it has had no effects, so that it need not be known dead before it runs
     * again.
     */
    default boolean mayRunTwice() {
      return false;
    }

    /**
     * Returns whether it has another way to run, and so is to be refused as soon as no host can
     * take it.
     */
    default boolean hasFallback() {
      return false;
    }

    /** The caller is to write an empty file; {@link Placement#tokenDone} must follow. */
    void placeToken(Directory directory, String token);

    /** The caller is to remove it; {@link Placement#tokenDone} must follow. */
    void removeToken();
  }

  /** Where a job runs, and on what terms. */
  record Placed(Peer peer, Link link, long leaseMillis, long sinceMillis) {}

  public final String id;
  final String name;

  Constraints constraints;
  final Listener listener;
  long order;

  /** A detached task has waited for as long as its job has. */
  long submittedMillis = Long.MAX_VALUE;

  /** Its launcher was too slow with a token. */
  boolean missedTokenDeadline;

  @Nullable Placed placed;

  /** Gives a detached task the place in the queue that its job has had since this time. */
  public void waitsSince(long millis) {
    submittedMillis = millis;
  }

  public Constraints constraints() {
    return constraints;
  }

  public PlacementRequest(String id, String name, Constraints constraints, Listener listener) {
    this.id = id;
    this.name = name;

    this.constraints = constraints;
    this.listener = listener;
  }
}
