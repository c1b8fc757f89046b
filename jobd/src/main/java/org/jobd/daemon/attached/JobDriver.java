package org.jobd.daemon.attached;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.compile.Compilation;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.daemon.core.attached.JobEnding;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.core.attached.Outcome;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.launcher.RunningBuild;
import org.jobd.daemon.stream.DirectStreams;
import org.jobd.daemon.stream.JobStreams;
import org.jobd.daemon.stream.MergedOutput;
import org.jobd.daemon.transfer.ViewRelay;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Connects a launcher to its attached job in the core: turns the launcher's messages into events,
 * and carries out the job's orders.
 */
public final class JobDriver implements AttachedJob.Driver, Launcher.Activity {
  private final JobResources resources;
  private final Launcher launcher;
  private final Request request;
  private final JobKind kind;
  private final JobStreams streams;
  private final DirectoryResolver directories;
  private final ViewRelay views;
  private final Optional<Compilation> compilation;
  private final Optional<RunningBuild> build;
  private final AttachedJob job;

  private final Optional<TaskSet> taskSet;

  private final Map<Integer, Attempt> attempts = new HashMap<>();

  /** The file descriptors that the launcher has failed to write to. */
  private final Set<Integer> closedOutputs = new HashSet<>();

  private final long submittedNanos = System.nanoTime();
  private Constraints constraints;
  private RunningBuild.@Nullable TracedAttempt tracedAttempt;
  private Throttle.@Nullable Permit cpuPermit;
  private boolean interrupted;

  /** Creates a job that runs on the best available host. */
  public static JobDriver forOneHost(JobResources resources, Launcher launcher, Request request) {
    return new JobDriver(
        resources,
        launcher,
        request,
        launcher.invocation().isUnderMake() ? JobKind.UNDER_MAKE : JobKind.COMMAND,
        Optional.empty(),
        new DirectStreams(launcher, request, resources.outputBudget(), "jsh"));
  }

  public static JobDriver forTasks(
      JobResources resources, Launcher launcher, Request request, TaskSet tasks) {
    return new JobDriver(
        resources,
        launcher,
        request,
        JobKind.of(tasks),
        Optional.of(tasks),
        tasks.tasks().size() == 1 && tasks.tasks().get(0).prefix().isEmpty()
            ? new DirectStreams(
                launcher, request, resources.outputBudget(), tasks.origin().messagePrefix)
            : new MergedOutput(
                resources.loop(), launcher, request, resources.outputBudget(), tasks));
  }

  private JobDriver(
      JobResources resources,
      Launcher launcher,
      Request request,
      JobKind kind,
      Optional<TaskSet> taskSet,
      JobStreams streams) {
    this.resources = resources;
    this.launcher = launcher;
    this.request = request;
    this.kind = kind;
    this.streams = streams;
    this.constraints = request.constraints();
    this.taskSet = taskSet;
    this.directories = new DirectoryResolver(launcher, request);
    this.views = new ViewRelay(resources.outputBudget(), launcher);
    this.compilation =
        Compilation.of(resources.toolchains(), resources.builds(), launcher, request);
    this.build = kind.hasTaskSet() ? Optional.empty() : resources.builds().of(launcher);
    Optional<BuildQueue> queue =
        build.filter(running -> constraints.slots() == 1).flatMap(RunningBuild::queue);
    AttachedJobs jobs = resources.node().attached();
    this.job =
        taskSet.isPresent()
            ? jobs.create(request, taskSet.get(), this)
            : jobs.create(request, kind, queue, this);
  }

  /** Returns the name that the job's streams know a task by. */
  private String nameOf(int task) {
    return taskSet.map(set -> set.tasks().get(task).name()).orElse("");
  }

