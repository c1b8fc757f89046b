package org.jobd.daemon.core.admission;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.RunId;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The detached runs on this host, and their results until the submitters have stored them.
 *
 * <p>A run is on record from before it starts until its submitter has the result on disk. So within
 * one {@link DetachedRunner#epoch}, a run that is not on record, and whose result the submitter has
 * not stored, never started.
 */
public final class DetachedRuns {
  private final Admission admission;
  private final Network network;
  private final DetachedRunner runner;
  private final Map<DetachedRunner.Key, Allocation> running = new LinkedHashMap<>();
  private final Map<DetachedRunner.Key, Result> results = new LinkedHashMap<>();

  /** The runs that have yet to be warned of their time limit. */
  private final Set<DetachedRunner.Key> unwarned = new LinkedHashSet<>();

  /** What users have cancelled here, until the keeper has the run's result. */
  private final Map<DetachedRunner.Key, Cancellation> cancellations = new LinkedHashMap<>();

  private record Cancellation(ToSubmitter.RunCancelled.Scope scope, String reason) {}

  private final LeaderFence fence = new LeaderFence();
  private final Clock clock;
  private final ObjIntConsumer<String> stepSignaller;

  /** {@code stepSignaller} sends a signal to the steps of the run with a name. */
  public DetachedRuns(
      Admission admission,
      Network network,
      DetachedRunner runner,
      Clock clock,
      ObjIntConsumer<String> stepSignaller) {
    this.clock = clock;
    this.stepSignaller = stepSignaller;
    this.admission = admission;
    this.network = network;
    this.runner = runner;
  }

  /** Starts a run in a claimed allocation. A run that is already here is not started again. */
  public void start(String host, Allocation allocation, RunStart start) {
    Optional<String> keeper = fence.keeperFor(host, start.term());
    DetachedRunner.Key key = new DetachedRunner.Key(keeper.orElse(host), start.run());
    if (keeper.isEmpty()) {
      network.reply(
          host,
          new ToSubmitter.RunEnded(
              start.term(),
              start.run(),
              new FromJob.NotStarted(
                  FromJob.StartFailure.LEASE, "another controller leads the queue")));
      admission.release(allocation);
    } else if (running.containsKey(key) || results.containsKey(key)) {
      admission.release(allocation);
    } else {
      running.put(key, allocation);
      runner.start(key, allocation, start.launch());
      if (warningMillis(allocation).isPresent()) {
        unwarned.add(key);
      }
    }
  }

  /** Handles a message from a host that keeps jobs, or that believes it does. */
  public void handle(String host, ToExecutor.AboutRuns message) {
    if (message instanceof ToExecutor.ListRuns) {
      message.term().ifPresent(term -> fence.claim(host, term));
    }
    fence.keeperFor(host, message.term()).ifPresent(keeper -> obey(keeper, message));
  }

  private void obey(String keeper, ToExecutor.AboutRuns message) {
    if (message instanceof ToExecutor.CancelRun cancel) {
      cancel(new DetachedRunner.Key(keeper, cancel.run()), cancel.evict());
    } else if (message instanceof ToExecutor.SignalRun signal) {
      signal(new DetachedRunner.Key(keeper, signal.run()), signal.signal());
    } else if (message instanceof ToExecutor.ForgetRun forget) {
      forget(new DetachedRunner.Key(keeper, forget.run()));
    } else {
      list(keeper);
    }
  }

  /** Drops the message if there is no link. The next list of runs makes up for that. */
  private void tell(String keeper, Function<Optional<QueueTerm>, ToSubmitter> message) {
    LeaderFence.Contact contact = fence.contact(keeper);
    if (admission.isConnected(contact.host())) {
      network.reply(contact.host(), message.apply(contact.term()));
    }
  }

  /** Lets a job use the items of the run that it names as its parent, if that is its user's. */
  public void noteParent(Allocation child, String runName) {
    running.forEach(
        (key, allocation) -> {
          if (allocation.user().equals(child.user()) && key.name().equals(runName)) {
            child.startedBy(allocation);
          }
        });
  }

  /** A warning that is due at once waits a moment, or the job would have no handler for it yet. */
  private static Optional<Long> warningMillis(Allocation allocation) {
    ResourceRequest resources = allocation.ticket.resources();
    return resources
        .warning()
        .filter(warning -> resources.timeLimitMillis() > 0)
        .map(
            warning ->
                allocation.grantedMillis
                    + Math.max(
                        Timing.FIRST_WARNING_MILLIS,
                        resources.timeLimitMillis() - warning.beforeLimitMillis()));
  }

  public void tick() {
    for (DetachedRunner.Key key : List.copyOf(unwarned)) {
      Allocation allocation = requireNonNull(running.get(key));
      if (clock.millis() >= warningMillis(allocation).orElseThrow()) {
        unwarned.remove(key);
        signal(key, allocation.ticket.resources().warning().orElseThrow());
      }
    }
  }

  private void signal(DetachedRunner.Key key, JobSignal signal) {
    if (running.containsKey(key)) {
      if (signal.target() != JobSignal.Target.SCRIPT) {
        stepSignaller.accept(key.name(), signal.number());
      }
      if (signal.target() != JobSignal.Target.STEPS) {
        runner.order(
            key,
            signal.target() == JobSignal.Target.ALL
                ? new ToJob.Signal(signal.number())
                : new ToJob.SignalFirst(signal.number()));
      }
    }
  }

  /** Takes over a run from an earlier daemon. */
  public void adopt(
      DetachedRunner.Key key,
      ToExecutor.Ticket ticket,
      Allocation.Holder holder,
      Map<String, List<String>> items,
      long sinceMillis) {
    Allocation allocation = admission.adopt(key.keeper(), ticket, holder, items, sinceMillis);
    running.put(key, allocation);
    if (warningMillis(allocation).filter(due -> due > clock.millis()).isPresent()) {
      unwarned.add(key);
    }
  }

  /** Takes a supervisor's last message. */
  public void ended(DetachedRunner.Key key, FromJob lastMessage) {
    Allocation allocation = requireNonNull(running.remove(key));
    unwarned.remove(key);
    if (lastMessage instanceof FromJob.Ended ended) {
      results.put(key, ended.result());
    } else {
      cancellations.remove(key);
      runner.discard(key);
    }
    tell(key.keeper(), term -> new ToSubmitter.RunEnded(term, key.run(), lastMessage));
    admission.release(allocation);
  }

  /** A run that has not ended, and the job that it is for. */
  public record Running(
      DetachedRunner.Key key, Allocation.Holder holder, String type, long runMillis) {}

  public List<Running> running() {
    return running.entrySet().stream()
        .map(
            run ->
                new Running(
                    run.getKey(),
                    run.getValue().holder(),
                    run.getValue().type(),
                    Math.max(0, clock.millis() - run.getValue().grantedMillis())))
        .toList();
  }

  /**
   * Ends a run for a user. Its keeper hears of that before the result, and so will not retry it.
   */
  public void cancelForUser(
      DetachedRunner.Key key, ToSubmitter.RunCancelled.Scope scope, String reason) {
    if (running.containsKey(key)) {
      cancellations.merge(
          key,
          new Cancellation(scope, reason),
          (earlier, later) ->
              earlier.scope == ToSubmitter.RunCancelled.Scope.JOB ? earlier : later);
      tellOfCancellation(key);
      cancel(key, false);
    }
  }

  private void tellOfCancellation(DetachedRunner.Key key) {
    Cancellation cancellation = requireNonNull(cancellations.get(key));
    tell(
        key.keeper(),
        term ->
            new ToSubmitter.RunCancelled(term, key.run(), cancellation.scope, cancellation.reason));
  }

  /** Kills the runs of the jobs that were submitted on some hosts. */
  public void kill(Predicate<String> origins) {
    running.keySet().stream()
        .filter(key -> origins.test(requireNonNull(running.get(key)).origin()))
        .forEach(key -> runner.order(key, new ToJob.Kill()));
  }

  public boolean isIdle() {
    return running.isEmpty();
  }

  private void list(String keeper) {
    List<RunId> runs =
        Stream.concat(running.keySet().stream(), results.keySet().stream())
            .filter(key -> key.keeper().equals(keeper))
            .map(DetachedRunner.Key::run)
            .toList();
    tell(keeper, term -> new ToSubmitter.RunList(term, runner.epoch(), runs));
    cancellations.keySet().stream()
        .filter(key -> key.keeper().equals(keeper))
        .forEach(this::tellOfCancellation);
    results.forEach(
        (key, result) -> {
          if (key.keeper().equals(keeper)) {
            tell(
                keeper,
                term -> new ToSubmitter.RunEnded(term, key.run(), new FromJob.Ended(result)));
          }
        });
  }

  private void cancel(DetachedRunner.Key key, boolean evict) {
    Allocation allocation = running.get(key);
    if (allocation != null && evict) {
      evict(key, allocation);
    } else if (allocation != null) {
      runner.order(key, new ToJob.Terminate());
    }
  }

  private void forget(DetachedRunner.Key key) {
    if (results.remove(key) != null) {
      cancellations.remove(key);
      runner.discard(key);
    }
  }

  public void evict(List<Allocation> victims) {
    running.forEach(
        (key, allocation) -> {
          if (victims.contains(allocation)) {
            evict(key, allocation);
          }
        });
  }

  /** Evicts other hosts' runs, and gives them the lowest priority until they end. */
  void evictOtherHostsRuns(String self) {
    running.forEach(
        (key, allocation) -> {
          if (!allocation.origin().equals(self)) {
            runner.order(key, new ToJob.LowerPriority());
            evict(key, allocation);
          }
        });
  }

  private void evict(DetachedRunner.Key key, Allocation allocation) {
    allocation.evicted = true;
    runner.order(
        key,
        new ToJob.Evict(
            allocation.ticket.resources().checkpoint().isEnabled()
                ? Timing.EVICTION_WARNING_MILLIS
                : 0));
  }
}
