package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Placement;
import org.jobd.jsh.cli.Caller;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Paths;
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
final class AttachedJob implements Job.Listener, Client.Activity, Roll.Entry {

  private final Services services;
  private final Placement placement;
  private final Client client;
  private final Request request;
  private final @Nullable RunningBuild build;
  private final boolean underMake;
  private final boolean hasTerminal;
  private final long askedNanos = System.nanoTime();
  private final Roll.Line line;
  private final Prelude prelude;
  private final StdinFeed stdin;
  private final OutputWindow output;
  private Launch.Place place;
  private @Nullable Job job;

  /** Null while the job waits for a host. */
  private @Nullable JobPort port;

  private RunningBuild.@Nullable Run run;
  private String host = "";
  private String cancellation = "";
  private int endingSignal;
  private boolean suspended;
  private boolean over;

  AttachedJob(LocalServer server, Client client, Invocation invocation, Request request) {
    this.services = server.services;
    this.placement = services.node().placement();
    this.client = client;
    this.request = request;
    this.build = server.buildOf(invocation, client.user());
    this.underMake = invocation.underMake();
    this.hasTerminal = request.launch().streams().stdin() == Launch.Plumbing.TERMINAL;
    this.line = services.roll().enter(request, this);
    this.prelude = new Prelude(server, client, invocation, request);
    this.stdin =
        new StdinFeed(
            hasTerminal ? Invocation.FileKind.TERMINAL : invocation.stdio().stdin(), client::order);
    this.output = new OutputWindow(server.outputBudget);
    this.place = request.launch().place();
  }

  /** Does nothing unless the job is ready to be placed. */
  void submit() {
    List<Directory> directories =
        place.directory().equals(Launch.Place.NOWHERE) ? List.of() : prelude.directories();
    if (directories != null && job == null && !suspended && !over) {
      job =
          new Job(
              line.id,
              request.name(),
              (build != null && build.slotless() ? request.needs().withoutSlot() : request.needs())
                  .seeing(directories),
              this);
      placement.submit(job);
    }
  }

  @Override
  public JobStatus status() {
    return line.status(
        !line.isWaiting()
            ? ""
            : job == null ? "its caller is stopped" : placement.whyWaiting(job.needs()));
  }

  @Override
  public void cancel(String reason) {
    cancellation = reason;
    if (port != null) {
      port.send(new ToJob.Kill());
    } else {
      forget();
      lost(reason);
    }
  }

  @Override
  public void placeToken(Directory directory, String token) {
    prelude.placeToken(directory, token);
  }

  @Override
  public void removeToken() {
    prelude.removeToken();
  }

  @Override
  public void granted(Job.Grant grant) {
    Job placed = requireNonNull(job);
    host = grant.host();
    line.runsOn(host);
    Launch launch = request.launch();
    Program program =
        launch.program().withEnvironment(launch.program().environment().with("JOBD_JOB", line.id));
    port =
        services
            .remote()
            .start(grant, launch.with(program, place.checking(grant.checks())), this::fromJob);
    run = build == null ? null : build.granted(host, askedNanos);

    if (request.verbose()) {
      placement.explain(placed).forEach(line -> client.complain("jsh", line));
    } else {
      prelude.warnAlone(() -> placement.whyAlone(placed), build);
    }
    if (!request.target().isEmpty()) {
      client.order(new ToLauncher.Guard(request.target()));
    }
    if (hasTerminal) {
      client.order(new ToLauncher.Raw(true));
    }
    if (hasTerminal || launch.streams().stdin() == Launch.Plumbing.PIPE) {
      stdin.attach(port);
    }
  }

  @Override
  public void refused(String reason) {
    over = true;
    line.close(JobStatus.State.FAILED, reason, JobStatus.LOST_STATUS, Result.ABANDONED);
    restoreTerminal();
    client.fail(reason);
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    job = null;
    if (!workingDirectory) {
      over = true;
      line.drop();
      client.exec(new ToLauncher.Exec(request.launch().program(), Bytes.EMPTY, false));
    } else if (request.needs().hosts().size() == 1 && !underMake) {
      client.complain(
          "jsh",
          reason + ", so the job runs in an empty read-only directory; name another with -C");
      place = Launch.Place.of(Launch.Place.NOWHERE);
      services.loop().soon(this::submit);
    } else {
      refused(reason + "; work in a shared directory, or name one of theirs with -C");
    }
  }