  public void begin() {
    if (request.transferSpec() instanceof TransferSpec.ThisHostOnly only) {
      resources.builds().recordNotShipped(launcher, request, only.reason());
    }
    build.ifPresent(running -> running.add(job));
    job.begin();
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Signal signal) {
      signalled(signal.number());
    } else if (message instanceof FromLauncher.Failed failure) {
      job.callerFailed(failure.reason());
    } else if (job.hasEnded()) {
      return;
    } else if (message instanceof FromLauncher.ViewAnswer answer) {
      views.answered(answer);
    } else if (message instanceof FromLauncher.ViewCommitted answer) {
      views.committed(answer);
    } else if (message instanceof FromLauncher.Input input) {
      streams.input(input.data());
    } else if (message instanceof FromLauncher.Inspected inspected) {
      directories.resolved(inspected.directory());
    } else if (message instanceof FromLauncher.TokenDone done) {
      directories.tokenDone().ifPresent(task -> job.tokenDone(task, done.error()));
    } else if (message instanceof FromLauncher.OutputFailed failed) {
      closedOutputs.add(failed.fd());
      attempts.values().forEach(attempt -> attempt.send(new ToJob.CloseOutput(failed.fd())));
    } else if (message instanceof FromLauncher.Resized resized) {
      attempts.values().forEach(attempt -> attempt.send(new ToJob.Resize(resized.window())));
    } else if (message instanceof FromLauncher.Captured captured) {
      compilation.ifPresent(compile -> compile.captured(captured));
    } else if (message instanceof FromLauncher.ChildEnded child) {
      job.handle(0, new Event.ChildEnded(child.result()));
    }
  }

  /** After the job has ended, a terminating signal stops a launcher that is still writing. */
  private void signalled(int number) {
    boolean alreadyEnded = job.hasEnded();
    interrupted |= Signals.isFatal(number);
    job.signalled(number);
    if (Signals.isFatal(number) && alreadyEnded) {
      launcher.hangUp();
    } else if (Signals.isFatal(number)) {
      launcher.order(new ToLauncher.SignalAck());
    }
  }

  @Override
  public void callerGone() {
    job.callerGone();
    streams.close();
  }

  @Override
  public void carryOut(int task, Order order) {
    if (order instanceof Order.Prepare prepare) {
      prepare(task, prepare.constraints());
    } else if (order instanceof Order.Start start) {
      start(task, start);
    } else if (order instanceof Order.Run) {
      attempt(task).run();
    } else if (order instanceof Order.Commit) {
      attempt(task).view().orElseThrow().commit();
    } else if (order instanceof Order.Deliver deliver) {
      deliver(attempt(task), deliver);
    } else if (order instanceof Order.Discard) {
      requireNonNull(attempts.remove(task)).discard();
      compilation.ifPresent(Compilation::attemptEnded);
    } else if (order instanceof Order.End end) {
      taskEnded(task, end.outcome());
    } else if (order instanceof Order.Signal signal) {
      attempt(task).send(new ToJob.Signal(signal.number()));
    } else if (order instanceof Order.Kill) {
      attempt(task).send(new ToJob.Kill());
    } else if (order instanceof Order.MeasureInput input) {
      launcher.fetch(input.path(), 0, 0, file -> job.inputMeasured(task, file.sizeBytes()));
    } else if (order instanceof Order.PlaceToken token) {
      directories.placeToken(task, token.directory(), token.name());
    } else if (order instanceof Order.RemoveToken) {
      directories.removeToken();
    } else if (order instanceof Order.DistrustCompiler distrust) {
      compilation.ifPresent(compile -> compile.invalidateFingerprint(distrust.host()));
    } else if (order instanceof Order.StayHere stay) {
      fallBackToLocal(stay.why());
    } else if (order instanceof Order.AwaitCpu) {
      cpuPermit = resources.localCpus().request(permit -> job.handle(task, new Event.CpuFree()));
    } else if (order instanceof Order.ReleaseCpu && cpuPermit != null) {
      cpuPermit.release();
    } else if (order instanceof Order.SpawnHere) {
      traceAttempt(resources.node().name());
      launcher.order(new ToLauncher.Spawn(request.launch().program()));
    } else if (order instanceof Order.Tell tell) {
      streams.printDiagnostic(tell.message());
    }
  }

  private Attempt attempt(int task) {
    return requireNonNull(attempts.get(task));
  }

  private void prepare(int task, Constraints requested) {
    directories.whenResolved(
        resolved -> {
          constraints =
              (build.filter(RunningBuild::isSlotless).isPresent()
                          && requested.resources().items().isEmpty()
                      ? requested.withoutSlot()
                      : requested)
                  .withDirectories(resolved)
                  .withShippingHosts(ShippingHosts.ofViews(viewHosts()));
          compilation.ifPresentOrElse(
              compile -> compile.prepare(constraints, event -> job.handle(task, event)),
              () -> job.handle(task, new Event.Prepared(constraints, Optional.empty())));
        });
  }

  /** A view shows all of the user's files, so only a host that could read them anyway gets one. */
  private Set<String> viewHosts() {
    Set<String> trusted = new HashSet<>();
    if (request.viewPolicy() != Request.ViewPolicy.NO_VIEW) {
      trusted.addAll(resources.node().placement().viewHosts());
      trusted.removeIf(host -> !resources.remote().mayRunCommandsAs(host, launcher.user()));
    }
    return trusted;
  }

  private void start(int task, Order.Start start) {
    String host = start.grant().host();
    FileAccess access = start.access();
    if (!kind.hasTaskSet()) {
      if (request.verbose()) {
        job.explainPlacement(task).forEach(streams::printDiagnostic);
      }
      if (!(access instanceof FileAccess.View)) {
        new Warnings(resources, launcher, request).warnOnGrant(start.grant(), constraints);
      } else if (request.verbose()) {
        streams.printDiagnostic("it is shipped to " + host + ", which gets a view of your files");
      }
    }
    traceAttempt(host);
    Attempt attempt =
        new Attempt(
            resources,
            launcher,
            job.id(),
            nameOf(task),
            start,
            launchFor(task, host, access),
            streams,
            views,
            event -> job.handle(task, event));
    attempts.put(task, attempt);
    if (access instanceof FileAccess.Scratch scratch) {
      attempt
          .transfer()
          .orElseThrow()
          .upload(scratch.files(), List.of(), piece -> Optional.empty());
    } else if (access instanceof FileAccess.Preprocessed) {
      compilation.orElseThrow().upload(attempt.transfer().orElseThrow());
    } else if (!(access instanceof FileAccess.View)) {
      closedOutputs.forEach(fd -> attempt.send(new ToJob.CloseOutput(fd)));
      if (!request.target().isEmpty()) {
        launcher.order(new ToLauncher.GuardTarget(request.target()));
      }
      if (hasTerminal()) {
        launcher.order(new ToLauncher.Raw(true));
      }
    }
  }

  private Launch launchFor(int task, String host, FileAccess access) {
    Launch ofJob = request.launch();
    Launch requested =
        taskSet
            .map(
                set ->
                    ofJob.with(
                        set.tasks().get(task).adapter().adapt(ofJob.program(), host),
                        ofJob.location()))
            .orElse(ofJob);
    if (access instanceof FileAccess.Preprocessed) {
      return compilation.orElseThrow().shippedLaunch(host);
    }
    return access instanceof FileAccess.Empty
        ? requested.with(requested.program(), Launch.Location.of(Launch.Location.EMPTY_DIRECTORY))
        : requested;
  }

  private void deliver(Attempt attempt, Order.Deliver order) {
    streams.seekInput(order.result().inputBytes());
    if (attempt.view().isPresent()) {
      attempt.view().get().showOutput();
      build.ifPresent(RunningBuild::recordShipped);
    } else if (attempt.transfer().isPresent()) {
      attempt.transfer().get().deliver(order.keepFiles());
      build.ifPresent(RunningBuild::recordShipped);
    } else {
      compilation.ifPresent(compile -> compile.ranUnshipped(attempt.host(), constraints));
      if (kind != JobKind.EVERY_HOST && !attempt.host().equals(resources.node().name())) {
        launcher.revalidate(request.possibleOutputs());
      }
    }
  }

  private void fallBackToLocal(Reason why) {
    setTracedAttempt(null);
    compilation.ifPresent(Compilation::close);
    if (request.transferSpec() instanceof TransferSpec.OneCompile
        || why instanceof Reason.LeftView
        || why instanceof Reason.FailedInView) {
      resources.builds().recordNotShipped(launcher, request, why.text());
      return;
    }
    build.ifPresent(running -> running.recordNotShipped(why.text()));
    if (request.verbose()) {
      streams.printDiagnostic("running here, with no slot: " + why.text());
    }
  }

  private void traceAttempt(String host) {
    setTracedAttempt(build.map(running -> running.traceAttempt(host, submittedNanos)).orElse(null));
  }

  /** A build's trace shows only the last attempt of each job. */
  private void setTracedAttempt(RunningBuild.@Nullable TracedAttempt next) {
    if (tracedAttempt != null) {
      tracedAttempt.discard();
    }
    tracedAttempt = next;
  }

  private void taskEnded(int task, Outcome outcome) {
    streams.taskEnded(nameOf(task));
    if (outcome instanceof Outcome.InPlace) {
      launcher.recordInPlace("no other host can take it whole");
    }
    if (tracedAttempt != null && !(outcome instanceof Outcome.Failed)) {
      tracedAttempt.ended(
          job.id(),
          request,
          outcome
              .ran()
              .map(
                  result ->
                      (result.ending() == Result.Ending.EXITED ? "status " : "signal ")
                          + result.code())
              .orElse(
                  outcome instanceof Outcome.Lost
                      ? "lost"
                      : outcome.cause().map(Reason::text).orElse("")));
      tracedAttempt = null;
    }
    setTracedAttempt(null);
  }

  @Override
  public void finish(JobEnding ending) {
    build.ifPresent(running -> running.jobEnded(ending));
    if (ending.message().isPresent() && hasTerminal()) {
      launcher.order(new ToLauncher.Raw(false));
    }
    ending.message().ifPresent(streams::printDiagnostic);
    streams.flush(() -> launcher.endJob(ending.lastOrder(), interrupted));
  }

  private boolean hasTerminal() {
    return request.launch().streams().stdin() == Launch.StreamKind.TERMINAL;
  }
}
