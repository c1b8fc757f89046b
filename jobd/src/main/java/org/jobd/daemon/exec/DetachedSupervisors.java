package org.jobd.daemon.exec;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.admission.DetachedRuns;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Worker;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs detached jobs under supervisors, and keeps a record of each run in the state folder.
 *
 * <p>A record is a file of frames. The daemon writes a header that identifies the run. The
 * supervisor locks the file, appends Begun before the job starts and Ended after it ends, and holds
 * the lock as long as it lives. If the daemon exits, the supervisor reads its orders from a second
 * file, and the next daemon adopts the run and polls the lock.
 *
 * <p>After start-up, only one worker thread touches these files, in the order of the requests.
 */
public final class DetachedSupervisors implements DetachedRunner {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long POLL_MILLIS = 100;

  /** If writing a run's record takes longer than this, the run is better off on another host. */
  private static final long RECORD_TIMEOUT_MILLIS = 3000;

  private static final int MAX_WAITING = 20_000;
  private static final String STALLED =
      "the disk of its state folder does not answer; check that disk, or its file server";

  private record RunOrder(Key key, ToJob message) {}

  /**
   * The result of one poll of the adopted runs: the orders written, and the runs that have ended.
   */
  private record PollResult(List<RunOrder> written, Map<Key, FromJob> ended) {}

  /** A run whose record is being written, with the orders held back for its supervisor. */
  private final class StartingRun {
    final Key key;
    final Allocation allocation;
    final BatchCommand.TaskLaunch start;
    final Set<ToJob> orders = new LinkedHashSet<>();
    final EventLoop.Timer timeout = loop.after(RECORD_TIMEOUT_MILLIS, this::timedOut);

    StartingRun(Key key, Allocation allocation, BatchCommand.TaskLaunch start) {
      this.key = key;
      this.allocation = allocation;
      this.start = start;
    }

    /**
     * Reports the run as not started. The core then discards the record, and that deletion is
     * queued behind the stalled write.
     */
    private void timedOut() {
      if (overdue.isEmpty()) {
        LOG.warn("no detached job can start here: {}", STALLED);
      }
      overdue.add(this);
      starting.remove(key);
      ended(key, notStarted(STALLED));
    }

    /** Called when the write of the record returns, with the reason if it failed. */
    void written(Optional<String> failure) {
      if (overdue.remove(this)) {
        if (overdue.isEmpty()) {
          LOG.info("the disk of the state folder answers again");
        }
        return;
      }
      timeout.cancel();
      starting.remove(key);
      if (failure.isPresent()) {
        ended(key, notStarted(failure.get()));
      } else {
        JobPort supervisor =
            spawner.startDetached(
                allocation, key, start, records.path(key), last -> ended(key, last));
        supervisors.put(key, supervisor);
        orders.forEach(supervisor::send);
      }
    }
  }

  private final EventLoop loop;
  private final Spawner spawner;
  private final RunRecords records;
  private final Worker disk = new Worker("runs", MAX_WAITING);

  /** The runs that may have a record on disk. */
  private final Set<Key> recorded = new HashSet<>();

  private final Map<Key, StartingRun> starting = new HashMap<>();

  /** The starts that have timed out, and whose write has still not returned. */
  private final Set<StartingRun> overdue = new HashSet<>();

  private final Map<Key, JobPort> supervisors = new HashMap<>();
  private final Set<Key> adopted = new LinkedHashSet<>();

  /** The orders for adopted runs that are not yet on disk. */
  private final Set<RunOrder> unwritten = new LinkedHashSet<>();

  private @Nullable DetachedRuns detachedRuns;

  public DetachedSupervisors(EventLoop loop, Spawner spawner, Path state) throws IOException {
    this.loop = loop;
    this.spawner = spawner;
    this.records = new RunRecords(state);
  }

  /** Hands the core the runs that earlier daemons left. Must be called before any other method. */
  public void connect(DetachedRuns core) throws IOException {
    detachedRuns = core;
    for (RunRecords.Header header : records.list()) {
      core.adopt(
          header.key(),
          header.ticket(),
          header.holder(),
          header.items(),
          Math.min(header.sinceMillis(), EventLoop.millis()));
      adopted.add(header.key());
      recorded.add(header.key());
    }
    applyPollResult(pollRecords(List.of(), List.copyOf(adopted)));
    records.renewEpoch();
  }

