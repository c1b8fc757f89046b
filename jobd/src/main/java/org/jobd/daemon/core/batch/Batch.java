package org.jobd.daemon.core.batch;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.placement.Feasibility;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * The detached jobs that this host keeps: what users do to them, and how they end. A host has one
 * batch for its own jobs, and another for the controllers' jobs for as long as it leads them.
 */
public final class Batch {
  private static final int MAX_TASKS = 1_000_000;

  /** A generous guess at the memory of a job, and of each host that it names. */
  private static final int JOB_BYTES = 1000;

  private static final int HOST_BYTES = 400;

  private final String self;
  private final Clock clock;
  private final JobStore store;
  private final Membership membership;
  private final Feasibility feasibility;
  private final Gang.Scheduling scheduling;
  private final Backlog backlog = new Backlog();
  private final Dispatcher dispatcher;
  private final PendingReason pendingReason;
  private final Map<Long, BatchJob> jobs = new TreeMap<>();
  private final NavigableMap<Long, BatchJob> bySlurmId = new TreeMap<>();
  private final Dependencies dependencies = new Dependencies(new DependencyListener());
  private final Queue<Runnable> deferred = new ArrayDeque<>();
  private long tasks;
  private long bytes;

  /** The term is empty for the host's own jobs. */
  public Batch(
      Membership membership,
      Placement placement,
      Feasibility feasibility,
      Optional<QueueTerm> term,
      JobStore store,
      Network network,
      Clock clock) {
    this.self = membership.self();
    this.clock = clock;
    this.store = store;
    this.membership = membership;
    this.feasibility = feasibility;
    this.scheduling = new Gang.Scheduling(membership, placement, feasibility, network, clock);
    this.dispatcher = new Dispatcher(scheduling, term, backlog, store, new TaskRecorder());
    this.pendingReason = new PendingReason(backlog, dispatcher, feasibility, store);
    membership.addListener(dispatcher);
  }

  /** Restores the jobs that an earlier daemon saved. No job may be added before this. */
  public void restore(List<JobStore.SavedJob> saved) {
    List<BatchJob> restored =
        saved.stream()
            .map(
                job ->
                    register(
                        job,
                        Math.max(0, clock.wallMillis() - job.status().usage().submittedMillis())))
            .toList();
    dispatcher.open();
    restored.forEach(job -> job.groups.forEach(backlog::review));
    advance();
  }

  /** Ends this host's time as the leader. The batch then starts, ends and sends nothing. */
  public void close() {
    membership.removeListener(dispatcher);
    dispatcher.close();
  }

  /**
   * Reserves room for a job until {@link #unreserve}. Returns why the job is refused, or null.
   *
   * @param memoryBytes the heap that all queued jobs together may use
   */
  public @Nullable String reserve(BatchSpec spec, long memoryBytes) {
    String refusal = whyRefused(spec, memoryBytes);
    count(spec, refusal == null ? 1 : 0);
    return refusal;
  }

  /**
   * Finds out what the controllers must know of where a job comes from. The callback may run at
   * once, and must not call the core.
   */
  public void findOrigin(Constraints job, Consumer<JobOrigin> done) {
    OriginSurvey.start(scheduling, job, this::advance, done);
    advance();
  }

  public void unreserve(BatchSpec spec) {
    count(spec, -1);
  }

  private void count(BatchSpec spec, int sign) {
    tasks += (long) sign * spec.tasks();
    bytes += sign * estimateBytes(spec);
  }

