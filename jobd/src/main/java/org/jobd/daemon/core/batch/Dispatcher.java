package org.jobd.daemon.core.batch;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.HostLoss;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.wire.FromJob;

/**
 * Sends detached tasks to hosts, and keeps track of them there.
 *
 * <p>Two rules let either daemon die at any moment. A start is on disk here before it is sent, and
 * a result is on disk here before its host is told to forget it. Whatever was in flight is settled
 * by {@link #reconcile}, from the list of runs that each new link begins with.
 */
public final class Dispatcher implements Membership.LinkListener, WaitingTasks.WaitListener {

  /** Is told what becomes of an active task. */
  interface TaskListener {
    /** The task has its grants, and its start is about to be committed and sent. */
    void starting(Task task);

    /** The task never started, and may be placed again. */
    void returned(Task task);

    /** An attempt has ended, or is lost. */
    void ended(Task task, Result result, String reason);

    /** The task never started, and never will. */
    void failed(Task task, String reason);

    void cancelledOnHost(Task task, ToSubmitter.RunCancelled news);

    /** Asks for {@link Batch#advance}, after a callback that did not come through {@code Node}. */
    void advance();
  }

  /** Our tasks at one host. */
  private static final class HostTasks {
    final Map<RunId, Task> tasks = new LinkedHashMap<>();
    long epoch;
    long heardMillis;
  }

  final WaitingTasks waiting;
  private final Membership membership;
  private final Placement placement;
  private final Backlog backlog;
  private final JobStore store;
  private final Network network;
  private final Clock clock;
  private final TaskListener listener;
  private final Map<String, HostTasks> byHost = new HashMap<>();

  /** Empty for this host's own jobs. */
  private final Optional<QueueTerm> term;

  private boolean open;

  Dispatcher(
      Gang.Scheduling scheduling,
      Optional<QueueTerm> term,
      Backlog backlog,
      JobStore store,
      TaskListener listener) {
    this.term = term;
    this.membership = scheduling.membership();
    this.placement = scheduling.placement();
    this.network = scheduling.network();
    this.clock = scheduling.clock();
    this.backlog = backlog;
    this.store = store;
    this.listener = listener;
    this.waiting = new WaitingTasks(scheduling, this);
  }

  /** Begins to reconcile with hosts, once every task of an earlier daemon has been restored. */
  void open() {
    open = true;
    membership
        .linkedPeers()
        .forEach(peer -> network.send(peer.name(), new ToExecutor.ListRuns(term)));
  }

  /** Stops acting, for good. The tasks on hosts are left to the queue's next leader. */
  void close() {
    open = false;
    waiting.dropAll();
  }

  boolean isOpen() {
    return open;
  }

  void restore(Task task) {
    track(task);
    task.group.sent++;
  }

  @Override
  public void linked(Peer peer, long boot) {
    if (open) {
      network.send(peer.name(), new ToExecutor.ListRuns(term));
    }
  }

  @Override
  public void linkClosed(Peer peer) {
    // Detached tasks go on without their link.
  }

  @Override
  public void returned(Task task) {
    backlog.leftPlacement(task);
    listener.returned(task);
  }

  @Override
  public void failed(Task task, String reason) {
    backlog.leftPlacement(task);
    listener.failed(task, reason);
  }

  @Override
  public void advance() {
    listener.advance();
  }

  void cancel(Task task) {
    if (waiting.has(task)) {
      waiting.recall(task);
      return;
    }
    String host = task.host;
    ToExecutor.CancelRun order = new ToExecutor.CancelRun(term, task.run(), !task.isCancelled());
    if (term.isEmpty()) {
      sendIfLinked(host, order);
    } else {
      // The next leader would take a task that was killed with no cancellation on record to have
      // failed.
      store.afterCommit(() -> sendIfLinked(host, order));
    }
  }

  void signal(Task task, JobSignal signal) {
    sendIfLinked(task.host, new ToExecutor.SignalRun(term, task.run(), signal));
  }

