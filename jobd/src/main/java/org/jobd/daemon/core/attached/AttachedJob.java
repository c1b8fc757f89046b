package org.jobd.daemon.core.attached;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/**
 * A job that a caller waits for. It has a single task, or those of a {@link TaskSet}. The job
 * passes events to its tasks, passes their orders to placement or to its {@link Driver}, and ends
 * when every task has ended.
 */
public final class AttachedJob {
  /** Carries out a job's orders. A method may report events before it returns. */
  public interface Driver {
    /** Tasks are numbered from 0, in the order of their set. */
    void carryOut(int task, Order order);

    void finish(JobEnding ending);
  }

  private static final int MAX_HOST_LIST_LENGTH = 200;

  private final JobRecord record;
  private final Request request;
  private final JobKind kind;
  private final JobContext context;
  private final Placement placement;
  private final EventQueue events;
  private final Driver driver;
  private final Runnable removeFromListing;
  private final List<TaskRunner> tasks = new ArrayList<>();
  private final List<Outcome> outcomes = new ArrayList<>();

  /** The last signal that would have ended the caller. */
  private OptionalInt signal = OptionalInt.empty();

  /** Why the job as a whole counts as cancelled, whatever its tasks then do. */
  private Optional<Reason> cancellation = Optional.empty();

  private TaskSet.OnFailure onFailure = TaskSet.OnFailure.CONTINUE;

  AttachedJob(
      JobRecord record,
      Request request,
      JobKind kind,
      JobContext context,
      Driver driver,
      Runnable removeFromListing) {
    this.record = record;
    this.request = request;
    this.kind = kind;
    this.context = context;
    this.placement = context.placement();
    this.events = context.events();
    this.driver = driver;
    this.removeFromListing = removeFromListing;
  }

  void addTask(Optional<BuildQueue> build) {
    tasks.add(new TaskRunner(request.constraints(), "", build));
  }

  void addTasks(TaskSet set) {
    onFailure = set.onFailure();
    set.tasks()
        .forEach(
            task -> tasks.add(new TaskRunner(task.constraints(), task.name(), Optional.empty())));
    if (tasks.size() > 1 || kind == JobKind.EVERY_HOST) {
      record.startedOn(
          Text.shorten(HostNames.fold(request.constraints().hosts()), MAX_HOST_LIST_LENGTH),
          JobStatus.FileSource.SHARED);
    }
  }

  public String id() {
    return record.id;
  }

  /** Names the build that the job is part of. Call this before {@link #begin}. */
  public void setBuild(long number) {
    record.setBuild(number);
  }

  void recordIfDue() {
    record.storeIfDue();
  }

  public List<AttemptStatus> attempts() {
    List<AttemptStatus> attempts = new ArrayList<>(1);
    tasks.forEach(task -> task.attempts.addTo(attempts));
    return attempts;
  }

  /** As {@link #status}, without the words for a wait, which take time to find. */
  public JobStatus briefStatus() {
    return record.status(() -> "");
  }

  boolean isStepOf(String runName) {
    Environment environment = request.launch().program().environment();
    return environment.has("SLURM_STEP_ID") && environment.get(BatchCommand.RUN).is(runName);
  }

  public boolean hasEnded() {
    return outcomes.size() == tasks.size();
  }

  public void begin() {
    tasks.forEach(task -> events.add(() -> task.carryOut(task.machine.begin())));
    events.run();
  }

  /** Takes an event of one task. */
  public void handle(int task, Event event) {
    events.add(() -> tasks.get(task).handle(event));
    events.run();
  }

  public void signalled(int number) {
    signal = Signals.isFatal(number) ? OptionalInt.of(number) : signal;
    broadcast(new Event.Signalled(number));
  }

  /** Cancels the job. {@code user} is empty if the administrator of another host asked. */
  public void cancel(String user) {
    Reason.Cancelled reason = new Reason.Cancelled(user);
    if (kind.hasTaskSet() && cancellation.isEmpty()) {
      driver.carryOut(0, new Order.Tell(reason.text()));
    }
    cancellation = Optional.of(reason);
    broadcast(new Event.Cancelled(reason));
  }

  public void callerGone() {
    cancellation = cancellation.or(() -> Optional.of(new Reason.CallerKilled()));
    broadcast(new Event.CallerGone());
  }

  /**
   * The caller is about to exit with 255 by a fault of its own, which may be after the job has
   * ended.
   */
  public void callerFailed(String cause) {
    callerGone();
    record.callerFailed(cause, attempts());
  }

  /**
   * The caller has carried out a task's latest order to place or remove a token, unless the error
   * says why not.
   */
  public void tokenDone(int task, Optional<String> error) {
    events.add(
        () ->
            tasks
                .get(task)
                .placementRequest()
                .ifPresent(queued -> placement.tokenDone(queued, error)));
    events.run();
  }

