package org.jobd.daemon.core.attached;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.attached.TaskState.OnHost;
import org.jobd.daemon.core.attached.TaskState.Phase;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.placement.Retries;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one task of an attached job, which is on one host at a time. The machine
 * only decides: each event changes the state and yields orders, and nothing here has any other
 * effect.
 *
 * <p>The command has its effects at most once. So a second attempt follows only an attempt that
 * never started, or a shipped attempt of which the caller has seen nothing.
 */
final class AttachedTask {
  /** Limits the retries after a lost host, since the job itself may be what kills the hosts. */
  private static final int RETRIES_AFTER_LOSS = 2;

  /** A host has to keep an early command in memory until it has a slot. */
  private static final int MAX_EARLY_START_BYTES = 60 << 10;

  private final Request request;
  private final Constraints constraints;
  private final JobKind kind;
  private final int listedHosts;
  private final ViewHistory views;
  private final Retries retries = new Retries(RETRIES_AFTER_LOSS);
  private List<Order> orders = new ArrayList<>();

  /** Until {@link #begin} it is the one state that holds nothing. */
  private TaskState state = new TaskState.Suspended();

  /** The answer to the last {@link Order.Prepare}. */
  private Event.Prepared prepared;

  /** Set once the task is no longer wanted. The task still waits for a running command to end. */
  private @Nullable Reason stopReason;

  private boolean callerStopped;
  private boolean inEmptyDirectory;
  private int losses;

  /** The task gets one more view after a first has turned out to be out of date. */
  private boolean retriedView;

  /** The constraints are the request's, narrowed to one host for {@code --all}. */
  AttachedTask(
      Request request, Constraints constraints, JobKind kind, int listedHosts, ViewHistory views) {
    this.views = views;
    this.request = request;
    this.constraints = constraints;
    this.kind = kind;
    this.listedHosts = listedHosts;
    this.prepared = new Event.Prepared(constraints, Optional.empty());
  }

  TaskState state() {
    return state;
  }

  boolean inEmptyDirectory() {
    return inEmptyDirectory;
  }

  boolean mayRunTwice() {
    return state instanceof OnHost attempt && attempt.repeatable();
  }

  boolean hasSucceededOnHost() {
    return state instanceof TaskState.WaitingToCommit
        || (state instanceof TaskState.Ended ended
            && ended.outcome() instanceof Outcome.Exited exited
            && exited.result().status() == 0);
  }

  List<Order> begin() {
    prepare();
    return takeOrders();
  }

  List<Order> handle(Event event) {
    if (state instanceof TaskState.Ended) {
      return List.of();
    } else if (event instanceof Event.Signalled signal) {
      signalled(signal.number());
    } else if (event instanceof Event.Cancelled cancelled) {
      cancelled(cancelled.reason());
    } else if (event instanceof Event.CallerGone) {
      end(new Outcome.Stopped(new Reason.CallerKilled()));
    } else if (state instanceof TaskState.Preparing && event instanceof Event.Prepared answer) {
      prepared(answer);
    } else if (state instanceof TaskState.Queued) {
      whileQueued(event);
    } else if (state instanceof OnHost attempt) {
      whileOnHost(attempt, event);
    } else if (state instanceof TaskState.WaitingToCommit waiting
        && event instanceof Event.PathsLocked) {
      enter(new TaskState.Committing(waiting.host(), waiting.result()), new Order.Commit());
    } else if (state instanceof TaskState.Committing committing) {
      whileCommitting(committing, event);
    } else if (state instanceof TaskState.WaitingForCpu waiting && event instanceof Event.CpuFree) {
      enter(new TaskState.RunningHere(waiting.why()), new Order.SpawnHere());
    } else if (state instanceof TaskState.RunningHere here
        && event instanceof Event.ChildEnded child) {
      end(new Outcome.ExitedHere(child.result(), here.why()));
    }
    return takeOrders();
  }

  private void prepare() {
    leave();
    enter(new TaskState.Preparing(), new Order.Prepare(constraints));
  }

  private void prepared(Event.Prepared answer) {
    prepared = answer;
    Optional<ViewExit> lastExit =
        repeatsHere() && !answer.constraints().shippingHosts().views().isEmpty()
            ? views.lastExit(request)
            : Optional.empty();
    if (callerStopped) {
      enter(new TaskState.Suspended());
    } else if (lastExit.isPresent()) {
      runAsChild(new Reason.LeftView(lastExit.get()));
    } else {
      enter(new TaskState.Queued(), new Order.Enqueue(nextConstraints()));
    }
  }

  private Constraints nextConstraints() {
    return retries.forNextAttempt(
        inEmptyDirectory
            ? prepared.constraints().withDirectories(List.of())
            : prepared.constraints());
  }

