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
import org.jobd.jsh.job.Work;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The detached jobs that run here, and their results until these are collected.
 *
 * <p>A run is on record from before it starts until its submitter has the result on disk. So within
 * one epoch, a run that is not on record, and has not been collected, never started.
 */
public final class Custody {
  private final Admission admission;
  private final Network network;
  private final Keeper keeper;
  private final Map<Keeper.Key, Slot> running = new LinkedHashMap<>();
  private final Map<Keeper.Key, Result> results = new LinkedHashMap<>();

  public Custody(Admission admission, Network network, Keeper keeper) {
    this.admission = admission;
    this.network = network;
    this.keeper = keeper;
  }

  /** Uses a claimed slot. A run that is here already is not started again. */
  public void start(Slot slot, RunId run, Work.Start start) {
    Keeper.Key key = new Keeper.Key(slot.origin(), run);
    if (running.containsKey(key) || results.containsKey(key)) {
      admission.release(slot);
    } else {
      running.put(key, slot);
      keeper.start(key, slot, start);
    }
  }

  /** Takes over a run from an earlier daemon. */
  public void adopt(
      Keeper.Key key, ToExecutor.Ticket ticket, Slot.Holder holder, long sinceMillis) {
    running.put(key, admission.adopt(key.origin(), ticket, holder, sinceMillis));
  }

  /** Takes a supervisor's last message. */
  public void ended(Keeper.Key key, FromJob last) {
    Slot slot = requireNonNull(running.remove(key));
    if (last instanceof FromJob.Ended ended) {
      results.put(key, ended.result());
    } else {
      keeper.discard(key);
    }
    if (admission.isConnected(key.origin())) {
      network.reply(key.origin(), new ToSubmitter.Outcome(key.run(), last));
    }
    admission.release(slot);
  }

  /** Kills the runs of some hosts. */
  public void kill(Predicate<String> origins) {
    running.keySet().stream()
        .filter(key -> origins.test(key.origin()))
        .forEach(key -> keeper.order(key, new ToJob.Kill()));
  }

  public boolean idle() {
    return running.isEmpty();
  }

  public void list(String origin) {
    network.reply(
        origin,
        new ToSubmitter.Inventory(
            keeper.epoch(),
            Stream.concat(running.keySet().stream(), results.keySet().stream())
                .filter(key -> key.origin().equals(origin))
                .map(Keeper.Key::run)
                .toList()));
    results.forEach(
        (key, result) -> {
          if (key.origin().equals(origin)) {
            network.reply(origin, new ToSubmitter.Outcome(key.run(), new FromJob.Ended(result)));
          }
        });
  }

  public void cancel(Keeper.Key key, boolean evict) {
    Slot slot = running.get(key);
    if (slot != null && evict) {
      evict(key, slot);
    } else if (slot != null) {
      keeper.order(key, new ToJob.Terminate());
    }
  }

  public void collect(Keeper.Key key) {
    if (results.remove(key) != null) {
      keeper.discard(key);
    }
  }

  public void evict(List<Slot> victims) {
    running.forEach(
        (key, slot) -> {
          if (victims.contains(slot)) {
            evict(key, slot);
          }
        });
  }

  /** They get the lowest priority for as long as they take to go. */
  void evictGuests(String self) {
    running.forEach(
        (key, slot) -> {
          if (!key.origin().equals(self)) {
            keeper.order(key, new ToJob.Lower());
            evict(key, slot);
          }
        });
  }

  private void evict(Keeper.Key key, Slot slot) {
    slot.evicted = true;
    keeper.order(
        key,
        new ToJob.Evict(
            slot.ticket.terms().checkpoint().wanted() ? Timing.EVICTION_WARNING_MILLIS : 0));
  }
}
