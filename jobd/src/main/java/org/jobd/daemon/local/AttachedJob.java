package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.Placement;
import org.jobd.jsh.cli.Caller;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.JobTypes;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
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
final class AttachedJob implements Stint.Owner, Shipment.Listener, Client.Activity, Roll.Entry {
  /** A shipped job that loses this many hosts may be what kills them. */
  private static final int MOST_LOSSES = 3;

  private final LocalServer server;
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
  private final Cargo cargo;
  private Launch.Place place;
  private @Nullable Stint stint;

  /** Null unless the job is on a host, in a scratch directory. */
  private @Nullable Shipment shipment;

  /** Null unless the launcher is to run the job itself. */
  private @Nullable HomeRun homeRun;

  private String whyHere = "";
  private RunningBuild.@Nullable Run run;
  private String cancellation = "";
  private int endingSignal;
  private int losses;
  private boolean planning;
  private boolean suspended;
  private boolean over;

  AttachedJob(LocalServer server, Client client, Invocation invocation, Request request) {
    this.server = server;
    this.placement = server.services.node().placement();
    this.client = client;
    this.request = request;
    this.build = server.buildOf(invocation, client.user());
    this.underMake = invocation.underMake();
    this.hasTerminal = request.launch().streams().stdin() == Launch.Plumbing.TERMINAL;
    this.line = server.services.roll().enter(request, this);
    this.prelude = new Prelude(server, client, invocation, request);
    this.stdin =
        new StdinFeed(
            hasTerminal ? Invocation.FileKind.TERMINAL : invocation.stdio().stdin(),
            request.freight() instanceof Freight.Files,
            client::order);
    this.cargo = Cargo.of(server, client, request);
    this.place = request.launch().place();
    if (request.freight() instanceof Freight.ThisHostOnly only) {
      if (request.verbose()) {
        client.complain("jsh", "not shipped: " + only.reason());
      }
      if (build != null) {
        build.stayed(only.reason());
      }
    }
  }

  /** Does nothing unless the job is ready to be placed. */
  void submit() {
    List<Directory> directories =
        place.directory().equals(Launch.Place.NOWHERE) ? List.of() : prelude.directories();
    if (directories != null
        && stint == null
        && homeRun == null
        && !planning
        && !suspended
        && !over) {
      planning = true;
      cargo.plan(
          (build != null && build.slotless() ? request.needs().withoutSlot() : request.needs())
              .seeing(directories),
          this::planned);
    }
  }

  private void planned(Needs needs) {
    planning = false;
    if (!suspended && !over) {
      stint =
          new Stint(
              server.services, line.id, request.name(), needs, server.outputBudget, prelude, this);
      stint.submit();
    }
  }

  @Override
  public JobStatus status() {
    return line.status(
        !line.isWaiting()
            ? ""
            : suspended
                ? "its caller is stopped"
                : homeRun != null
                    ? "waiting for a CPU of this host"
                    : stint == null
                        ? "finding out which hosts can take it"
                        : placement.whyWaiting(stint.job().needs()));
  }

  @Override
  public void cancel(String reason) {
    cancellation = reason;
    if (isRunning()) {
      send(new ToJob.Kill());
    } else {
      leaveHost();
      lost(reason);
    }
  }

  private boolean isRunning() {
    return stint != null && stint.isSent() && (shipment == null || shipment.launched());
  }

  private void send(ToJob message) {
    if (isRunning()) {
      requireNonNull(stint).send(message);
    }
  }

  @Override
  public Launch granted(Job.Grant grant) {
    Stint current = requireNonNull(stint);
    line.runsOn(grant.host());
    run = build == null ? null : build.granted(grant.host(), askedNanos);
    if (request.verbose()) {
      placement.explain(current.job()).forEach(text -> client.complain("jsh", text));
    } else {
      prelude.warnAlone(() -> placement.whyAlone(current.job()), build);
    }
    if (grant.cachesNames()) {
      prelude.warnOfCachedNames(grant.host(), request, build);
    }
    Launch shipped = cargo.granted(current.job(), grant);
    shipment =
        shipped == null
            ? null
            : new Shipment(
                server, client, current, request.freight() instanceof Freight.Files, this);
    return shipped != null ? shipped : request.launch().with(request.launch().program(), place);
  }

  @Override
  public void started() {
    if (shipment != null) {
      cargo.load(shipment);
      return;
    }
    if (!request.target().isEmpty()) {
      client.order(new ToLauncher.Guard(request.target()));
    }
    if (hasTerminal) {
      client.order(new ToLauncher.Raw(true));
    }
    launched();
  }