  @Override
  public void granted(Task task, List<Gang.HeldGrant> grants, List<HostShare> shares) {
    if (!backlog.beginStart(task)) {
      withdraw(grants);
      returned(task);
      return;
    }
    task.grant = grants.get(0).grant();
    task.host = task.grant.host();
    task.shares = shares;
    task.lostShare = null;
    task.epoch = tasksAt(task.host).epoch;
    task.attempts++;
    track(task);
    task.job().attemptStarted(task, clock.wallMillis());
    listener.starting(task);
    store.commit(
        task.job().number,
        task.job().spec.argumentPosition(task.ordinal),
        command -> committed(task, grants, command, true),
        error -> committed(task, grants, Optional.empty(), false));
  }

  @SuppressWarnings("ReferenceEquality") // an equal grant could be a later one
  private void committed(
      Task task, List<Gang.HeldGrant> grants, Optional<BatchCommand> command, boolean isOnDisk) {
    Grant grant = grants.get(0).grant();
    if (open
        && task.grant == grant
        && grants.stream().allMatch(Gang.HeldGrant::isValid)
        && command.isPresent()
        && task.job().controls.mayStart()
        && !task.isCancelled()) {
      task.grant = null;
      task.group.sent++;
      backlog.leftPlacement(task);
      grants.stream()
          .skip(1)
          .forEach(
              other ->
                  network.startDetached(
                      other.grant(),
                      new RunStart(
                          term,
                          task.run(),
                          Optional.empty(),
                          BatchCommand.share(task.job().id, task.group.constraints.resources())),
                      () -> {}));
      RunStart.TaskName name =
          new RunStart.TaskName(task.job().spec.name(), task.job().label(task.ordinal));
      network.startDetached(
          grant,
          new RunStart(term, task.run(), Optional.of(name), start(task, grant, command.get())),
          () -> {
            backlog.endStart(task);
            listener.advance();
          });
      backlog.review(task.group);
    } else {
      backlog.endStart(task);
      withdraw(grants);
      if (task.grant == grant) {
        neverStarted(
            task,
            isOnDisk && command.isEmpty()
                ? Optional.of("its command is missing from the database; submit it again")
                : Optional.empty());
      }
    }
    listener.advance();
  }

  private void withdraw(List<Gang.HeldGrant> grants) {
    grants.stream()
        .filter(Gang.HeldGrant::isValid)
        .forEach(
            held ->
                network.send(held.peer().name(), new ToExecutor.Withdraw(held.grant().ticket())));
  }

  private BatchCommand.TaskLaunch start(Task task, Grant grant, BatchCommand batchCommand) {
    BatchJob job = task.job();
    TaskStatus status = task.status(JobStatus.State.RUNNING);
    return job.isEpilog(task.ordinal)
        ? batchCommand.epilog(job.id, job.spec, status, job.worstStatus())
        : batchCommand.task(
            job.id,
            job.spec,
            status,
            Launch.Location.of(
                    task.inEmptyDirectory
                        ? Launch.Location.EMPTY_DIRECTORY
                        : batchCommand.outputs().directory())
                .withChecks(grant.checks()),
            membership::slotsOf);
  }

  /** A host has refused a ticket, or taken a grant back. */
  public void refused(Peer peer, long ticket) {
    waiting.refused(peer, ticket);
  }

  /** Takes a host's news, and ignores what is meant for another keeper or an earlier term. */
  public void handle(Peer peer, ToSubmitter.AboutRuns news) {
    if (!open || !news.term().equals(term)) {
      return;
    }
    if (news instanceof ToSubmitter.RunList runList) {
      reconcile(peer, runList);
    } else if (news instanceof ToSubmitter.RunEnded runEnded) {
      runEnded(peer, runEnded);
    } else if (news instanceof ToSubmitter.RunCancelled cancelled) {
      Optional.ofNullable(tasksAt(peer.name()).tasks.get(cancelled.run()))
          .ifPresent(task -> listener.cancelledOnHost(task, cancelled));
    }
  }

