package org.jobd.daemon.view;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.fuse.DescriptorSocket;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.view.tree.ViewLimits;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * A job in a view, as the link to its submitter sees it. It stands between that link and the job's
 * supervisor, and holds the supervisor's last message back until the view has had its say.
 */
final class ViewJob implements JobPort.RunningJob {
  /** A shorter job is only confirmed at its commit. Each later check waits twice as long. */
  private static final long FIRST_CHECK_MILLIS = 300;

  private static final long IDLE_SAMPLE_MILLIS = 5000;
  private static final long IDLE_CPU_MILLIS = IDLE_SAMPLE_MILLIS / 20;
  private static final int IDLE_SAMPLES = 2;
  private static final int MAX_ANSWER_BYTES = 4 << 20;

  final ViewMount mount;
  final ViewSession session;
  final Launch launch;

  private final EventLoop loop;
  private final ViewOptions options;
  private final Views.Account account;
  private final Consumer<FromJob> listener;
  private final ByteArrayOutputStream answer = new ByteArrayOutputStream();
  private JobPort.@Nullable RunningJob process;
  private EventLoop.@Nullable Timer checkTimer;
  private EventLoop.@Nullable Timer idleTimer;

  /** The supervisor's last message, once it has come. */
  private @Nullable FromJob last;

  private boolean sessionClosed;

  /** The process of jobd-view; 0 until it has connected. */
  private volatile int pid;

  /** How the command itself has ended. jobd-view's own status only says whether it succeeded. */
  private volatile @Nullable Result commandResult;

  /** The host's count when jobd-view connected. Only the thread of that connection uses it. */
  private long oomKillsAtStart;

  ViewJob(
      EventLoop loop,
      long number,
      ViewMount mount,
      ViewLimits limits,
      Views.Account account,
      ToJob.StartInView start,
      Consumer<FromJob> listener) {
    this.loop = loop;
    this.mount = mount;
    this.launch = start.launch();
    this.options = start.options();
    this.account = account;
    this.listener = listener;
    this.session =
        new ViewSession(
            number,
            mount,
            start,
            limits,
            message -> loop.soon(() -> fromSession(message)),
            () -> loop.soon(this::sessionClosed));
  }

  /** The caller is asked about the job's first files while its process starts. */
  void begin(Function<Consumer<FromJob>, JobPort.RunningJob> starter) {
    mount.execute(() -> session.attempt(session::begin));
    process = starter.apply(this::fromSupervisor);
    checkAfter(FIRST_CHECK_MILLIS);
    if (!isMeantForThisHost()) {
      sampleCpuLater(0, 0);
    }
  }

  /** Such a job cannot be repeated by its caller, and may well wait, or make code for this CPU. */
  boolean isMeantForThisHost() {
    return options.commitFailure();
  }

  private void checkAfter(long millis) {
    checkTimer =
        loop.after(
            millis,
            () -> {
              ViewStep check =
                  millis < IDLE_SAMPLE_MILLIS ? session::confirmGuesses : session::confirmAll;
              mount.execute(() -> session.attempt(check));
              checkAfter(Math.min(2 * millis, IDLE_SAMPLE_MILLIS));
            });
  }

  private void sampleCpuLater(long previousMillis, int idleSamples) {
    idleTimer =
        loop.after(
            IDLE_SAMPLE_MILLIS,
            () ->
                loop.offload(
                    () -> CpuTime.millisOfTree(pid),
                    millis ->
                        mount.execute(
                            () -> {
                              int idle =
                                  millis - previousMillis < IDLE_CPU_MILLIS && !session.isWaiting()
                                      ? idleSamples + 1
                                      : 0;
                              if (idle == IDLE_SAMPLES) {
                                session.leave(new ViewExit(ViewExit.Cause.IDLE));
                              } else if (session.tree() != null) {
                                loop.soon(() -> sampleCpuLater(millis, idle));
                              }
                            }),
                    overloaded -> sampleCpuLater(previousMillis, 0)));
  }

