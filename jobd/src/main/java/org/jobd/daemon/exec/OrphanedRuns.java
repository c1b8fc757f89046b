package org.jobd.daemon.exec;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.wire.ToJob;

/** Kills the detached jobs that are still running on a host whose daemon has exited. */
public final class OrphanedRuns {
  private static final long POLL_MILLIS = 50;
  private static final long KILL_TIMEOUT_MILLIS = 30_000;

  private OrphanedRuns() {}

  /** Returns once the jobs have ended. Their records stay for the next daemon to report. */
  public static void kill(Path state) throws IOException, InterruptedException {
    RunRecords records = new RunRecords(state);
    List<RunRecords.Header> runs = records.list();
    for (RunRecords.Header run : runs) {
      records.appendOrder(run.key(), new ToJob.Kill());
    }
    long deadline = EventLoop.millis() + KILL_TIMEOUT_MILLIS;
    for (RunRecords.Header run : runs) {
      while (records.outcome(run.key()).isEmpty()) {
        if (EventLoop.millis() > deadline) {
          throw new IOException("job " + run.holder().jobId() + " does not end");
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }
}