  private void whileQueued(Event event) {
    if (event instanceof Event.Granted granted) {
      start(granted.grant());
    } else if (event instanceof Event.Refused refused) {
      noHost(new Reason.NoHost(refused.explanation()));
    } else if (event instanceof Event.Unshared unshared) {
      unshared(unshared.explanation(), unshared.workingDirectory());
    }
  }

  /** An attempt with an upload does not start early, since a recall would waste the upload. */
  PlacementRequest.EarlyStart earlyStartOn(Grant grant) {
    FileAccess access = accessFor(grant);
    if (request.launch().program().sizeBytes() > MAX_EARLY_START_BYTES) {
      return PlacementRequest.EarlyStart.IMPOSSIBLE;
    }
    return access instanceof FileAccess.View
        ? PlacementRequest.EarlyStart.REPEATABLE
        : access.isShipped()
            ? PlacementRequest.EarlyStart.IMPOSSIBLE
            : PlacementRequest.EarlyStart.UNREPEATABLE;
  }

  private void start(Grant grant) {
    FileAccess access = accessFor(grant);
    if (access instanceof FileAccess.View) {
      views.refreshed(request, grant.host());
    }
    boolean uploads = access.isShipped() && !(access instanceof FileAccess.View);
    enter(
        new OnHost(
            grant.host(), access, uploads ? Phase.UPLOADING : Phase.RUNNING, access.isShipped()),
        new Order.Start(grant, access));
    if (!uploads) {
      orders.add(new Order.Run());
    }
  }

  /** A grant has directories to check only if its host sees them. */
  private FileAccess accessFor(Grant grant) {
    if (request.transferSpec() instanceof TransferSpec.Files files) {
      return new FileAccess.Scratch(files);
    } else if (inEmptyDirectory) {
      return new FileAccess.Empty();
    } else if (prepared.constraints().directories().isEmpty()) {
      return new FileAccess.Named();
    } else if (prepared.constraints().shippingHosts().views().contains(grant.host())
        && (grant.checks().isEmpty()
            || grant.cachesNames()
            || request.viewPolicy() == Request.ViewPolicy.PREFERRED)) {
      boolean refresh = views.needsRefresh(request, grant.host()) || retriedView;
      return new FileAccess.View(new ViewOptions(request.target(), refresh, !repeatsHere()));
    }
    return grant.checks().isEmpty() ? new FileAccess.Preprocessed() : new FileAccess.Shared();
  }

  private void noHost(Reason reason) {
    if (request.fallback() == Request.Fallback.RUN_HERE
        || ((losses > 0 || retriedView) && (isCompile() || repeatsHere()))) {
      runHere(reason instanceof Reason.NoHost ? new Reason.NoHostNow() : reason);
    } else {
      end(new Outcome.Failed(reason));
    }
  }

  private void unshared(String explanation, boolean workingDirectory) {
    boolean underMake = kind == JobKind.UNDER_MAKE;
    if (isCompile()
        || request.fallback() == Request.Fallback.RUN_HERE
        || (underMake && constraints.type().equals(JobTypes.GCC))) {
      runHere(new Reason.NotShipped(prepared.whyNotShipped().orElse(explanation)));
    } else if (!workingDirectory) {
      end(new Outcome.InPlace(request.launch().program()));
    } else if (constraints.mayUseEmptyDirectory() && !underMake && kind != JobKind.STEP) {
      if (kind != JobKind.EVERY_HOST) {
        orders.add(
            new Order.Tell(
                explanation
                    + ", so the job runs in an empty read-only directory; name another with -C"));
      }
      inEmptyDirectory = true;
      prepare();
    } else {
      end(new Outcome.Failed(new Reason.Unshared(explanation)));
    }
  }

  private void whileOnHost(OnHost attempt, Event event) {
    if (event instanceof Event.Exited exited) {
      exited(attempt, exited);
    } else if (event instanceof Event.LeftView left) {
      leftView(attempt.host(), left.exit());
    } else if (event instanceof Event.ViewDone done) {
      views.done(request, done.result(), done.movedBytes());
      enter(
          new TaskState.WaitingToCommit(attempt.host(), done.result()),
          new Order.Dequeue(),
          new Order.LockPaths(done.changedPaths()));
    } else if (event instanceof Event.Uploaded && attempt.phase() == Phase.UPLOADING) {
      enter(attempt.in(Phase.RUNNING), new Order.Run());
    } else if (event instanceof Event.UploadFailed failed && attempt.phase() == Phase.UPLOADING) {
      shippingFailed(attempt, new Reason.NotShipped(failed.cause()));
    } else if (event instanceof Event.NotStarted notStarted) {
      notStarted(attempt, notStarted.refusal());
    } else if (event instanceof Event.EffectsShown) {
      enter(new OnHost(attempt.host(), attempt.access(), attempt.phase(), false));
    } else if (event instanceof Event.DownloadBegan) {
      enter(attempt.in(Phase.DOWNLOADING));
    } else if (event instanceof Event.HostLost lost) {
      lost(attempt, new Reason.HostLost(attempt.host(), lost.cause()));
    }
  }

