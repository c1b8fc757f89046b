package org.jobd.daemon.exec;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import jdk.net.ExtendedSocketOptions;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.Acceptor;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.view.Views;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The JVM's side of jobd-spawn: a pool of supervisor processes. It keeps a few idle, so that a job
 * need not wait for a fork, and reuses each for one job after another.
 */
public final class Spawner implements JobPort.LocalRunner {
  private static final int SPARE_SUPERVISORS = 2;
  private static final long TRIM_MILLIS = 10_000;

  /** After this long without a supervisor, a job is better off on another host. */
  private static final long SUPERVISOR_TIMEOUT_MILLIS = 3000;

  private final EventLoop loop;
  private final JobSettings jobSettings;
  private final Views views;
  private final Connection control;

  /** The most recently used supervisor is first, since its pages are the likeliest to be cached. */
  private final Deque<Supervisor> idle = new ArrayDeque<>();

  private final Queue<LocalJob> waiting = new ArrayDeque<>();
  private int requested;
  private int minIdleSinceTrim;

  /**
   * Returns the socket that jobd-spawn gives the JVM as its stdin, or empty if jobd-spawn did not
   * start this JVM.
   */
  public static Optional<ServerSocketChannel> inheritedSocket() throws IOException {
    Channel inherited = System.inheritedChannel();
    return inherited instanceof ServerSocketChannel server ? Optional.of(server) : Optional.empty();
  }

  /** The callback runs if jobd-spawn dies, after which no job can be started. */
  public Spawner(
      EventLoop loop,
      ServerSocketChannel socket,
      long spawnerUid,
      JobSettings jobSettings,
      Views views,
      Runnable died)
      throws IOException {
    this.loop = loop;
    this.jobSettings = jobSettings;
    this.views = views;
    SocketChannel first = socket.accept();
    if (!isFrom(first, spawnerUid)) {
      throw new IOException("another user connected to jobd-spawn's socket");
    }
    control = new Connection(loop, first);
    control.listen(
        new Connection.ConnectionListener() {
          @Override
          public void received(ByteBuffer data) {
            data.position(data.limit());
          }

          @Override
          public void closed(String reason) {
            died.run();
          }
        });
    new Acceptor(
        loop,
        socket,
        channel -> {
          if (isFrom(channel, spawnerUid)) {
            Supervisor.attach(new Connection(loop, channel), this);
          } else {
            channel.close();
          }
        });
    loop.every(TRIM_MILLIS, this::trim);
    requestSupervisors();
  }

  /** Checks the peer's uid, because an abstract socket has no file permissions to protect it. */
  private static boolean isFrom(SocketChannel channel, long uid) throws IOException {
    return Users.uid(channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user()) == uid;
  }

  @Override
  public JobPort.RunningJob start(
      Allocation allocation, Launch launch, Consumer<FromJob> listener) {
    ToJob.Start start = jobSettings.startMessage(launch, allocation);
    return launch.location().directory().equals(Launch.Location.SCRATCH)
        ? new StagedJob(
            loop,
            assign(
                new LocalJob(
                    loop,
                    new ToJob.Stage(allocation.user(), launch.umask()),
                    allocation::leaseDeadlineMillis,
                    listener)),
            allocation,
            start)
        : assign(new LocalJob(loop, start, allocation::leaseDeadlineMillis, listener));
  }

  /** Starts a detached run. The listener gets only the run's last message. */
  JobPort startDetached(
      Allocation allocation,
      DetachedRunner.Key key,
      BatchCommand.TaskLaunch batchStart,
      Path record,
      Consumer<FromJob> listener) {
    ToJob.Start start = jobSettings.startMessage(batchStart, key, allocation);
    return assign(
        new LocalJob(
            loop,
            new ToJob.Detach(
                start.withDeadline(Long.MAX_VALUE),
                Bytes.of(record.toString()),
                batchStart.options()),
            stamp -> stamp,
            listener));
  }

  @Override
  public JobPort.RunningJob startInView(
      Allocation allocation, ToJob.StartInView start, Consumer<FromJob> listener) {
    return views
        .start(
            allocation,
            start,
            (command, supervised) ->
                assign(
                    new LocalJob(
                        loop,
                        jobSettings.viewStartMessage(start.launch(), command, allocation),
                        allocation::leaseDeadlineMillis,
                        supervised)),
            listener)
        .orElseGet(() -> refuse("it has views for too many users", listener));
  }

  private LocalJob refuse(String reason, Consumer<FromJob> listener) {
    LocalJob job = new LocalJob(loop, new ToJob.Kill(), stamp -> stamp, listener);
    loop.soon(() -> job.deliver(new FromJob.NotStarted(FromJob.StartFailure.RESOURCES, reason)));
    return job;
  }

  @Override
  public void probeDirectory(ToJob.ProbeDirectory probe, Consumer<FromJob> listener) {
    assign(new LocalJob(loop, probe, stamp -> stamp, listener));
  }

  private LocalJob assign(LocalJob job) {
    Supervisor supervisor = idle.poll();
    if (supervisor != null) {
      supervisor.run(job);
      minIdleSinceTrim = Math.min(minIdleSinceTrim, idle.size());
    } else {
      waiting.add(job);
      loop.after(SUPERVISOR_TIMEOUT_MILLIS, () -> failIfWaiting(job, "jobd-spawn does not answer"));
    }
    requestSupervisors();
    return job;
  }

  void supervisorReady(Supervisor supervisor, boolean starting) {
    requested -= starting ? 1 : 0;
    LocalJob job = waiting.poll();
    if (job != null) {
      supervisor.run(job);
    } else {
      idle.push(supervisor);
    }
  }

  /**
   * Called when a supervisor's connection closes. If the supervisor was never ready, its fork
   * failed, and no replacement is requested until another job needs one.
   */
  void supervisorClosed(Supervisor supervisor, boolean starting) {
    idle.remove(supervisor);
    requested -= starting ? 1 : 0;
    if (starting && waiting.size() > requested) {
      failIfWaiting(waiting.element(), "jobd-spawn cannot fork");
    }
  }

  private void failIfWaiting(LocalJob job, String reason) {
    if (waiting.remove(job)) {
      job.deliver(new FromJob.NotStarted(FromJob.StartFailure.RESOURCES, reason));
    }
  }

  /** Asks jobd-spawn for the missing supervisors. Each byte written requests one. */
  private void requestSupervisors() {
    int missing = waiting.size() + SPARE_SUPERVISORS - idle.size() - requested;
    if (missing > 0) {
      requested += missing;
      control.write(ByteBuffer.allocate(missing));
    }
  }

  /** Dismisses the supervisors, beyond the spares, that have been idle since the previous call. */
  private void trim() {
    for (; minIdleSinceTrim > SPARE_SUPERVISORS && !idle.isEmpty(); minIdleSinceTrim--) {
      idle.removeLast().dismiss();
    }
    minIdleSinceTrim = idle.size();
  }
}