  /** Answers {@link Order.MeasureInput}. */
  public void inputMeasured(int task, long bytes) {
    tasks.get(task).history.sized(bytes);
  }

  private void broadcast(Event event) {
    tasks.forEach(task -> events.add(() -> task.handle(event)));
    events.run();
  }

  public JobStatus status() {
    return record.status(tasks.get(0)::whyWaiting);
  }

  /** Returns lines that say where a task has just been placed, and why not elsewhere. */
  public List<String> explainPlacement(int task) {
    return placement.explain(tasks.get(task).placementRequest().orElseThrow());
  }

  private void taskEnded(TaskRunner task, Outcome outcome) {
    outcomes.add(outcome);
    task.history.ended(outcome, task.lastHost, record.id, task.attempts.lastRunMillis());
    task.failure(outcome)
        .ifPresent(message -> driver.carryOut(task.number, new Order.Tell(message)));
    driver.carryOut(task.number, new Order.End(outcome));
    if (onFailure == TaskSet.OnFailure.END && outcome.status() != 0) {
      onFailure = TaskSet.OnFailure.CONTINUE;
      Event end = new Event.Cancelled(new Reason.Cancelled(request.constraints().user()));
      tasks.forEach(other -> events.add(() -> other.handle(end)));
    }
    if (hasEnded()) {
      JobEnding ending =
          kind.hasTaskSet()
              ? JobEnding.ofAll(outcomes, cancellation, emptyDirectories(), signal)
              : JobEnding.ofOne(record.id, outcome, kind, !request.target().isEmpty(), signal);
      removeFromListing.run();
      if (outcome instanceof Outcome.InPlace) {
        record.ranInPlace();
      } else {
        record.ended(ending, attempts());
      }
      driver.finish(ending);
    }
  }

  private Optional<String> emptyDirectories() {
    List<String> hosts =
        tasks.stream()
            .filter(task -> task.machine.inEmptyDirectory())
            .map(TaskRunner::host)
            .toList();
    return hosts.isEmpty()
        ? Optional.empty()
        : Optional.of(
            HostNames.fold(hosts)
                + (hosts.size() == 1 ? " does" : " do")
                + " not see "
                + request.launch().location().directory()
                + ", so the job ran there in an empty read-only directory; name another with -C");
  }

  /** One task's state machine, and its callbacks from placement. */
  private final class TaskRunner implements PlacementRequest.PlacementListener {
    final int number = tasks.size();
    final Constraints constraints;
    final TaskHistory history;
    final AttachedTask machine;
    final AttemptLog attempts;
    Optional<String> lastHost = Optional.empty();

    /** The task's request, from when it is enqueued until its attempt ends. */
    private @Nullable PlacementRequest placementRequest;

    TaskRunner(Constraints asked, String label, Optional<BuildQueue> build) {
      this.attempts = new AttemptLog(number, label, context.self(), context.clock());
      this.history = new TaskHistory(context, request, build);
      this.constraints = asked.expectingMemory(history.expectedMemoryBytes());
      this.machine =
          new AttachedTask(request, constraints, kind, placement.listedHosts(), context.views());
    }

    /** Returns the one host of a task of {@code --all}. */
    String host() {
      return constraints.hosts().iterator().next();
    }

    /**
     * Returns what the caller of a task set is told of this task's end. srun tells of every
     * failure.
     */
    Optional<String> failure(Outcome outcome) {
      if (!kind.hasTaskSet()) {
        return Optional.empty();
      }
      String name =
          kind == JobKind.EVERY_HOST
              ? host()
              : lastHost.map(host -> host + ": ").orElse("") + "task " + number;
      if (outcome instanceof Outcome.Failed || outcome instanceof Outcome.Lost) {
        return Optional.of(
            name
                + ": "
                + outcome.cause().orElseThrow().text()
                + (outcome instanceof Outcome.Lost ? "; its effects there may be partial" : ""));
      }
      return outcome
          .ran()
          .filter(result -> kind == JobKind.STEP && result.status() != 0)
          .map(
              result ->
                  name
                      + ": "
                      + outcome
                          .cause()
                          .map(Reason::text)
                          .orElse(
                              (result.ending() == Result.Ending.EXITED
                                      ? "Exited with exit code "
                                      : "Killed by signal ")
                                  + result.code()));
    }

    Optional<PlacementRequest> placementRequest() {
      return Optional.ofNullable(placementRequest);
    }

    void handle(Event event) {
      List<Order> orders = machine.handle(event);
      attempts.observe(event, orders);
      carryOut(orders);
    }

