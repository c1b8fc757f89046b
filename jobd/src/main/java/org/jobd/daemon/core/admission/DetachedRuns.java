package org.jobd.daemon.core.admission;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.RunId;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Result;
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

  public DetachedRuns(Admission admission, Network network, DetachedRunner runner) {
    this.admission = admission;
    this.network = network;
    this.runner = runner;
  }

  /** Starts a run in a claimed allocation. A run that is already here is not started again. */
  public void start(Allocation allocation, RunId run, BatchCommand.TaskLaunch start) {
    DetachedRunner.Key key = new DetachedRunner.Key(allocation.origin(), run);
    if (running.containsKey(key) || results.containsKey(key)) {
      admission.release(allocation);
    } else {
      running.put(key, allocation);
      runner.start(key, allocation, start);
    }
  }

  /** Takes over a run from an earlier daemon. */
  public void adopt(
      DetachedRunner.Key key,
      ToExecutor.Ticket ticket,
      Allocation.Holder holder,
      long sinceMillis) {
    running.put(key, admission.adopt(key.origin(), ticket, holder, sinceMillis));
  }

  /** Takes a supervisor's last message. */
  public void ended(DetachedRunner.Key key, FromJob lastMessage) {
    Allocation allocation = requireNonNull(running.remove(key));
    if (lastMessage instanceof FromJob.Ended ended) {
      results.put(key, ended.result());
    } else {
      runner.discard(key);
    }
    if (admission.isConnected(key.origin())) {
      network.reply(key.origin(), new ToSubmitter.RunEnded(key.run(), lastMessage));
    }
    admission.release(allocation);
  }

  /** Kills the runs of some hosts. */
  public void kill(Predicate<String> origins) {
    running.keySet().stream()
        .filter(key -> origins.test(key.origin()))
        .forEach(key -> runner.order(key, new ToJob.Kill()));
  }

  public boolean isIdle() {
    return running.isEmpty();
  }

  public void list(String origin) {
    network.reply(
        origin,
        new ToSubmitter.RunList(
            runner.epoch(),
            Stream.concat(running.keySet().stream(), results.keySet().stream())
                .filter(key -> key.origin().equals(origin))
                .map(DetachedRunner.Key::run)
                .toList()));
    results.forEach(
        (key, result) -> {
          if (key.origin().equals(origin)) {
            network.reply(origin, new ToSubmitter.RunEnded(key.run(), new FromJob.Ended(result)));
          }
        });
  }

  public void cancel(DetachedRunner.Key key, boolean evict) {
    Allocation allocation = running.get(key);
    if (allocation != null && evict) {
      evict(key, allocation);
    } else if (allocation != null) {
      runner.order(key, new ToJob.Terminate());
    }
  }

  public void forget(DetachedRunner.Key key) {
    if (results.remove(key) != null) {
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
          if (!key.origin().equals(self)) {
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