  private void notStarted(OnHost attempt, FromJob.NotStarted refusal) {
    if (stopReason != null) {
      end(new Outcome.Stopped(stopReason));
    } else if (callerStopped) {
      suspend();
    } else if (refusal.cause() == FromJob.StartFailure.TOOLCHAIN) {
      orders.add(new Order.DistrustCompiler(attempt.host()));
      shippingFailed(attempt, new Reason.CompilerChanged(attempt.host()));
    } else if (refusal.cause() == FromJob.StartFailure.DIRECTORY
        && nextConstraints().directories().isEmpty()) {
      end(
          new Outcome.Failed(
              new Reason.CannotEnter(
                  request.launch().location().directory(), attempt.host(), refusal.reason())));
    } else if (retries.notStarted(attempt.host(), refusal.cause(), listedHosts)) {
      enter(
          new TaskState.Queued(),
          new Order.Discard(),
          new Order.Requeue(nextConstraints(), refusal));
    } else {
      noHost(new Reason.CannotStart(attempt.host(), refusal));
    }
  }

  /**
   * A shipped compile counts only if it succeeds and prints nothing, so that every diagnostic that
   * the user reads comes from the local compiler.
   */
  private void exited(OnHost attempt, Event.Exited exited) {
    Result result = exited.result();
    boolean succeeded = result.status() == 0;
    boolean preprocessed = attempt.access() instanceof FileAccess.Preprocessed;
    if (result.ending() == Result.Ending.ABANDONED) {
      lost(attempt, new Reason.EndedByHost(attempt.host()));
    } else if (attempt.access() instanceof FileAccess.View) {
      // A view that has anything to commit ends with ViewDone instead.
      giveUpView(new Reason.FailedInView(attempt.host()));
    } else if (preprocessed && (!succeeded || exited.printed())) {
      shippingFailed(attempt, succeeded ? new Reason.WarnedThere() : new Reason.FailedThere());
    } else if (succeeded && exited.missingFile().isPresent()) {
      orders.add(new Order.Deliver(result, false));
      shippingFailed(attempt, new Reason.MissingFile(exited.missingFile().get()));
    } else {
      // make may have deleted the target of an interrupted recipe, which must not reappear.
      boolean targetDeleted =
          stopReason instanceof Reason.Interrupted && !request.target().isEmpty();
      orders.add(new Order.Deliver(result, succeeded && !targetDeleted));
      end(new Outcome.Exited(result));
    }
  }

  private void whileCommitting(TaskState.Committing committing, Event event) {
    if (event instanceof Event.Committed) {
      orders.add(new Order.Deliver(committing.result(), true));
      end(new Outcome.Exited(committing.result()));
    } else if (event instanceof Event.LeftView left) {
      leftView(committing.host(), left.exit());
    }
  }

  private void leftView(String host, ViewExit exit) {
    views.left(request, host, exit);
    if (stopReason == null && exit.cause().remedy() == ViewExit.Remedy.RETRY && !retriedView) {
      retriedView = true;
      startAgain(exit);
    } else if (stopReason == null
        && exit.cause().remedy() == ViewExit.Remedy.RETRY_ELSEWHERE
        && retries.allowsAnother(++losses)) {
      retries.failedOn(host);
      startAgain(exit);
    } else {
      giveUpView(new Reason.LeftView(exit));
    }
  }

  private void startAgain(ViewExit exit) {
    if (request.verbose()) {
      orders.add(new Order.Tell("starting again: " + exit.text()));
    }
    prepare();
  }

  private void giveUpView(Reason reason) {
    if (stopReason != null) {
      end(new Outcome.Stopped(stopReason));
    } else if (repeatsHere()) {
      runAsChild(reason);
    } else {
      end(new Outcome.Failed(reason));
    }
  }

  private boolean repeatsHere() {
    return request.viewPolicy() == Request.ViewPolicy.REPEAT_HERE
        || request.viewPolicy() == Request.ViewPolicy.PREFERRED;
  }

  private void shippingFailed(OnHost attempt, Reason reason) {
    if (stopReason != null) {
      end(new Outcome.Stopped(stopReason));
    } else if (attempt.access() instanceof FileAccess.Preprocessed) {
      runHere(reason);
    } else {
      end(new Outcome.Failed(reason));
    }
  }