  private void poll() {
    List<RunOrder> orders = List.copyOf(unwritten);
    List<Key> keys = List.copyOf(adopted);
    boolean taken =
        disk.offer(
            () -> {
              PollResult result = pollRecords(orders, keys);
              loop.soon(() -> applyPollResult(result));
            });
    if (!taken) {
      loop.after(POLL_MILLIS, this::poll);
    }
  }

  /** Writes the orders, and finds which of the runs have ended. Blocks on the disk. */
  private PollResult pollRecords(List<RunOrder> orders, List<Key> keys) {
    List<RunOrder> written = write(orders);
    Map<Key, FromJob> ended = new LinkedHashMap<>();
    for (Key key : keys) {
      try {
        records.outcome(key).ifPresent(last -> ended.put(key, last));
      } catch (IOException e) {
        LOG.warn("cannot read {}: {}", records.path(key), e.toString());
        ended.put(key, new FromJob.Ended(Result.ABANDONED));
      }
    }
    return new PollResult(written, ended);
  }

  /** Returns the orders that were written. Blocks on the disk. */
  private List<RunOrder> write(List<RunOrder> orders) {
    List<RunOrder> written = new ArrayList<>();
    for (RunOrder order : orders) {
      try {
        records.appendOrder(order.key, order.message);
        written.add(order);
      } catch (IOException e) {
        LOG.debug("cannot yet write an order for {}", records.path(order.key), e);
      }
    }
    return written;
  }

  private void applyPollResult(PollResult result) {
    result.written.forEach(unwritten::remove);
    result.ended.forEach(
        (key, last) -> {
          adopted.remove(key);
          ended(key, last);
        });
    unwritten.removeIf(order -> !adopted.contains(order.key));
    if (!adopted.isEmpty()) {
      loop.after(POLL_MILLIS, this::poll);
    }
  }

  /** Returns whether a run is waiting for its record, and so has no supervisor yet. */
  public boolean anyStarting() {
    return !starting.isEmpty();
  }

  /** Finishes the pending file operations. Call it after the event loop has ended. */
  public void close(long deadlineMillis) {
    List<RunOrder> orders = List.copyOf(unwritten);
    disk.offer(() -> write(orders));
    disk.close(deadlineMillis);
  }

  @Override
  public long epoch() {
    return records.epoch();
  }

  @Override
  public void start(Key key, Allocation allocation, BatchCommand.TaskLaunch start) {
    RunRecords.Header header =
        new RunRecords.Header(
            key,
            allocation.ticket(),
            allocation.holder(),
            allocation.items(),
            allocation.grantedMillis());
    StartingRun run = new StartingRun(key, allocation, start);
    if (overdue.isEmpty() && disk.offer(() -> create(header, run))) {
      recorded.add(key);
      starting.put(key, run);
    } else {
      run.timeout.cancel();
      loop.soon(() -> ended(key, notStarted(STALLED)));
    }
  }

  /** Blocks on the disk. */
  private void create(RunRecords.Header header, StartingRun run) {
    try {
      records.create(header);
      loop.soon(() -> run.written(Optional.empty()));
    } catch (IOException e) {
      loop.soon(
          () -> run.written(Optional.of("cannot write in its state folder: " + e.getMessage())));
    }
  }

  private static FromJob notStarted(String reason) {
    return new FromJob.NotStarted(FromJob.StartFailure.RESOURCES, reason);
  }

  private void ended(Key key, FromJob last) {
    supervisors.remove(key);
    requireNonNull(detachedRuns).ended(key, last);
  }

  @Override
  public void order(Key key, ToJob order) {
    if (supervisors.containsKey(key)) {
      supervisors.get(key).send(order);
    } else if (starting.containsKey(key)) {
      starting.get(key).orders.add(order);
    } else if (adopted.contains(key)) {
      unwritten.add(new RunOrder(key, order));
    }
  }

  @Override
  public void discard(Key key) {
    if (recorded.remove(key) && !disk.offer(() -> delete(key))) {
      LOG.warn("{} is left for the next daemon to remove: {}", records.path(key), STALLED);
    }
  }

  /** Blocks on the disk. */
  private void delete(Key key) {
    try {
      records.delete(key);
    } catch (IOException e) {
      LOG.warn("cannot remove {}: {}", records.path(key), e.toString());
    }
  }
}
