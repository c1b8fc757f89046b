package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Placement;
import org.jobd.daemon.io.Budget;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** One job's way to one host, and the stream from it there. Once it is over, it is silent. */
final class Stint implements Job.Listener {
  /** Is told what becomes of it. Each of the last four ends it. */
  interface Owner {
    /** Returns what to start. */
    Launch granted(Job.Grant grant);

    default void started() {}

    /** The callback is to run once the piece takes no more room here. */
    void output(FromJob.Output piece, Runnable delivered);

    /** Anything else that a running job says. */
    default void heard(FromJob message) {}

    /** Returns whether to look for another grant. */
    default boolean notStarted(FromJob.NotStarted refusal) {
      return true;
    }

    default boolean mayRunTwice() {
      return false;
    }

    default boolean hasFallback() {
      return false;
    }

    void ended(Result result);

    void refused(String reason);

    void lost(String reason);

    void unshared(String reason, boolean workingDirectory);
  }

  private final Services services;
  private final Placement placement;
  private final Job job;
  private final Owner owner;

  private final @Nullable Prelude prelude;
  private final OutputWindow window;
  private @Nullable JobPort port;
  private Bytes directory = Bytes.EMPTY;
  private String host = "";
  private boolean over;

  /** Only a job that needs directories needs a prelude. */
  Stint(
      Services services,
      String id,
      String name,
      Needs needs,
      Budget windows,
      @Nullable Prelude prelude,
      Owner owner) {
    this.services = services;
    this.placement = services.node().placement();
    this.job = new Job(id, name, needs, this);

    this.window = new OutputWindow(windows);
    this.prelude = prelude;
    this.owner = owner;
  }

  Job job() {
    return job;
  }

  void submit() {
    placement.submit(job);
  }

  /** Returns whether a host has been sent its command, and has not handed it back. */
  boolean isSent() {
    return port != null;
  }

  /** Returns where it was last sent. */
  String host() {
    return host;
  }

  void send(ToJob message) {
    if (port != null && !over) {
      port.send(message);
    }
  }

  /** Ends it, wherever it is. */
  void close() {
    send(new ToJob.Kill());
    if (!over) {
      over = true;
      placement.remove(job);
    }
    window.close();
  }

  @Override
  public void granted(Job.Grant grant) {
    host = grant.host();
    Launch launch = owner.granted(grant);
    Program program = launch.program();
    directory = launch.place().directory();
    port =
        services
            .remote()
            .start(
                grant,
                launch.with(
                    program.withEnvironment(program.environment().with("JOBD_JOB", job.id)),
                    launch.place().checking(grant.checks())),
                this::fromJob);
    owner.started();
  }

  private void fromJob(FromJob message) {
    if (over) {
      return;
    }
    if (message instanceof FromJob.Output piece) {
      int cost = window.receive(piece.data().remaining());
      owner.output(piece, () -> delivered(cost));
    } else if (message instanceof FromJob.Ended ended) {
      over = true;
      placement.remove(job);
      owner.ended(ended.result());
    } else if (message instanceof FromJob.NotStarted refusal) {
      notStarted(refusal);
    } else {
      owner.heard(message);
    }
  }

  private void delivered(int cost) {
    int credit = over ? 0 : window.deliver(cost);
    if (credit > 0) {
      send(new ToJob.Credit(credit));
    }
  }

  private void notStarted(FromJob.NotStarted refusal) {
    port = null;
    if (!owner.notStarted(refusal)) {
      close();
    } else if (refusal.obstacle() == FromJob.Obstacle.DIRECTORY
        && job.needs().directories().isEmpty()) {
      close();
      owner.refused(
          "cannot enter "
              + directory
              + " on "
              + host
              + ": "
              + refusal.reason()
              + "; name another directory with -C");
    } else {
      placement.notStarted(job, refusal);
    }
  }

  @Override
  public boolean mayRunTwice() {
    return owner.mayRunTwice();
  }

  @Override
  public boolean hasFallback() {
    return owner.hasFallback();
  }

  @Override
  public void refused(String reason) {
    over = true;
    owner.refused(reason);
  }

  @Override
  public void lost(String reason) {
    send(new ToJob.Kill());
    over = true;
    owner.lost(reason);
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    over = true;
    owner.unshared(reason, workingDirectory);
  }

  @Override
  public void placeToken(Directory where, String token) {
    requireNonNull(prelude).placeToken(job, where, token);
  }

  @Override
  public void removeToken() {
    requireNonNull(prelude).removeToken();
  }
}
