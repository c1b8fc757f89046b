package org.jobd.daemon.core;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.HostStatus;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.TaskStatus;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.job.Work;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/**
 * Takes detached tasks to hosts, and keeps track of them there.
 *
 * <p>Two rules let either daemon die at any moment. A start is on disk here before it is sent, and
 * a result is on disk here before its host is told to forget it. Whatever was in between is settled
 * by the inventory that opens each link.
 */
final class Dispatch implements Roster.Watcher {
  private static final int MAX_SETBACKS = 20;

  /** Is told what becomes of a task that is out. */
  interface Listener {
    /** It is about to be on a host, or now is. */
    void moved(Task task);

    /** It never started, and may go out again. */
    void returned(Task task);

    /** An attempt has ended, or is lost. */
    void ended(Task task, Result result, String reason);

    /** It never started, and never will. */
    void failed(Task task, String reason);

    /** Something has happened that did not come through the node. */
    void advance();
  }

  /** Our tasks at one host. */
  private static final class Post {
    final Map<RunId, Task> tasks = new LinkedHashMap<>();
    long epoch;
    long heardMillis;
  }

  private final Roster roster;
  private final Placement placement;
  private final Backlog backlog;
  private final Ledger ledger;
  private final Network network;
  private final Clock clock;
  private final Listener listener;
  private final Map<String, Post> posts = new HashMap<>();
  private final Set<Task> waiting = new LinkedHashSet<>();
  private boolean open;

  Dispatch(
      Roster roster,
      Placement placement,
      Backlog backlog,
      Ledger ledger,
      Network network,
      Clock clock,
      Listener listener) {
    this.roster = roster;
    this.placement = placement;
    this.backlog = backlog;
    this.ledger = ledger;
    this.network = network;
    this.clock = clock;
    this.listener = listener;
  }

  /** Every task that an earlier daemon sent off has been restored. */
  void open() {
    open = true;
    roster.linked().forEach(peer -> network.send(peer.name, new ToExecutor.TakeStock()));
  }

  void restore(Task task) {
    post(task);
    task.strand.sent++;
  }

  @Override
  public void linked(Peer peer, long boot) {
    if (open) {
      network.send(peer.name, new ToExecutor.TakeStock());
    }
  }

  @Override
  public void linkClosed(Peer peer) {
    // Detached tasks go on without their link.
  }

  void place(Task task) {
    if (hasNoHost(task)) {
      backlog.passed(task);
      listener.failed(
          task, Text.some(task.strand.needs.hosts()) + " left jobd.hosts before it could run");
      return;
    }
    Needs needs = task.homeless ? task.strand.needs.seeing(List.of()) : task.strand.needs;
    Job job = new Job(task.job().id, task.job().plan.name(), needs, new Waiter(task));
    task.waiting = job;
    waiting.add(task);
    placement.submit(job);
  }

  private boolean hasNoHost(Task task) {
    Set<String> hosts = task.strand.needs.hosts();
    return !hosts.isEmpty() && hosts.stream().allMatch(host -> roster.find(host) == null);
  }

  /** Takes a task back, if it is still waiting for a host. */
  void recall(Task task) {
    Job job = task.waiting;
    if (job != null) {
      stopWaiting(task);
      placement.remove(job);
      backlog.passed(task);
      listener.returned(task);
    }
  }

  void recallIf(Predicate<Task> unwanted) {
    waiting.stream().filter(unwanted).toList().forEach(this::recall);
  }

  private void stopWaiting(Task task) {
    task.waiting = null;
    waiting.remove(task);
  }

  void cancel(Task task) {
    if (task.waiting != null) {
      recall(task);
    } else {
      tell(task.host, new ToExecutor.Cancel(task.run()));
    }
  }

  private void begin(Task task, Job.Grant grant) {
    Link link = requireNonNull(roster.find(grant.host())).link;
    stopWaiting(task);
    task.grant = grant;
    task.host = grant.host();
    task.epoch = postAt(grant.host()).epoch;
    task.attempts++;
    post(task);
    task.job().began(task, clock.wallMillis());
    listener.moved(task);
    ledger.commit(
        task.job().number,
        work -> committed(task, grant, link, work, true),
        trouble -> committed(task, grant, link, Optional.empty(), false));
  }

