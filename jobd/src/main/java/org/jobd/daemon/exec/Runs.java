package org.jobd.daemon.exec;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.Custody;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Keeper;
import org.jobd.daemon.core.Slot;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Work;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detached jobs' supervisors, and their records in the state folder.
 *
 * <p>A record is a file of frames. The daemon writes who and what it is. The supervisor locks it,
 * adds Begun before the job starts and Ended after, and holds the lock as long as it lives. A
 * supervisor whose daemon has gone takes its orders from a second file instead, and the next daemon
 * watches the lock.
 */
public final class Runs implements Keeper {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long POLL_MILLIS = 100;

  private final EventLoop loop;
  private final Spawner spawner;
  private final RunRecords records;
  private final Map<Key, JobPort> own = new HashMap<>();
  private final Set<Key> adopted = new LinkedHashSet<>();

  /** Orders for adopted runs, until the disk has taken them. */
  private final Set<Map.Entry<Key, ToJob>> unwritten = new LinkedHashSet<>();

  private @Nullable Custody custody;

  public Runs(EventLoop loop, Spawner spawner, Path state) throws IOException {
    this.loop = loop;
    this.spawner = spawner;
    this.records = new RunRecords(state);
  }

  /** Hands over what earlier daemons left. It must come before any other call. */
  public void connect(Custody core) throws IOException {
    custody = core;
    for (RunRecords.Header header : records.list()) {
      core.adopt(
          header.key(),
          header.ticket(),
          header.holder(),
          Math.min(header.sinceMillis(), EventLoop.millis()));
      adopted.add(header.key());
    }
    poll();
    records.renewEpoch();
  }

  private void poll() {
    writeOrders();
    for (Key key : List.copyOf(adopted)) {
      try {
        records
            .outcome(key)
            .ifPresent(
                last -> {
                  adopted.remove(key);
                  requireNonNull(custody).ended(key, last);
                });
      } catch (IOException e) {
        LOG.warn("cannot read {}: {}", records.path(key), e.toString());
        adopted.remove(key);
        requireNonNull(custody).ended(key, new FromJob.Ended(Result.ABANDONED));
      }
    }
    if (!adopted.isEmpty()) {
      loop.after(POLL_MILLIS, this::poll);
    }
  }

  @Override
  public long epoch() {
    return records.epoch();
  }

  @Override
  public void start(Key key, Slot slot, Work.Start start) {
    try {
      records.create(
          new RunRecords.Header(key, slot.ticket(), slot.holder(), slot.grantedMillis()));
      own.put(key, spawner.detach(slot, start, records.path(key), last -> ended(key, last)));
    } catch (IOException e) {
      loop.soon(
          () ->
              ended(
                  key,
                  new FromJob.NotStarted(
                      FromJob.Obstacle.RESOURCES,
                      "cannot write in its state folder: " + e.getMessage())));
    }
  }

  private void ended(Key key, FromJob last) {
    own.remove(key);
    requireNonNull(custody).ended(key, last);
  }

  @Override
  public void order(Key key, ToJob order) {
    if (own.containsKey(key)) {
      own.get(key).send(order);
    } else {
      unwritten.add(Map.entry(key, order));
      writeOrders();
    }
  }

  private void writeOrders() {
    unwritten.removeIf(
        order -> {
          try {
            if (adopted.contains(order.getKey())) {
              records.order(order.getKey(), order.getValue());
            }
            return true;
          } catch (IOException e) {
            return false;
          }
        });
  }

  @Override
  public void discard(Key key) {
    try {
      records.delete(key);
    } catch (IOException e) {
      LOG.warn("cannot remove {}: {}", records.path(key), e.toString());
    }
  }
}