  private void lost(OnHost attempt, Reason reason) {
    if (stopReason != null
        && (stopReason instanceof Reason.Cancelled || attempt.access().isShipped())) {
      end(new Outcome.Stopped(stopReason));
    } else if (!attempt.repeatable()) {
      end(new Outcome.Lost(reason));
    } else if (retries.allowsAnother(++losses)) {
      retries.failedOn(attempt.host());
      prepare();
    } else {
      noHost(new Reason.TooManyLosses(reason, losses - 1));
    }
  }

  /**
   * Runs the task as its caller's child. A shell line that contains compiles runs in place instead,
   * and each compile then becomes a job of its own.
   */
  private void runHere(Reason why) {
    if (request.transferSpec() instanceof TransferSpec.CompileLine line) {
      if (request.verbose()) {
        orders.add(new Order.Tell("running in place, with each compile a job of its own"));
      }
      end(new Outcome.InPlace(line.inPlace()));
    } else {
      runAsChild(why);
    }
  }

  private void runAsChild(Reason why) {
    leave();
    enter(new TaskState.WaitingForCpu(why), new Order.StayHere(why));
    if (!callerStopped) {
      awaitCpu(why);
    }
  }

  /**
   * An idle job needs no CPU, and the job that it waits for may need the one that it would take.
   */
  private void awaitCpu(Reason why) {
    if (why instanceof Reason.LeftView left && left.exit().cause() == ViewExit.Cause.IDLE) {
      enter(new TaskState.RunningHere(why), new Order.SpawnHere());
    } else {
      orders.add(new Order.AwaitCpu());
    }
  }

  private boolean isCompile() {
    return request.transferSpec() instanceof TransferSpec.HasCompile;
  }

  private void signalled(int number) {
    boolean ending = Signals.isFatal(number);
    boolean wasStopped = callerStopped;
    callerStopped = number == Signals.TSTP || (callerStopped && number != Signals.CONT);
    if (ending && !(stopReason instanceof Reason.Cancelled)) {
      stopReason = new Reason.Interrupted(number);
    }
    if (state instanceof TaskState.Committing) {
      return; // The launcher does not commit once it has been interrupted.
    }
    // An attempt in a view has had no effects, so it is dropped instead of being signalled.
    if (state instanceof OnHost attempt
        && !(attempt.access() instanceof FileAccess.View)
        && (attempt.phase() == Phase.RUNNING
            || (attempt.phase() == Phase.DOWNLOADING && !ending))) {
      orders.add(new Order.Signal(number));
    } else if (ending) {
      end(new Outcome.Stopped(requireNonNull(stopReason)));
    } else if (callerStopped && !wasStopped) {
      callerStops();
    } else if (wasStopped && !callerStopped) {
      callerContinues();
    }
  }

  /** A task must not start while its caller is stopped, nor keep a CPU from other builds. */
  private void callerStops() {
    if (state instanceof TaskState.Queued
        || state instanceof OnHost
        || state instanceof TaskState.WaitingToCommit) {
      suspend();
    } else if (state instanceof TaskState.WaitingForCpu || state instanceof TaskState.RunningHere) {
      orders.add(new Order.ReleaseCpu());
    }
  }

  /** A child that is already running continues with its caller, and so cannot wait for a CPU. */
  private void callerContinues() {
    if (state instanceof TaskState.Suspended) {
      prepare();
    } else if (state instanceof TaskState.WaitingForCpu waiting) {
      awaitCpu(waiting.why());
    }
  }

  private void cancelled(Reason.Cancelled reason) {
    stopReason = reason;
    if (state instanceof OnHost attempt
        && attempt.phase() != Phase.UPLOADING
        && !(attempt.access() instanceof FileAccess.View)) {
      orders.add(new Order.Kill());
    } else if (!(state instanceof TaskState.Committing)) {
      end(new Outcome.Stopped(reason));
    }
  }

  private void suspend() {
    leave();
    enter(new TaskState.Suspended());
  }

  private void end(Outcome outcome) {
    leave();
    enter(new TaskState.Ended(outcome), new Order.End(outcome));
  }

  /** Releases whatever the current state holds: an attempt, a placement request or a CPU. */
  private void leave() {
    boolean holdsPaths =
        state instanceof TaskState.WaitingToCommit || state instanceof TaskState.Committing;
    if (state instanceof OnHost || holdsPaths) {
      orders.add(new Order.Discard());
    }
    if (holdsPaths) {
      orders.add(new Order.UnlockPaths());
    }
    if (state instanceof OnHost || state instanceof TaskState.Queued) {
      orders.add(new Order.Dequeue());
    }
    if (state instanceof TaskState.WaitingForCpu || state instanceof TaskState.RunningHere) {
      orders.add(new Order.ReleaseCpu());
    }
  }

  private void enter(TaskState next, Order... onEntry) {
    state = next;
    Collections.addAll(orders, onEntry);
  }

  private List<Order> takeOrders() {
    List<Order> taken = orders;
    orders = new ArrayList<>();
    return taken;
  }
}
