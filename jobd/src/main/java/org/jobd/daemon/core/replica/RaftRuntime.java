package org.jobd.daemon.core.replica;

import io.microraft.executor.RaftNodeExecutor;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.TimeUnit;
import org.jobd.daemon.model.Clock;

/** Gives MicroRaft the replica's thread and clock. */
final class RaftRuntime implements RaftNodeExecutor {
  /** Runs a task after so many milliseconds. */
  interface Scheduler {
    void schedule(long delayMillis, Runnable task);
  }

  private final Scheduler scheduler;
  private boolean isInTask;

  RaftRuntime(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** MicroRaft measures only spans of time, which a step of the time of day must not disturb. */
  static java.time.Clock clock(Clock clock) {
    InstantSource monotonic = () -> Instant.ofEpochMilli(clock.millis());
    return monotonic.withZone(ZoneOffset.UTC);
  }

  /**
   * A call from outside MicroRaft runs at once. So nothing can come between the check that this
   * controller leads and a proposal, and a report is complete when it is returned.
   */
  @Override
  public void execute(Runnable task) {
    if (isInTask) {
      submit(task);
    } else {
      run(task);
    }
  }

  @Override
  public void submit(Runnable task) {
    scheduler.schedule(0, () -> run(task));
  }

  @Override
  public void schedule(Runnable task, long delay, TimeUnit unit) {
    scheduler.schedule(unit.toMillis(delay), () -> run(task));
  }

  private void run(Runnable task) {
    isInTask = true;
    try {
      task.run();
    } finally {
      isInTask = false;
    }
  }
}