  @SuppressWarnings("ReferenceEquality") // an equal grant could be a later one
  private void committed(
      Task task, Job.Grant grant, @Nullable Link link, Optional<Work> work, boolean safe) {
    Peer peer = roster.find(grant.host());
    boolean granted = peer != null && peer.link == link;
    if (task.grant == grant && granted && work.isPresent() && task.job().controls.open()) {
      task.grant = null;
      task.strand.sent++;
      backlog.passed(task);
      network.detach(grant, task.run(), start(task, grant, work.get()));
      backlog.review(task.strand);
    } else {
      if (granted) {
        network.send(grant.host(), new ToExecutor.Withdraw(grant.ticket()));
      }
      if (task.grant == grant) {
        neverStarted(
            task,
            safe && work.isEmpty()
                ? "its command is missing from the database; submit it again"
                : "");
      }
    }
    listener.advance();
  }

  private static Work.Start start(Task task, Job.Grant grant, Work work) {
    BatchJob job = task.job();
    TaskStatus status = task.status(JobStatus.State.RUNNING);
    return job.isSequel(task.ordinal)
        ? work.sequel(job.id, status, job.worstStatus())
        : work.task(
            job.id,
            job.plan,
            status,
            Launch.Place.of(task.homeless ? Launch.Place.NOWHERE : work.outputs().directory())
                .checking(grant.checks()));
  }

  void inventory(Peer peer, ToSubmitter.Inventory inventory) {
    Post post = postAt(peer.name);
    Set<RunId> there = new HashSet<>(inventory.runs());
    post.epoch = inventory.epoch();
    for (Task task : List.copyOf(post.tasks.values())) {
      if (there.remove(task.run())) {
        if (task.job().controls.cancelled()) {
          cancel(task);
        }
      } else if (task.epoch == post.epoch || task.grant != null) {
        neverStarted(task, "");
      } else {
        lose(task, peer.name + " came back without it");
      }
    }
    // These were given up on. But those of a database that has been moved away are left in peace.
    there.forEach(run -> ledger.ifKnown(run.job(), () -> cancelIfUnwanted(peer.name, run)));
  }

  private void cancelIfUnwanted(String host, RunId run) {
    if (!postAt(host).tasks.containsKey(run)) {
      tell(host, new ToExecutor.Cancel(run));
    }
  }

  void outcome(Peer peer, ToSubmitter.Outcome outcome) {
    Task task = postAt(peer.name).tasks.get(outcome.run());
    if (!open) {
      return;
    }
    if (outcome.last() instanceof FromJob.Ended ended) {
      if (task != null) {
        ended(task, ended.result());
      }
      ledger.whenSafe(() -> tell(peer.name, new ToExecutor.Collect(outcome.run())));
    } else if (task != null && outcome.last() instanceof FromJob.NotStarted refusal) {
      notStarted(task, peer, refusal);
    }
  }

  private void ended(Task task, Result result) {
    unpost(task);
    listener.ended(
        task,
        result,
        switch (result.ending()) {
          case EXITED -> "";
          case SIGNALLED -> "it was killed by signal " + result.code();
          case TIMED_OUT -> "it ran past its time limit";
          case ABANDONED -> "lost: " + task.host + " was restarted, or its job was killed there";
        });
  }

  private void notStarted(Task task, Peer peer, FromJob.NotStarted refusal) {
    boolean provable = !task.homeless && !task.strand.needs.directories().isEmpty();
    String failure =
        switch (refusal.obstacle()) {
          case OUTPUT ->
              task.homeless
                  ? peer.name
                      + " does not see its directory, and so cannot write its output; name another with -C"
                  : "cannot write its output on "
                      + peer.name
                      + ": "
                      + refusal.reason()
                      + "; name another file with -o or -e";
          case DIRECTORY ->
              provable && ++task.setbacks < MAX_SETBACKS
                  ? ""
                  : "cannot enter its directory on "
                      + peer.name
                      + ": "
                      + refusal.reason()
                      + "; name another with -C";
          default -> "";
        };
    if (failure.isEmpty()) {
      placement.heed(peer, task.strand.needs, refusal);
    }
    neverStarted(task, failure);
  }

