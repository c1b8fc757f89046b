package org.jobd.daemon.local;

import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.JobPort;
import org.jobd.jsh.cli.Caller;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Signals;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Joins a launcher to its job: gets the job a host, then carries streams and signals between them.
 */
final class AttachedJob implements Job.Listener {
  /** How long a launcher that was told to die may go on waiting for its reader. */
  private static final long LAST_OUTPUT_MILLIS = 500;

  private final Services services;
  private final Client client;
  private final Request request;
  private final boolean underMake;
  private final String id;
  private final Job job;
  private final StdinFeed stdin;
  private final OutputWindow output;

  /** Null while the job waits for a host. */
  private @Nullable JobPort port;

  private String host = "";
  private int endingSignal;
  private boolean suspended;
  private boolean over;

  AttachedJob(
      LocalServer server, Client client, Invocation invocation, String user, Request request) {
    this.services = server.services;
    this.client = client;
    this.request = request;
    this.underMake = invocation.underMake();
    this.id = services.jobIds().get();
    this.job = new Job(id, request.name(), user, request.needs(), this);
    this.stdin = new StdinFeed(invocation.stdio().stdin(), client::order);
    this.output = new OutputWindow(server.outputBudget);
  }

  void submit() {
    services.placement().submit(job);
  }

  @Override
  public void granted(Job.Grant grant) {
    host = grant.host();
    if (request.verbose()) {
      services.placement().explain(job).forEach(line -> client.complain("jsh", line));
    }
    Launch launch = request.launch();
    Program program =
        launch.program().withEnvironment(launch.program().environment().with("JOBD_JOB", id));
    port = services.remote().start(grant, launch.withProgram(program), this::fromJob);
    if (launch.streams().stdin() == Launch.Plumbing.PIPE) {
      stdin.attach(port);
    }
  }

  @Override
  public void refused(String reason) {
    over = true;
    client.fail(reason);
  }

  @Override
  public void lost(String reason) {
    kill();
    client.complain("jsh", reason + "; its effects may be partial, so check them and run it again");
    // make deletes a half-written target only after a signal.
    client.end(underMake ? new ToLauncher.Die(Signals.HUP) : new ToLauncher.Exit(Caller.FAILURE));
  }

  void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Input input) {
      stdin.arrived(input.data());
    } else if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    } else if (message instanceof FromLauncher.OutputFailed failed && port != null) {
      port.send(new ToJob.CloseOutput(failed.fd()));
    }
  }

  private void signal(int number) {
    boolean wasSuspended = suspended;
    suspended = number == Signals.TSTP || (suspended && number != Signals.CONT);
    endingSignal = Signals.isEnding(number) ? number : endingSignal;
    if (port != null) {
      port.send(new ToJob.Signal(number));
      client.order(new ToLauncher.Noted());
    } else if (endingSignal != 0 || suspended) {
      withdraw();
    } else if (wasSuspended) {
      submit();
    }
  }

  /**
   * A job that has not started must not start while its caller is stopped, or after it has died.
   */
  private void withdraw() {
    services.placement().remove(job);
    if (endingSignal != 0) {
      over = true;
      client.end(new ToLauncher.Die(endingSignal));
    }
  }

  private void fromJob(FromJob message) {
    if (over) {
      return;
    }
    if (message instanceof FromJob.Output piece) {
      int cost = output.receive(piece.data().remaining());
      client.order(new ToLauncher.Write(piece.fd(), piece.data()), () -> delivered(cost));
    } else if (message instanceof FromJob.InputTaken taken) {
      stdin.taken(taken.totalBytes());
    } else if (message instanceof FromJob.Ended ended) {
      services.placement().remove(job);
      ended(ended.result());
    } else if (message instanceof FromJob.NotStarted notStarted) {
      notStarted(notStarted);
    }
  }

  private void delivered(int cost) {
    int credit = output.deliver(cost);
    if (credit > 0 && port != null && !over) {
      port.send(new ToJob.Credit(credit));
    }
  }

  private void ended(Result result) {
    over = true;
    stdin.finish(result.inputBytes());
    switch (result.ending()) {
      case EXITED -> client.exit(result.code());
      case SIGNALLED -> {
        client.end(new ToLauncher.Die(result.code()));
        if (endingSignal != 0) {
          services.loop().after(LAST_OUTPUT_MILLIS, client::hangUp);
        }
      }
      case ABANDONED ->
          lost(
              "host "
                  + host
                  + " ended this job, because its jobd stopped or lost touch with it or with this host");
    }
  }

  private void notStarted(FromJob.NotStarted notStarted) {
    port = null;
    stdin.detach();
    if (endingSignal != 0 || suspended) {
      withdraw();
    } else if (notStarted.obstacle() == FromJob.Obstacle.DIRECTORY) {
      services.placement().remove(job);
      refused(
          "cannot enter "
              + request.launch().directory()
              + " on "
              + host
              + ": "
              + notStarted.reason()
              + "; name another directory with -C");
    } else {
      services.placement().notStarted(job, notStarted.reason());
    }
  }

  void callerGone() {
    output.close();
    if (!over) {
      services.placement().remove(job);
      kill();
    }
  }

  private void kill() {
    over = true;
    if (port != null) {
      port.send(new ToJob.Kill());
    }
  }
}