  @Override
  public void lost(String reason) {
    kill("lost");
    restoreTerminal();
    line.close(
        cancellation.isEmpty() ? JobStatus.State.FAILED : JobStatus.State.CANCELLED,
        cancellation.isEmpty() ? reason : cancellation,
        JobStatus.LOST_STATUS,
        Result.ABANDONED);
    client.complain(
        "jsh",
        cancellation.isEmpty()
            ? reason + "; its effects may be partial, so check them and run it again"
            : "job " + line.id + " was " + cancellation);
    // make deletes a half-written target only after a signal.
    client.end(underMake ? new ToLauncher.Die(Signals.HUP) : new ToLauncher.Exit(Caller.FAILURE));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (over) {
      late(message);
    } else if (message instanceof FromLauncher.Input input) {
      stdin.arrived(input.data());
    } else if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    } else if (message instanceof FromLauncher.Inspected inspected) {
      prelude.inspected(inspected.directory());
      submit();
    } else if (message instanceof FromLauncher.TokenDone done) {
      if (prelude.tokenDone() && job != null) {
        placement.tokenDone(job, done.trouble());
      }
    } else if (message instanceof FromLauncher.OutputFailed failed && port != null) {
      port.send(new ToJob.CloseOutput(failed.fd()));
    } else if (message instanceof FromLauncher.Resized resized && port != null) {
      port.send(new ToJob.Resize(resized.window()));
    }
  }

  /** The job has ended, and a signal now is for a launcher that is still writing its output. */
  private void late(FromLauncher message) {
    if (message instanceof FromLauncher.Signal signal && Signals.isEnding(signal.number())) {
      client.hangUp();
    }
  }

  private void signal(int number) {
    suspended = number == Signals.TSTP || (suspended && number != Signals.CONT);
    endingSignal = Signals.isEnding(number) ? number : endingSignal;
    if (port != null) {
      port.send(new ToJob.Signal(number));
      client.order(new ToLauncher.Noted());
    } else if (endingSignal != 0 || suspended) {
      withdraw();
    } else {
      submit();
    }
  }

  /**
   * A job that has not started must not start while its caller is stopped, or after it has died.
   */
  private void withdraw() {
    forget();
    if (endingSignal != 0) {
      over = true;
      line.close(
          JobStatus.State.CANCELLED,
          "its jsh was interrupted",
          JobStatus.NO_STATUS,
          Result.ABANDONED);
      client.end(new ToLauncher.Die(endingSignal));
    }
  }

  private void fromJob(FromJob message) {
    if (over) {
      return;
    }
    if (message instanceof FromJob.Output piece) {
      int cost = output.receive(piece.data().remaining());
      client.write(piece.fd(), piece.data(), () -> delivered(cost));
    } else if (message instanceof FromJob.InputTaken taken) {
      stdin.taken(taken.totalBytes());
    } else if (message instanceof FromJob.Ended ended) {
      forget();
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
    stdin.finish(result.inputBytes());
    if (result.ending() == Result.Ending.ABANDONED) {
      lost(
          "host "
              + host
              + " ended this job, because its jobd stopped or lost touch with it or with this host");
      return;
    }
    boolean exited = result.ending() == Result.Ending.EXITED;
    conclude((exited ? "status " : "signal ") + result.code());
    line.close(JobStatus.State.of(result.status()), "", result.status(), result);
    if (!request.needs().directories().isEmpty()) {
      client.order(
          new ToLauncher.Revalidate(
              Paths.withFolders(
                  request.target().isEmpty() ? List.of() : List.of(request.target()))));
    }
    // An interrupted recipe has failed whatever it says, since its target may have been deleted.
    boolean interrupted = endingSignal != 0 && !request.target().isEmpty();
    client.endAs(
        result.code(), interrupted ? endingSignal : exited ? 0 : result.code(), endingSignal != 0);
  }

  private void notStarted(FromJob.NotStarted notStarted) {
    port = null;
    stdin.detach();
    if (run != null) {
      run.notStarted();
      run = null;
    }
    line.runsOn("");
    Job placed = requireNonNull(job);
    if (!cancellation.isEmpty()) {
      cancel(cancellation);
    } else if (endingSignal != 0 || suspended) {
      withdraw();
    } else if (notStarted.obstacle() != FromJob.Obstacle.DIRECTORY
        || !placed.needs().directories().isEmpty()) {
      placement.notStarted(placed, notStarted);
    } else {
      forget();
      refused(
          "cannot enter "
              + place.directory()
              + " on "
              + host
              + ": "
              + notStarted.reason()
              + "; name another directory with -C");
    }
  }

  @Override
  public void callerGone() {
    output.close();
    if (!over) {
      forget();
      kill("its jsh was killed");
      line.close(
          JobStatus.State.CANCELLED, "its jsh was killed", JobStatus.NO_STATUS, Result.ABANDONED);
    }
  }

  private void forget() {
    if (job != null) {
      placement.remove(job);
      job = null;
    }
  }

  private void kill(String outcome) {
    conclude(outcome);
    if (port != null) {
      port.send(new ToJob.Kill());
    }
  }

  private void conclude(String outcome) {
    over = true;
    if (run != null) {
      run.ended(line.id, request, outcome);
    }
  }

  private void restoreTerminal() {
    if (hasTerminal) {
      client.order(new ToLauncher.Raw(false));
    }
  }
}
