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
  private static final long LEASE_CHECK_MILLIS = 500;

  private final EventLoop loop;
  private final LocalJob job;
  private final Allocation allocation;
  private ToJob.@Nullable Start heldStart;

  /** The job's supervisor must already have been told to create the scratch directory. */
  StagedJob(EventLoop loop, LocalJob job, Allocation allocation, ToJob.Start start) {
    this.loop = loop;
    this.job = job;
    this.allocation = allocation;
    this.heldStart = start;
    loop.after(LEASE_CHECK_MILLIS, this::checkLease);
  }

  private void checkLease() {
    if (heldStart != null && EventLoop.millis() >= heldStart.deadlineMillis()) {
      send(new ToJob.Kill());
    } else if (heldStart != null) {
      loop.after(LEASE_CHECK_MILLIS, this::checkLease);
    }
  }

  @Override
  public void send(ToJob message) {
    ToJob.Start start = heldStart;
    if (start == null) {
      job.send(message);
    } else if (message instanceof ToJob.Put put) {
      job.send(put.inflate());
    } else if (message instanceof ToJob.Go) {
      heldStart = null;
      job.send(message);
      job.send(start);
    } else if (message instanceof ToJob.Kill) {
      heldStart = null;
      job.send(start.withDeadline(0)); // the supervisor refuses it, and removes the directory
    }
  }

  @Override
  public void renew(long stampMillis) {
    if (heldStart != null) {
      heldStart =
          heldStart.withDeadline(
              Math.max(heldStart.deadlineMillis(), allocation.leaseDeadlineMillis(stampMillis)));
    } else {
      job.renew(stampMillis);
    }
  }

  @Override
  public void pause(boolean paused) {
    job.pause(paused);
  }
}
