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

/**
 * A job or a directory probe that a supervisor runs on this host, from its first message to its
 * last.
 */
final class LocalJob implements JobPort.RunningJob {
  /** The time that jobd-spawn is given to end a job whose supervisor was killed. */
  private static final long CLEANUP_MILLIS = 500;

  private final EventLoop loop;
  private final LongUnaryOperator deadline;
  private final Consumer<FromJob> listener;

  /**
   * Messages that wait for a supervisor to be assigned. The job's flow-control windows bound them.
   */
  private final List<ToJob> unsent = new ArrayList<>();

  private @Nullable Connection supervisor;
  private boolean ended;

  /** The operator maps the timestamp of a lease renewal to the lease's deadline. */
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
      // The job was killed while it waited. An expired lease keeps the command from running at all.
      unsent.set(0, start.withDeadline(0));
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

  void supervisorDied() {
    loop.after(CLEANUP_MILLIS, () -> deliver(new FromJob.Ended(Result.ABANDONED)));
  }
}