  /** For the thread of jobd-view's connection. Returns false if the process is not this job's. */
  boolean connected(DescriptorSocket.Credentials peer) throws IOException {
    if (pid != 0 || peer.uid() != account.uid()) {
      return false;
    }
    pid = peer.pid();
    oomKillsAtStart = OomKills.count();
    return true;
  }

  /** For any thread but the loop's. */
  void leave(ViewExit exit) {
    mount.runLocked(() -> session.leave(exit));
  }

  /** For the thread of jobd-view's connection. */
  void commandEnded(boolean signalled, int code, boolean hasLeftovers) {
    commandResult =
        new Result(signalled ? Result.Ending.SIGNALLED : Result.Ending.EXITED, code, 0, 0, 0, 0);
    // A compiler whose child was killed exits with 1, so any failure may be the kernel's doing.
    if ((signalled || code != 0) && OomKills.count() > oomKillsAtStart) {
      leave(new ViewExit(ViewExit.Cause.OUT_OF_MEMORY));
    } else if (hasLeftovers) {
      leave(new ViewExit(ViewExit.Cause.LEFTOVER));
    } else {
      mount.runLocked(() -> session.attempt(() -> session.jobEnded(!signalled && code == 0)));
    }
  }

  @Override
  public void send(ToJob message) {
    if (message instanceof ToJob.ViewAnswer piece) {
      answered(piece);
      return;
    }
    if (message instanceof ToJob.Kill) {
      mount.execute(session::close);
    }
    requireNonNull(process).send(message);
  }

  private void answered(ToJob.ViewAnswer piece) {
    byte[] data = new byte[piece.data().remaining()];
    piece.data().get(data);
    if (answer.size() + data.length > MAX_ANSWER_BYTES) {
      throw new MalformedFrameException("an answer to a view is too long");
    } else if (answer.size() > 0 || !piece.last()) {
      answer.writeBytes(data);
    }
    if (piece.last()) {
      byte[] whole = answer.size() > 0 ? answer.toByteArray() : data;
      answer.reset();
      mount.execute(() -> session.attempt(() -> session.caller.answered(whole)));
    }
  }

  private void fromSession(FromJob message) {
    if (!hasEnded()) {
      listener.accept(message);
    }
    if (message instanceof FromJob.LeftView) {
      requireNonNull(process).send(new ToJob.Kill());
    }
  }

  private void fromSupervisor(FromJob message) {
    if (!message.isLast()) {
      listener.accept(message);
      return;
    }
    last = message;
    if (pid == 0
        || !(message instanceof FromJob.Ended ended)
        || ended.result().ending() == Result.Ending.ABANDONED) {
      mount.execute(session::close);
      sessionClosed = true;
    }
    endIfDone();
  }

  private void sessionClosed() {
    if (!sessionClosed) {
      sessionClosed = true;
      endIfDone();
    }
  }

  private boolean hasEnded() {
    return last != null && sessionClosed;
  }

  private void endIfDone() {
    if (last == null || !sessionClosed) {
      return;
    }
    Stream.of(checkTimer, idleTimer).filter(Objects::nonNull).forEach(EventLoop.Timer::cancel);
    Result command = commandResult;
    if (command != null
        && last instanceof FromJob.Ended ended
        && ended.result().ending() == Result.Ending.EXITED) {
      Result used = ended.result();
      last =
          new FromJob.Ended(
              new Result(
                  command.ending(),
                  command.code(),
                  used.inputBytes(),
                  used.runMillis(),
                  used.cpuMicros(),
                  used.peakMemoryBytes()));
    }
    listener.accept(last);
  }

  @Override
  public void renew(long stampMillis) {
    requireNonNull(process).renew(stampMillis);
  }

  @Override
  public void pause(boolean paused) {
    requireNonNull(process).pause(paused);
  }
}
