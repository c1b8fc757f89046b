package org.jobd.daemon.exec;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** A supervisor's task on this host, a job or a look, until its last message. */
final class LocalJob implements JobPort.RunningJob {
  /** For jobd-spawn to end a job whose supervisor was killed. */
  private static final long SWEEP_MILLIS = 500;

  private final EventLoop loop;
  private final LongUnaryOperator deadline;
  private final Consumer<FromJob> listener;

  /** What is to be said once there is a supervisor to hear it. The job's windows bound it. */
  private final List<ToJob> unsent = new ArrayList<>();

  private @Nullable Connection supervisor;
  private boolean ended;

  /** The operator gives the end of the lease for a stamp. */
  LocalJob(EventLoop loop, ToJob first, LongUnaryOperator deadline, Consumer<FromJob> listener) {
    this.loop = loop;
    this.deadline = deadline;
    this.listener = listener;
    unsent.add(first);
  }

  void begin(Connection connection) {
    supervisor = connection;
    if (unsent.get(0) instanceof ToJob.Detach detach) {
      connection.send(new RecordPath(detach.record()), null);
    }
    if (unsent.get(0) instanceof ToJob.Start start
        && unsent.stream().anyMatch(ToJob.Kill.class::isInstance)) {
      // A lease that is already over keeps the command from being run at all.
      unsent.set(0, start.until(0));
    }
    unsent.forEach(this::send);
    unsent.clear();
  }

  @Override
  public void send(ToJob message) {
    if (ended) {
      return;
    }
    if (supervisor == null) {
      unsent.add(message);
    } else {
      supervisor.send(message, null);
    }
  }

  @Override
  public void renew(long stampMillis) {
    send(new ToJob.Renew(deadline.applyAsLong(stampMillis)));
  }

  @Override
  public void pause(boolean paused) {
    if (supervisor != null && !ended) {
      supervisor.pause(paused);
    }
  }

  void deliver(FromJob message) {
    if (message.isLast()) {
      pause(false);
      ended = true;
    }
    listener.accept(message);
  }

  void orphaned() {
    loop.after(SWEEP_MILLIS, () -> deliver(new FromJob.Ended(Result.ABANDONED)));
  }
}
