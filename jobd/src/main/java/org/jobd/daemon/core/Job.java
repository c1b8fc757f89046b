package org.jobd.daemon.core;

import org.jobd.jsh.job.Needs;
import org.jspecify.annotations.Nullable;

/** A job that was submitted here, from its submission until its caller has been told its end. */
public final class Job {
  /** Is told what becomes of a job. No method may call back into the core before it returns. */
  public interface Listener {
    /** A host is holding a slot. It may be called again after {@link Placement#notStarted}. */
    void granted(Grant grant);

    /** The job never ran, and never will. */
    void refused(String reason);

    /** The job may have run, and is dead by now. */
    void lost(String reason);
  }

  /** A host's promise to start a job on one of our tickets. */
  public record Grant(String host, long ticket) {}

  /** Where a job runs, and on what terms. */
  record Placed(Peer peer, Link link, long leaseMillis, long sinceMillis) {}

  final String id;
  final String name;
  final String user;
  final Needs needs;
  final Listener listener;
  long order;
  long submittedMillis;
  int setbacks;
  @Nullable Placed placed;

  public Job(String id, String name, String user, Needs needs, Listener listener) {
    this.id = id;
    this.name = name;
    this.user = user;
    this.needs = needs;
    this.listener = listener;
  }
}