  private void neverStarted(Task task, String failure) {
    unpost(task);
    task.attempts--;
    task.job().unbegan(task);
    if (failure.isEmpty()) {
      listener.returned(task);
    } else {
      listener.failed(task, failure);
    }
  }

  private void lose(Task task, String why) {
    unpost(task);
    listener.ended(task, Result.ABANDONED, "lost: " + why);
  }

  void tick() {
    recallIf(this::hasNoHost);
    for (Map.Entry<String, Post> entry : List.copyOf(posts.entrySet())) {
      if (!entry.getValue().tasks.isEmpty()) {
        watch(entry.getKey(), entry.getValue());
      }
    }
  }

  private void watch(String host, Post post) {
    long now = clock.millis();
    Peer peer = roster.find(host);
    if (peer != null && peer.link != null && peer.linked()) {
      peer.link.usedMillis = now;
      post.heardMillis = peer.link.heardMillis;
    } else if (peer != null) {
      roster.want(peer);
    }
    if (peer == null
        || now - post.heardMillis >= roster.lostAfterMillis() + Timing.LEASE_MARGIN_MILLIS) {
      post.tasks.values().stream()
          .filter(
              task ->
                  task.grant == null
                      && (peer == null || task.mayRetry() || task.job().controls.cancelled()))
          .toList()
          .forEach(
              task ->
                  lose(
                      task,
                      host + (peer == null ? " is no longer in jobd.hosts" : " fell silent")));
    }
  }

  /** Returns why nothing is known of a task that is on a host; empty if all is well. */
  String whySilent(Task task) {
    long now = clock.millis();
    Peer peer = task.waiting == null ? roster.find(task.host) : null;
    HostStatus.State state = peer == null ? HostStatus.State.UP : peer.state(now);
    return peer != null && (state == HostStatus.State.SUSPECT || state == HostStatus.State.DOWN)
        ? peer.name + " is silent (" + peer.reason(now) + "), and may still be running it"
        : "";
  }

  private Post postAt(String host) {
    return posts.computeIfAbsent(host, unused -> new Post());
  }

  private void post(Task task) {
    Post post = postAt(task.host);
    post.heardMillis = clock.millis();
    post.tasks.put(task.run(), task);
    task.job().count(task, 1);
  }

  private void unpost(Task task) {
    postAt(task.host).tasks.remove(task.run());
    task.job().count(task, -1);
    if (task.grant != null) {
      backlog.passed(task);
    } else {
      task.strand.sent--;
    }
    task.grant = null;
  }

  /** What cannot be said now is said after the next inventory. */
  private void tell(String host, ToExecutor message) {
    Peer peer = roster.find(host);
    if (peer != null && peer.linked()) {
      network.send(host, message);
    }
  }

  /** A task's side of placement. */
  private final class Waiter implements Job.Listener {
    private final Task task;
    private final Scribe scribe;

    Waiter(Task task) {
      this.task = task;
      this.scribe = new Scribe(network, task.job().user(), this::tokenDone);
    }

    @Override
    public void granted(Job.Grant grant) {
      begin(task, grant);
    }

    @Override
    public void unshared(String reason, boolean workingDirectory) {
      stopWaiting(task);
      backlog.passed(task);
      task.homeless = !task.strand.pin().isEmpty();
      if (task.homeless) {
        listener.returned(task);
      } else {
        listener.failed(task, reason + "; name another directory with -C");
      }
    }

    @Override
    public void placeToken(Directory directory, String token) {
      scribe.place(directory, token);
    }

    @Override
    public void removeToken() {
      scribe.remove();
    }

    private void tokenDone(String trouble) {
      if (task.waiting != null && task.waiting.listener == this) {
        placement.tokenDone(task.waiting, trouble);
        listener.advance();
      }
    }
  }
}