  private @Nullable String whyRefused(BatchSpec spec, long memoryBytes) {
    if (tasks + spec.tasks() > MAX_TASKS) {
      return self + " is at its limit of 1,000,000 queued tasks; wait for some, or cancel them";
    }
    if (bytes + estimateBytes(spec) > memoryBytes) {
      return self
          + " is at its limit of "
          + jobs.size()
          + " queued jobs for its heap; submit them as arrays, or raise -Xmx in JOBD_JAVA_OPTS";
    }
    return (spec.everyHost()
            ? spec.constraints().hosts().stream().map(spec.constraints()::onHost)
            : spec.parts().isEmpty()
                ? Stream.of(spec.constraints())
                : spec.parts().stream().map(BatchSpec.Part::constraints))
        .map(feasibility::whyNever)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private static long estimateBytes(BatchSpec spec) {
    return spec.wholeAndParts().mapToLong(Batch::estimateBytes).sum()
        + spec.slurm().map(slurm -> JOB_BYTES / 2 + slurm.sizeBytes()).orElse(0)
        + 2L * spec.name().length()
        + spec.constraints().directories().stream()
            .mapToInt(directory -> directory.path().latin1().length())
            .sum()
        + spec.constraints()
            .origin()
            .map(
                origin ->
                    HOST_BYTES / 2 * (1 + origin.sharing().size() + origin.notSharing().size()))
            .orElse(0)
        + spec.tasks() / 2;
  }

  private static long estimateBytes(BatchSpec.Part part) {
    return JOB_BYTES
        + (long) HOST_BYTES * part.constraints().hosts().size()
        + 32L * (part.array().ranges().size() + part.after().size());
  }

  /** Takes a new job, which is on disk by now. */
  public void add(JobStatus status, BatchSpec spec, JobControls controls) {
    register(
            new JobStore.SavedJob(status, spec, controls, new BitSet(0), new BitSet(0), List.of()),
            0)
        .groups
        .forEach(backlog::review);
    advance();
  }

  private BatchJob register(JobStore.SavedJob saved, long ageMillis) {
    BatchJob job = new BatchJob(saved, self, clock.millis() - ageMillis);
    jobs.put(job.number, job);
    count(job.spec, 1);
    job.spec.slurmId().ifPresent(id -> bySlurmId.put(id, job));
    dependencies.add(job);
    for (TaskStatus unfinished : saved.unfinished()) {
      Task task = new Task(job.groupOf(unfinished.ordinal()), unfinished.ordinal());
      task.attempts = unfinished.attempts();
      task.host = unfinished.host();
      task.epoch = unfinished.epoch();
      task.uncountedAttempts = unfinished.uncountedAttempts();
      task.shares = unfinished.shares();
      task.startedMillis = unfinished.startedMillis();
      task.group.activate(task);
      if (unfinished.state() == JobStatus.State.RUNNING) {
        dispatcher.restore(task);
      } else {
        if (unfinished.attempts() > unfinished.uncountedAttempts()) {
          task.retries.failedOn(unfinished.host());
        }
        task.group.deactivate(task, true);
      }
    }
    job.groups.forEach(backlog.queues::join);
    return job;
  }

  /** Returns one user's jobs, or everyone's if none is named. */
  public Stream<JobStatus> statuses(String user) {
    return jobs.values().stream()
        .filter(job -> user.isEmpty() || job.user().equals(user))
        .map(this::status);
  }

  /**
   * As {@link #statuses}, for all users and without the words for waits, which take time to find.
   */
  public Stream<JobStatus> briefStatuses() {
    return jobs.values().stream()
        .map(job -> job.status(clock.wallMillis(), "").withStatus(ExitStatus.NONE));
  }

  public int size() {
    return jobs.size();
  }

  /** Returns the attempts that are on hosts now. */
  public Stream<Row.Attempt> runningAttempts() {
    long now = clock.wallMillis();
    return dispatcher
        .sentTasks()
        .flatMap(
            task -> {
              BatchJob job = task.job();
              return task
                  .attemptOnEachHost(JobStatus.State.RUNNING, ExitStatus.NONE, "", now)
                  .stream()
                  .map(
                      attempt ->
                          new Row.Attempt(
                              new JobId(job.number, job.id.substring(job.id.indexOf('@') + 1)),
                              job.spec.name(),
                              job.user(),
                              task.group.constraints.type(),
                              Optional.empty(),
                              attempt));
            });
  }

  public List<Long> numbersOf(String user) {
    return jobs.values().stream()
        .filter(job -> job.user().equals(user))
        .map(job -> job.number)
        .toList();
  }

  public boolean has(long number) {
    return jobs.containsKey(number);
  }

  public Optional<JobStatus> find(long number) {
    return Optional.ofNullable(jobs.get(number)).map(this::status);
  }

  /** A detail from here has no files, and only the tasks that are on hosts. */
  public Optional<JobDetail> detail(long number) {
    return Optional.ofNullable(jobs.get(number)).map(job -> detail(job, status(job)));
  }

  /** Returns one user's jobs, or everyone's if none is named, without the words for their waits. */
  public Stream<JobDetail> details(String user) {
    return jobs.values().stream()
        .filter(job -> user.isEmpty() || job.user().equals(user))
        .map(job -> detail(job, job.status(clock.wallMillis(), "")));
  }

  private JobDetail detail(BatchJob job, JobStatus status) {
    return job.detail(status, task -> !dispatcher.waiting.has(task));
  }

  /** Returns the number of a job that has one of these Slurm ids, if it runs or waits. */
  public Optional<Long> holderOfSlurmIds(long first, int count) {
    return Optional.ofNullable(bySlurmId.floorEntry(first + count - 1))
        .filter(entry -> entry.getKey() + entry.getValue().spec.tasks() > first)
        .map(entry -> entry.getValue().number);
  }

  /**
   * Calls the watcher when a job ends, unless the job is unknown or has already ended. The returned
   * action removes the watcher.
   */
  public Runnable watch(long number, Consumer<JobStatus> watcher) {
    BatchJob job = jobs.get(number);
    if (job == null) {
      return () -> {};
    }
    job.watchers.add(watcher);
    return () -> job.watchers.remove(watcher);
  }

  /**
   * Cancels jobs. All are cancelled before any task is placed, so that none starts in the turn that
   * another gives up.
   */
  public void cancel(Collection<Long> numbers, String reason) {
    numbers.stream()
        .map(jobs::get)
        .filter(Objects::nonNull)
        .toList()
        .forEach(job -> cancel(job, reason));
    advance();
  }

  private void cancel(BatchJob job, String reason) {
    if (!job.controls.cancelled()) {
      job.controls = job.controls.withCancelled();
      job.reason = reason;
      List.copyOf(job.activeTasks).forEach(dispatcher::cancel);
      review(job);
    }
  }

  public void cancelTasks(long number, BitSet ordinals, String reason) {
    Optional.ofNullable(jobs.get(number)).ifPresent(job -> cancelTasks(job, ordinals, reason));
    advance();
  }

  private void cancelTasks(BatchJob job, BitSet named, String reason) {
    BitSet ordinals = (BitSet) named.clone();
    ordinals.andNot(job.endedOrdinals);
    ordinals.andNot(job.controls.cancelledTasks());
    if (ordinals.isEmpty() || job.controls.cancelled()) {
      return;
    }
    job.controls = job.controls.withCancelled(ordinals);
    job.reason =
        job.reason.isEmpty()
            ? "task " + job.label(ordinals.nextSetBit(0)) + ": " + reason
            : job.reason;
    List<Task> active =
        job.activeTasks.stream().filter(task -> ordinals.get(task.ordinal)).toList();
    for (TaskGroup group : job.groups) {
      group.dropRetries(ordinals).stream()
          .filter(task -> !task.host.isEmpty())
          .forEach(task -> store.put(job.number, task.status(JobStatus.State.CANCELLED)));
    }
    active.forEach(task -> ordinals.clear(task.ordinal));
    job.dropTasks(ordinals);
    active.forEach(dispatcher::cancel);
    settleParts(job);
    review(job);
  }

  /** Cancels the parts of a job file that wait for one which has ended without success. */
  private void settleParts(BatchJob job) {
    BitSet hopeless = new BitSet();
    for (TaskGroup group : job.groups) {
      if (group
          .awaitedParts()
          .anyMatch(awaited -> awaited.isAllOf(job.endedOrdinals) || awaited.isAllOf(hopeless))) {
        hopeless.or(group.ordinals());
      }
    }
    cancelTasks(job, hopeless, "a task that it waits for did not succeed");
  }

  public void signal(long number, BitSet ordinals, JobSignal signal) {
    runningTasks(number, ordinals).forEach(task -> dispatcher.signal(task, signal));
  }

  /** Ends the tasks that run as an eviction does, which queues them again. */
  public void requeue(long number, BitSet ordinals) {
    runningTasks(number, ordinals).forEach(dispatcher::cancel);
  }

  private List<Task> runningTasks(long number, BitSet ordinals) {
    return Stream.ofNullable(jobs.get(number))
        .flatMap(job -> job.activeTasks.stream())
        .filter(task -> ordinals.get(task.ordinal) && !dispatcher.waiting.has(task))
        .toList();
  }

  public void hold(long number, boolean on) {
    BatchJob job = jobs.get(number);
    if (job == null) {
      return;
    }
    job.controls = job.controls.withHeld(on);
    if (on) {
      List.copyOf(job.activeTasks).forEach(dispatcher.waiting::recall);
    }
    review(job);
    advance();
  }

  /**
   * Returns the awaited jobs that have to be asked about: other hosts' jobs, attached jobs, jobs
   * that have already ended, and those whose progress matters.
   */
  public List<JobId> polledDependencies() {
    return dependencies.awaited().stream().filter(this::isPolled).toList();
  }

  public boolean isPolled(JobId id) {
    BatchJob job = jobs.get(id.number());
    return job == null || !job.id.equals(id.toString()) || needsProgress(id);
  }

  /** Returns whether an awaited job is to be asked for its progress, and not only for its end. */
  public boolean needsProgress(JobId id) {
    return dependencies.needsProgress(id);
  }

  /** Takes the answer about one of the {@link #polledDependencies}. */
  public void dependencyPolled(JobId id, Reply reply) {
    if (!reply.failed() || reply.failedPermanently()) {
      dependencies.observe(id, Optional.of(reply).filter(answer -> !answer.failed()));
      advance();
    }
  }

  public Dispatcher dispatcher() {
    return dispatcher;
  }

  public void tick() {
    dispatcher.tick();
    dependencies.tick(clock.wallMillis());
    if (store.error().isPresent()) {
      dispatcher.waiting.recallIf(task -> true);
    }
  }

  /** Runs deferred actions and moves tasks into placement. Call this after every event. */
  public void advance() {
    do {
      for (Runnable next; (next = deferred.poll()) != null; ) {
        next.run();
      }
      for (Task task;
          dispatcher.isOpen() && store.error().isEmpty() && (task = backlog.next()) != null; ) {
        dispatcher.waiting.add(task);
      }
    } while (dispatcher.waiting.step() || !deferred.isEmpty());
  }

  private void review(BatchJob job) {
    job.groups.forEach(backlog::review);
    save(job);
  }

  private void save(BatchJob job) {
    if (!jobs.containsKey(job.number)) {
      return;
    }
    JobStatus status = job.status(clock.wallMillis(), job.reason);
    store.put(status, job.controls);
    if (status.state().hasEnded()) {
      end(job, status);
    }
  }

  private void end(BatchJob job, JobStatus status) {
    jobs.remove(job.number);
    count(job.spec, -1);
    job.spec.slurmId().ifPresent(id -> bySlurmId.remove(id, job));
    dependencies.remove(job);
    deferred.add(
        () -> {
          List.copyOf(job.watchers).forEach(watcher -> watcher.accept(status));
          job.endedOrdinals.set(0, job.spec.tasks());
          dependencies.observe(status.jobId(), Optional.of(Reply.of(detail(job, status))));
        });
  }

  private JobStatus status(BatchJob job) {
    JobStatus status = job.status(clock.wallMillis(), Text.shorten(pendingReason.why(job), 400));
    return status.withStatus(ExitStatus.NONE);
  }

  /** An exclusive task has all the slots of its hosts. */
  private int slotsOf(Task task) {
    Constraints constraints = task.group.constraints;
    return constraints.resources().exclusive()
        ? task.hosts().stream().mapToInt(membership::slotsOf).sum()
        : constraints.slots() * Math.max(1, constraints.resources().ranks());
  }

  private final class DependencyListener implements Dependencies.Listener {
    @Override
    public void changed(BatchJob job) {
      review(job);
    }

    @Override
    public void cancel(BatchJob job, String reason) {
      Batch.this.cancel(job, reason);
    }

    @Override
    public void cancelTasks(BatchJob job, BitSet ordinals, String reason) {
      Batch.this.cancelTasks(job, ordinals, reason);
    }
  }

  private final class TaskRecorder implements Dispatcher.TaskListener {
    @Override
    public void starting(Task task) {
      store.put(task.job().number, task.status(JobStatus.State.RUNNING));
      save(task.job());
    }

    @Override
    public void returned(Task task) {
      // A task that has never had a host has nothing on disk to correct.
      if (!task.host.isEmpty()) {
        store.put(
            task.job().number,
            task.status(task.isCancelled() ? JobStatus.State.CANCELLED : JobStatus.State.QUEUED));
      }
      boolean dropped = task.job().controls.cancelledTasks().get(task.ordinal);
      if (dropped) {
        BitSet ordinal = new BitSet();
        ordinal.set(task.ordinal);
        task.job().dropTasks(ordinal);
      }
      deactivate(task, !dropped);
    }

    @Override
    public void ended(Task task, Result result, String reason) {
      recordAttempt(task, result, reason);
      boolean uncounted = task.isAlwaysRetried(result.ending());
      task.uncountedAttempts += uncounted ? 1 : 0;
      boolean runsAgain = uncounted || (result.status() != 0 && task.mayRetry());
      if (runsAgain && !uncounted) {
        task.retries.failedOn(task.host);
      }
      JobStatus.State state =
          runsAgain
              ? JobStatus.State.QUEUED
              : JobStatus.State.of(result.status(), task.isCancelled());
      if (!task.job().isEpilog(task.ordinal)) {
        task.job().addUsage(result, slotsOf(task));
      }
      close(task, task.status(state, reason, result.status(), Optional.of(result)), runsAgain);
    }

    private void recordAttempt(Task task, Result result, String reason) {
      boolean isUntimed = result.ending() == Result.Ending.ABANDONED && result.runMillis() == 0;
      long endMillis =
          isUntimed
              ? dispatcher.lastHeardMillis(task)
              : Math.min(clock.wallMillis(), task.startedMillis + result.runMillis());
      JobStatus.State state =
          JobStatus.State.of(
              result.status(), task.isCancelled() || result.ending() == Result.Ending.EVICTED);
      task.attemptOnEachHost(
              state, result.status(), task.isCancelled() ? task.job().reason : reason, endMillis)
          .forEach(attempt -> store.put(task.job().number, attempt));
    }

    @Override
    public void failed(Task task, String reason) {
      long now = clock.wallMillis();
      store.put(
          task.job().number,
          new AttemptStatus(
              task.ordinal,
              task.job().label(task.ordinal),
              0,
              "",
              JobStatus.State.FAILED,
              ExitStatus.LOST,
              reason,
              now,
              now));
      close(
          task,
          task.status(JobStatus.State.FAILED, reason, ExitStatus.LOST, Optional.empty()),
          false);
    }

    private void close(Task task, TaskStatus status, boolean runsAgain) {
      store.put(task.job().number, status);
      if (!runsAgain) {
        task.job().taskEnded(status);
      }
      deactivate(task, runsAgain);
    }

    private void deactivate(Task task, boolean runsAgain) {
      BatchJob job = task.job();
      task.group.deactivate(task, runsAgain);
      if (runsAgain
          && !task.group.constraints.queue().isEmpty()
          && backlog.queues.join(task.group)) {
        // The group left its named queue when the task was sent. The groups behind it must wait
        // again.
        deferred.add(
            () -> dispatcher.waiting.recallIf(other -> backlog.queues.ahead(other.group) != null));
      }
      backlog.review(task.group);
      if (!job.spec.parts().isEmpty() && task.group.isAllOf(job.endedOrdinals)) {
        settleParts(job);
        job.groups.forEach(backlog::review);
      }
      if (job.spec.hasEpilog() && job.tasksEnded()) {
        backlog.review(job.groupOf(job.spec.tasks()));
      }
      save(job);
    }

    @Override
    public void cancelledOnHost(Task task, ToSubmitter.RunCancelled news) {
      String reason = Text.shorten(news.reason(), 400);
      if (news.scope() == ToSubmitter.RunCancelled.Scope.JOB) {
        cancel(task.job(), reason);
      } else {
        BitSet ordinal = new BitSet();
        ordinal.set(task.ordinal);
        cancelTasks(task.job(), ordinal, reason);
      }
    }

    @Override
    public void advance() {
      Batch.this.advance();
    }
  }
}