  @Override
  public void launched() {
    boolean takesInput = shipment == null || request.freight() instanceof Freight.Files;
    if (takesInput && (hasTerminal || request.launch().streams().stdin() == Launch.Plumbing.PIPE)) {
      stdin.attach(requireNonNull(stint)::send);
    }
  }

  @Override
  public void aborted(String why) {
    leaveHost();
    if (!cargo.mayRunHere() || !ranHere(why)) {
      fail(why);
    }
  }

  /** Hands the job to its caller, unless that no longer wants it. */
  private boolean ranHere(String why) {
    if (endingSignal != 0 || !cancellation.isEmpty()) {
      return false;
    }
    stint = null;
    if (cargo.inPieces().isPresent()) {
      if (request.verbose()) {
        client.complain("jsh", "running in place, with each compile a job of its own");
      }
      execInPlace(cargo.inPieces().orElseThrow());
      return true;
    }
    whyHere = cargo.staysHere(why);
    if (request.verbose() && !cargo.mayRunHere()) {
      client.complain("jsh", "running here, with no slot: " + whyHere);
    }
    homeRun =
        new HomeRun(
            server.homeRuns,
            () -> {
              line.runsOn(server.services.roll().self());
              client.order(new ToLauncher.Spawn(request.launch().program()));
            });
    if (!suspended) {
      homeRun.resume();
    }
    return true;
  }

  private void execInPlace(Program program) {
    over = true;
    line.drop();
    client.exec(new ToLauncher.Exec(program, Bytes.EMPTY, false));
  }

  @Override
  public boolean hasFallback() {
    return request.fallback() == Request.Fallback.RUN_HERE;
  }

  @Override
  public void refused(String reason) {
    boolean mayRunHere = hasFallback() || (losses > 0 && cargo.mayRunHere());
    if (!mayRunHere || !ranHere(losses > 0 ? "its host was lost" : "no host can take it now")) {
      fail(reason);
    }
  }

  private void fail(String reason) {
    over = true;
    line.close(JobStatus.State.FAILED, reason, JobStatus.LOST_STATUS, Result.ABANDONED);
    restoreTerminal();
    client.fail(reason);
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    stint = null;
    boolean mayRunHere =
        cargo.mayRunHere()
            || hasFallback()
            || (underMake && request.needs().type().equals(JobTypes.GCC));
    if (mayRunHere && ranHere(reason)) {
      return;
    }
    if (!workingDirectory) {
      execInPlace(request.launch().program());
    } else if (request.needs().hosts().size() == 1 && !underMake) {
      client.complain(
          "jsh",
          reason + ", so the job runs in an empty read-only directory; name another with -C");
      place = Launch.Place.of(Launch.Place.NOWHERE);
      server.services.loop().soon(this::submit);
    } else {
      fail(reason + "; work in a shared directory, or name one of theirs with -C");
    }
  }

  @Override
  public boolean mayRunTwice() {
    return shipment != null && shipment.unseen() && stdin.canRepeat();
  }

