package org.jobd.daemon.exec;

import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * A shipped job on the executing host. Its start message is held back until its files are in the
 * scratch directory.
 */
final class StagedJob implements JobPort.RunningJob {
  private static final long WATCH_MILLIS = 500;

  private final EventLoop loop;
  private final LocalJob job;
  private final Allocation allocation;
  private ToJob.@Nullable Start held;

  /** The job's supervisor must already have been told to create the scratch directory. */
  StagedJob(EventLoop loop, LocalJob job, Allocation allocation, ToJob.Start start) {
    this.loop = loop;
    this.job = job;
    this.allocation = allocation;
    this.held = start;
    loop.after(WATCH_MILLIS, this::keepLease);
  }

  private void keepLease() {
    if (held != null && EventLoop.millis() >= held.deadlineMillis()) {
      send(new ToJob.Kill());
    } else if (held != null) {
      loop.after(WATCH_MILLIS, this::keepLease);
    }
  }

  @Override
  public void send(ToJob message) {
    ToJob.Start start = held;
    if (start == null) {
      job.send(message);
    } else if (message instanceof ToJob.Put put) {
      job.send(put.inflate());
    } else if (message instanceof ToJob.Go) {
      held = null;
      job.send(message);
      job.send(start);
    } else if (message instanceof ToJob.Kill) {
      held = null;
      job.send(start.withDeadline(0)); // the supervisor refuses it, and removes the directory
    }
  }

  @Override
  public void renew(long stampMillis) {
    if (held != null) {
      held =
          held.withDeadline(
              Math.max(held.deadlineMillis(), allocation.deadlineMillis(stampMillis)));
    } else {
      job.renew(stampMillis);
    }
  }

  @Override
  public void pause(boolean paused) {
    job.pause(paused);
  }
}