  private void reconcile(Peer peer, ToSubmitter.RunList runList) {
    HostTasks hostTasks = tasksAt(peer.name());
    Set<RunId> remoteRuns = new HashSet<>(runList.runs());
    hostTasks.epoch = runList.epoch();
    for (Task task : List.copyOf(hostTasks.tasks.values())) {
      if (remoteRuns.remove(task.run())) {
        if (task.isCancelled() || task.lostShare != null) {
          cancel(task);
        }
      } else if (task.grant == null && !task.host.equals(peer.name())) {
        lose(task, peer.name(), HostLoss.RESTARTED);
      } else if (task.epoch == hostTasks.epoch || task.grant != null) {
        neverStarted(task, Optional.empty());
      } else {
        lose(task, peer.name(), HostLoss.RESTARTED);
      }
    }
    // The remaining runs were given up on, so cancel them. But spare the runs of jobs that the
    // database does not know, in case it has been replaced.
    remoteRuns.forEach(run -> store.ifKnown(run.job(), () -> cancelIfUnwanted(peer.name(), run)));
  }

  private void cancelIfUnwanted(String host, RunId run) {
    if (!tasksAt(host).tasks.containsKey(run)) {
      sendIfLinked(host, new ToExecutor.CancelRun(term, run, false));
    }
  }

  private void runEnded(Peer peer, ToSubmitter.RunEnded runEnded) {
    Task task = tasksAt(peer.name()).tasks.get(runEnded.run());
    boolean isShare = task != null && !task.host.equals(peer.name());
    if (runEnded.lastMessage() instanceof FromJob.Ended ended) {
      if (task != null && isShare) {
        shareLost(task, peer.name(), ended.result().ending(), "no longer keeps its slots");
      } else if (task != null) {
        ended(task, ended.result());
      }
      store.afterCommit(
          () -> sendIfLinked(peer.name(), new ToExecutor.ForgetRun(term, runEnded.run())));
    } else if (task != null && runEnded.lastMessage() instanceof FromJob.NotStarted refusal) {
      if (isShare) {
        shareLost(
            task,
            peer.name(),
            Result.Ending.ABANDONED,
            "could not keep its slots: " + refusal.reason());
      } else {
        notStarted(task, peer, refusal);
      }
    }
  }

  /**
   * Ends a multi-host task that has lost its slots on one host. That loss then decides how the
   * attempt is reported.
   */
  private void shareLost(Task task, String host, Result.Ending ending, String what) {
    tasksAt(host).tasks.remove(task.run());
    if (task.lostShare == null && ending != Result.Ending.TIMED_OUT) {
      task.lostShare =
          ending == Result.Ending.EVICTED
              ? new Task.LostShare(host, ending, host + " evicted it")
              : new Task.LostShare(host, Result.Ending.ABANDONED, "lost: " + host + " " + what);
      sendIfLinked(task.host, new ToExecutor.CancelRun(term, task.run(), true));
    }
  }

  private void ended(Task task, Result result) {
    untrack(task);
    Task.LostShare lostShare = task.lostShare;
    if (lostShare != null && (result.ending() != Result.Ending.EXITED || result.code() != 0)) {
      listener.ended(
          task,
          new Result(
              lostShare.ending(),
              0,
              0,
              result.runMillis(),
              result.cpuMicros(),
              result.peakMemoryBytes()),
          lostShare.reason());
      return;
    }
    listener.ended(
        task,
        result,
        switch (result.ending()) {
          case EXITED -> "";
          case SIGNALLED -> "it was killed by signal " + result.code();
          case TIMED_OUT -> "it ran past its time limit";
          case OUT_OF_MEMORY -> "it used more memory than its --mem";
          case EVICTED -> task.host + " evicted it";
          case ABANDONED -> "lost: " + task.host + " was restarted, or its job was killed there";
        });
  }

  private void notStarted(Task task, Peer peer, FromJob.NotStarted refusal) {
    boolean canProbeAgain =
        !task.inEmptyDirectory && !task.group.constraints.directories().isEmpty();
    Optional<String> error =
        switch (refusal.cause()) {
          case OUTPUT_FILES ->
              Optional.of(
                  task.inEmptyDirectory
                      ? peer.name()
                          + " does not see its directory, and so cannot write its output; name another with -C"
                      : "cannot write its output on "
                          + peer.name()
                          + ": "
                          + refusal.reason()
                          + "; name another file with -o or -e");
          case DIRECTORY ->
              canProbeAgain
                      && task.retries.notStarted(
                          peer.name(), refusal.cause(), membership.peers().size())
                  ? Optional.empty()
                  : Optional.of(
                      "cannot enter its directory on "
                          + peer.name()
                          + ": "
                          + refusal.reason()
                          + "; name another with -C");
          default -> Optional.empty();
        };
    if (error.isEmpty()) {
      placement.learnFromRefusal(peer, task.group.constraints, refusal);
    }
    neverStarted(task, error);
  }