  @Override
  public void lost(String reason) {
    if (mayRunTwice() && cancellation.isEmpty() && endingSignal == 0) {
      leaveHost();
      if (++losses < MOST_LOSSES) {
        server.services.loop().soon(this::submit);
      } else {
        refused(reason + ", as were " + (losses - 1) + " hosts before; see `jobctl hosts`");
      }
      return;
    }
    conclude("lost");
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
    if (message instanceof FromLauncher.Failed failure) {
      over = true;
      line.callerFailed(failure.reason());
    } else if (over) {
      late(message);
    } else if (message instanceof FromLauncher.Input input) {
      stdin.arrived(input.data());
    } else if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    } else if (message instanceof FromLauncher.Inspected inspected) {
      prelude.inspected(inspected.directory());
      submit();
    } else if (message instanceof FromLauncher.TokenDone done) {
      prelude.tokenDone(done.trouble());

    } else if (message instanceof FromLauncher.OutputFailed failed) {
      send(new ToJob.CloseOutput(failed.fd()));
    } else if (message instanceof FromLauncher.Resized resized) {
      send(new ToJob.Resize(resized.window()));
    } else if (message instanceof FromLauncher.Captured captured) {
      cargo.captured(captured);
    } else if (message instanceof FromLauncher.ChildEnded child && homeRun != null) {
      over = true;
      line.close(
          JobStatus.State.of(child.result().status()),
          whyHere,
          child.result().status(),
          child.result());
      client.finish();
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
    if (homeRun != null && endingSignal == 0) {
      if (suspended) {
        homeRun.pause();
      } else {
        homeRun.resume();
      }
    } else if (endingSignal != 0 && shipment != null && shipment.downloading()) {
      withdraw();
    } else if (isRunning()) {
      send(new ToJob.Signal(number));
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
    leaveHost();
    cargo.pause();
    if (endingSignal != 0) {
      over = true;
      line.close(
          JobStatus.State.CANCELLED,
          "its jsh was interrupted",
          JobStatus.ofSignal(endingSignal),
          Result.ABANDONED);
      client.end(new ToLauncher.Die(endingSignal));
    }
  }

  @Override
  public void output(FromJob.Output piece, Runnable delivered) {
    if (shipment != null) {
      shipment.output(piece, delivered);
    } else {
      client.write(piece.fd(), piece.data(), delivered);
    }
  }

  @Override
  public void heard(FromJob message) {
    if (message instanceof FromJob.InputTaken taken) {
      stdin.taken(taken.totalBytes());
    } else if (shipment != null) {
      shipment.heard(message);
    }
  }

  @Override
  public void ended(Result result) {
    if (result.ending() == Result.Ending.ABANDONED && shipment != null && endingSignal != 0) {
      withdraw();
      return;
    }
    if (result.ending() == Result.Ending.ABANDONED) {
      lost(
          "host "
              + requireNonNull(stint).host()
              + " ended this job, because its jobd stopped or lost touch with it or with this host");
      return;
    }
    stdin.finish(result.inputBytes());
    if (shipment != null && !unload(shipment, result)) {
      return;
    }
    boolean exited = result.ending() == Result.Ending.EXITED;
    conclude((exited ? "status " : "signal ") + result.code());
    // An interrupted recipe has failed whatever it says, since its target may have been deleted.
    boolean interrupted = endingSignal != 0 && !request.target().isEmpty();
    int dieBy = interrupted ? endingSignal : exited ? 0 : result.code();
    int status = dieBy == 0 ? result.code() : JobStatus.ofSignal(dieBy);
    line.close(JobStatus.State.of(status), "", status, result);
    if (shipment == null && !requireNonNull(stint).host().equals(server.services.roll().self())) {
      client.order(new ToLauncher.Revalidate(request.possibleOutputs()));
    }
    client.endAs(result.code(), dieBy, endingSignal != 0);
  }

  /** Returns whether the job's own result stands. */
  private boolean unload(Shipment arrived, Result result) {
    String objection = cargo.objection(result, arrived.spoke());
    String shortfall = result.status() == 0 ? arrived.shortfall() : "";
    if (!objection.isEmpty() && endingSignal != 0) {
      withdraw();
      return false;
    }
    if (objection.isEmpty()) {
      arrived.release();
    }
    if (!objection.isEmpty() || !shortfall.isEmpty()) {
      aborted(
          objection.isEmpty()
              ? shortfall + ", so nothing was brought back; check --get"
              : objection);
      return false;
    }
    arrived.close(result.status() == 0 && (endingSignal == 0 || request.target().isEmpty()));
    if (build != null) {
      build.shipped();
    }
    return true;
  }

  @Override
  public boolean notStarted(FromJob.NotStarted refusal) {
    String host = requireNonNull(stint).host();
    unstart();
    if (!cancellation.isEmpty()) {
      cancel(cancellation);
    } else if (endingSignal != 0 || suspended) {
      withdraw();
    } else if (refusal.obstacle() == FromJob.Obstacle.TOOLS) {
      cargo.doubt(host);
      aborted("the compiler has changed on " + host);
    } else {
      return true;
    }
    return false;
  }

  /** Whatever was begun on a host has come to nothing. */
  private void unstart() {
    stdin.detach();
    if (run != null) {
      run.notStarted();
    }
    if (shipment != null) {
      shipment.close(false);
    }
    run = null;
    shipment = null;
    line.runsOn("");
  }

  private void leaveHost() {
    unstart();
    if (stint != null) {
      stint.close();
    }
    stint = null;
  }

  @Override
  public void callerGone() {
    if (!over) {
      conclude("its jsh was killed");
      line.close(
          JobStatus.State.CANCELLED,
          "its jsh was killed",
          JobStatus.ofSignal(Signals.KILL),
          Result.ABANDONED);
    }
    cargo.pause();
    if (homeRun != null) {
      homeRun.pause();
    }
    if (shipment != null) {
      shipment.close(false);
    }
    if (stint != null) {
      stint.close();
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
