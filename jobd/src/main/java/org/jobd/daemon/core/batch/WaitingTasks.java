package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.text.Text;

/** The detached tasks that are in placement, waiting for one host or for several. */
final class WaitingTasks {
  /** Is told what becomes of a waiting task. */
  interface WaitListener {
    /** The first grant is for the host that runs the task; any others are for its shares. */
    void granted(Task task, List<Gang.HeldGrant> grants, List<HostShare> shares);

    /** The task has left placement, but may enter it again. */
    void returned(Task task);

    /** The task has left placement, and can never run. */
    void failed(Task task, String reason);

    /** Asks for {@link Batch#advance}, after a callback that did not come through {@code Node}. */
    void advance();
  }

  private final Gang.Scheduling scheduling;
  private final WaitListener listener;
  private final Map<Task, PlacementRequest> singles = new LinkedHashMap<>();
  private final Map<Task, Gang> gangs = new LinkedHashMap<>();

  /** Tasks whose gangs have a step to take, which must wait until placement has returned. */
  private final Set<Task> due = new LinkedHashSet<>();

  WaitingTasks(Gang.Scheduling scheduling, WaitListener listener) {
    this.scheduling = scheduling;
    this.listener = listener;
  }

  boolean has(Task task) {
    return singles.containsKey(task) || gangs.containsKey(task);
  }

  void add(Task task) {
    Constraints constraints = task.constraints();
    if (hasNoHost(task)) {
      listener.failed(
          task, Text.abbreviateList(constraints.hosts()) + " left jobd.hosts before it could run");
    } else if (constraints.resources().ranks() > 0) {
      gangs.put(
          task, new Gang(scheduling, constraints, share -> new TaskRequest(task, share).request));
      due.add(task);
    } else {
      PlacementRequest request = new TaskRequest(task, constraints).request;
      singles.put(task, request);
      scheduling.placement().submit(request);
    }
  }

  private boolean hasNoHost(Task task) {
    Set<String> hosts = task.group.constraints.hosts();
    return !hosts.isEmpty()
        && hosts.stream().allMatch(host -> scheduling.membership().find(host) == null);
  }

  /** Takes a task out of placement, if it is still waiting. */
  void recall(Task task) {
    if (has(task)) {
      leave(task);
      listener.returned(task);
    }
  }

  void recallIf(Predicate<Task> unwanted) {
    Stream.concat(singles.keySet().stream(), gangs.keySet().stream())
        .filter(unwanted)
        .toList()
        .forEach(this::recall);
  }

  /** Takes all tasks out of placement, and tells nobody. */
  void dropAll() {
    Stream.concat(gangs.keySet().stream(), singles.keySet().stream()).toList().forEach(this::leave);
  }

  private void leave(Task task) {
    Optional.ofNullable(singles.remove(task)).ifPresent(scheduling.placement()::remove);
    Optional.ofNullable(gangs.remove(task)).ifPresent(Gang::giveUp);
  }

  /** Lets one gang take its next step. Returns false if none has one to take. */
  boolean step() {
    if (due.isEmpty()) {
      return false;
    }
    Task task = due.iterator().next();
    due.remove(task);
    Gang gang = gangs.get(task);
    String unshared =
        gang == null ? null : scheduling.feasibility().whyTooFewSee(task.group.constraints);
    if (unshared != null) {
      leave(task);
      listener.failed(task, unshared + "; name another directory with -C");
    } else if (gang != null && gang.advance()) {
      gangs.remove(task);
      listener.granted(task, gang.held(), gang.shares());
    }
    return true;
  }

  /** A host has taken a grant back. */
  void refused(Peer peer, long ticket) {
    List.copyOf(gangs.values()).stream()
        .filter(gang -> gang.holds(peer, ticket))
        .forEach(Gang::giveUp);
  }

  void tick() {
    recallIf(this::hasNoHost);
    List.copyOf(gangs.values()).forEach(Gang::tick);
    due.addAll(gangs.keySet());
  }

  /** Returns what the first gang of a group's job waits for, if the job has a gang. */
  Optional<String> why(TaskGroup group) {
    return group.job.activeTasks.stream()
        .map(gangs::get)
        .filter(Objects::nonNull)
        .findFirst()
        .map(Gang::whyWaiting);
  }

  /** The placement request of a task, or of one of its shares, and that request's callbacks. */
  private final class TaskRequest implements PlacementRequest.PlacementListener {
    final PlacementRequest request;
    private final Task task;
    private final TokenWriter tokenWriter;

    TaskRequest(Task task, Constraints constraints) {
      this.task = task;
      this.request = new PlacementRequest(task.job().id, constraints, this);
      this.tokenWriter = new TokenWriter(scheduling, constraints, this::tokenDone);
      request.setSubmittedMillis(task.job().sinceMillis);
    }

    @Override
    public void granted(Grant grant) {
      if (singles.remove(task) != null) {
        Peer peer = requireNonNull(scheduling.membership().find(grant.host()));
        listener.granted(
            task, List.of(new Gang.HeldGrant(grant, peer, requireNonNull(peer.link()))), List.of());
      } else {
        requireNonNull(gangs.get(task)).granted(grant);
        due.add(task);
      }
    }

    /** A gang finds out at its next tick that the host is no candidate. */
    @Override
    public void unshared(String reason, boolean workingDirectory) {
      if (singles.remove(task) != null) {
        task.inEmptyDirectory = task.group.constraints.mayUseEmptyDirectory();
        if (task.inEmptyDirectory) {
          listener.returned(task);
        } else {
          listener.failed(task, reason + "; name another directory with -C");
        }
      }
    }

    @Override
    public boolean canPlaceToken() {
      return tokenWriter.canPlace();
    }

    @Override
    public void placeToken(Directory directory, String token) {
      tokenWriter.place(directory, token);
    }

    @Override
    public void removeToken() {
      tokenWriter.remove();
    }

    private void tokenDone(Optional<String> error) {
      scheduling.placement().tokenDone(request, error);
      listener.advance();
    }
  }
}