  private void neverStarted(Task task, Optional<String> error) {
    // The other hosts of a gang may still have this attempt, so its number cannot be reused.
    boolean numberUsedUp = task.grant == null && task.shares.size() > 1;
    untrack(task);
    task.attempts -= numberUsedUp ? 0 : 1;
    task.uncountedAttempts += numberUsedUp ? 1 : 0;
    task.job().attemptNeverStarted(task);
    if (error.isEmpty()) {
      listener.returned(task);
    } else {
      listener.failed(task, error.get());
    }
  }

  /** Handles the loss of a host that either runs the task or keeps slots for it. */
  private void lose(Task task, String host, HostLoss loss) {
    if (task.host.equals(host)) {
      untrack(task);
      listener.ended(task, Result.ABANDONED, "lost: " + host + " " + loss.text());
    } else {
      shareLost(task, host, Result.Ending.ABANDONED, loss.text());
    }
  }

  void tick() {
    waiting.tick();
    for (Map.Entry<String, HostTasks> entry : List.copyOf(byHost.entrySet())) {
      if (!entry.getValue().tasks.isEmpty()) {
        checkSilence(entry.getKey(), entry.getValue());
      }
    }
  }

  private void checkSilence(String host, HostTasks hostTasks) {
    long now = clock.millis();
    Peer peer = membership.find(host);
    if (peer != null && peer.link() != null && peer.isLinked()) {
      peer.link().markUsed(now);
      hostTasks.heardMillis = peer.link().heardMillis();
    } else if (peer != null) {
      membership.openLink(peer);
    }
    if (peer == null
        || HostLoss.isCertain(now - hostTasks.heardMillis, membership.lostAfterMillis())) {
      hostTasks.tasks.values().stream()
          .filter(
              task ->
                  task.grant == null
                      && (peer == null
                          || task.mayRetry()
                          || task.isAlwaysRetried(Result.Ending.ABANDONED)
                          || task.isCancelled()))
          .toList()
          .forEach(task -> lose(task, host, peer == null ? HostLoss.UNLISTED : HostLoss.SILENT));
    }
  }

  Stream<Task> sentTasks() {
    return byHost.entrySet().stream()
        .flatMap(
            host ->
                host.getValue().tasks.values().stream()
                    .filter(task -> task.host.equals(host.getKey()) && task.grant == null));
  }

  /** Returns the time of day at which a task's host was last heard from. */
  long lastHeardMillis(Task task) {
    return clock.wallMillis() - (clock.millis() - tasksAt(task.host).heardMillis);
  }

  /** Returns a message if the host that runs a task is silent or down. */
  Optional<String> whySilent(Task task) {
    return waiting.has(task) ? Optional.empty() : membership.whySilent(task.host);
  }

  private HostTasks tasksAt(String host) {
    return byHost.computeIfAbsent(host, unused -> new HostTasks());
  }

  private void track(Task task) {
    for (String host : task.hosts()) {
      HostTasks hostTasks = tasksAt(host);
      hostTasks.heardMillis = clock.millis();
      hostTasks.tasks.put(task.run(), task);
    }
    task.job().countRunning(task, 1);
  }

  private void untrack(Task task) {
    for (String host : task.hosts()) {
      if (tasksAt(host).tasks.remove(task.run()) != null
          && !host.equals(task.host)
          && task.grant == null) {
        sendIfLinked(host, new ToExecutor.CancelRun(term, task.run(), false));
      }
    }
    task.job().countRunning(task, -1);
    if (task.grant != null) {
      backlog.leftPlacement(task);
    } else {
      task.group.sent--;
    }
    task.grant = null;
  }

  /** Drops the message if there is no link. The next {@link #reconcile} makes up for that. */
  private void sendIfLinked(String host, ToExecutor message) {
    Peer peer = membership.find(host);
    if (open && peer != null && peer.isLinked()) {
      network.send(host, message);
    }
  }
}