    void carryOut(List<Order> orders) {
      noteState(machine.state(), orders);
      for (Order order : orders) {
        if (order instanceof Order.Enqueue enqueue) {
          enqueue(enqueue.constraints());
        } else if (order instanceof Order.Requeue requeue) {
          placement.requeue(
              placementRequest().orElseThrow(), requeue.refusal(), requeue.constraints());
        } else if (order instanceof Order.Dequeue) {
          placementRequest()
              .ifPresent(queued -> history.dequeue(queued, machine.hasSucceededOnHost()));
          placementRequest = null;
        } else if (order instanceof Order.LockPaths lock) {
          context
              .locks()
              .lock(this, lock.paths(), () -> events.add(() -> handle(new Event.PathsLocked())));
        } else if (order instanceof Order.UnlockPaths) {
          context.locks().unlock(this);
        } else if (order instanceof Order.End end) {
          taskEnded(this, end.outcome());
        } else {
          driver.carryOut(number, order);
        }
      }
    }

    private void noteState(TaskState state, List<Order> orders) {
      if (kind == JobKind.EVERY_HOST || orders.isEmpty()) {
        return;
      }
      if (orders.get(0) instanceof Order.Start start) {
        lastHost = Optional.of(start.grant().host());
      }
      if (tasks.size() > 1) {
        return;
      }
      if (orders.get(0) instanceof Order.Start start) {
        record.startedOn(start.grant().host(), start.access().source());
      } else if (state instanceof TaskState.RunningHere && orders.contains(new Order.SpawnHere())) {
        record.startedHere();
        history.startedHere();
      } else if (state.isWaiting()) {
        record.waitsAgain();
      }
    }

    /** {@code --all} does not wait for a host that is known not to be up. */
    private void enqueue(Constraints wanted) {
      boolean betterHere =
          wanted.hosts().isEmpty()
              && context.views().movesMoreThanItComputes(request)
              && placement.hasRoomHere(wanted);
      placementRequest =
          new PlacementRequest(
              record.id, betterHere ? wanted.onHost(context.self()) : wanted, this);
      String absence = kind == JobKind.EVERY_HOST ? placement.whyAbsent(host()) : null;
      if (absence != null) {
        refused("it is " + absence);
      } else {
        history.enqueue(placementRequest);
        if (history.needsSize() && !request.mainInput().isEmpty()) {
          driver.carryOut(number, new Order.MeasureInput(request.mainInput()));
        }
      }
    }

    String whyWaiting() {
      TaskState state = machine.state();
      if (state instanceof TaskState.Suspended) {
        return "its caller is stopped";
      } else if (state instanceof TaskState.WaitingForCpu) {
        return "waiting for a CPU of this host";
      }
      return placementRequest == null
          ? "finding out which hosts can take it"
          : placement.whyWaiting(placementRequest.constraints());
    }

    /**
     * Queues an event until placement has finished its own work. The event is dropped if the task
     * has left placement by then.
     */
    private void report(Event event) {
      PlacementRequest reportedFor = placementRequest;
      events.add(
          () -> {
            if (reportedFor == placementRequest) {
              handle(event);
            }
          });
    }

    @Override
    public void granted(Grant grant) {
      report(new Event.Granted(grant));
    }

    @Override
    public PlacementRequest.EarlyStart earlyStartOn(Grant grant) {
      return machine.earlyStartOn(grant);
    }

    @Override
    public void startConfirmed() {
      attempts.reallyStarted();
    }

    @Override
    public void startGivenUp() {
      report(
          new Event.NotStarted(
              new FromJob.NotStarted(FromJob.StartFailure.LEASE, "it did not answer")));
    }

    @Override
    public Optional<Object> build() {
      if (history.build().isPresent()) {
        return Optional.of(history.build().get());
      }
      return kind == JobKind.UNDER_MAKE
          ? Optional.of(List.of(constraints.user(), request.launch().location().directory()))
          : Optional.empty();
    }

    @Override
    public void refused(String reason) {
      report(new Event.Refused(reason));
    }

    @Override
    public void lost(String cause) {
      report(new Event.HostLost(cause));
    }

    @Override
    public void unshared(String reason, boolean workingDirectory) {
      report(new Event.Unshared(reason, workingDirectory));
    }

    @Override
    public boolean mayRunTwice() {
      return machine.mayRunTwice();
    }

    @Override
    public boolean hasFallback() {
      return request.fallback() == Request.Fallback.RUN_HERE;
    }

    @Override
    public void placeToken(Directory directory, String token) {
      driver.carryOut(number, new Order.PlaceToken(directory, token));
    }

    @Override
    public void removeToken() {
      driver.carryOut(number, new Order.RemoveToken());
    }
  }
}
