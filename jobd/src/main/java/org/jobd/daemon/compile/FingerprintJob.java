package org.jobd.daemon.compile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.JobEnding;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.core.attached.Outcome;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.stream.RemoteProcess;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/** An internal attached job that runs fingerprint.sh on one host, without a slot. */
final class FingerprintJob implements AttachedJob.Driver, RemoteProcess.ProcessListener {
  /** The parts of the daemon that are needed to run a job. */
  record Context(EventLoop loop, Node node, JobPort.RemoteRunner remote) {}

  private static final int MAX_OUTPUT_BYTES = 48 << 10;
  private static final long TIMEOUT_MILLIS = 60_000;

  private final Context context;
  private final Launch launch;
  private final AttachedJob job;
  private final EventLoop.Timer deadline;
  private final Consumer<Optional<Fingerprint>> answer;
  private final StringBuilder stdout = new StringBuilder();
  private @Nullable RemoteProcess process;

  /** The callback runs on a later turn. Its value is empty if the host could not be asked. */
  static void run(
      Context context,
      String user,
      String host,
      Program program,
      Consumer<Optional<Fingerprint>> answer) {
    new FingerprintJob(context, user, host, program, answer).job.begin();
  }

  private FingerprintJob(
      Context context,
      String user,
      String host,
      Program program,
      Consumer<Optional<Fingerprint>> answer) {
    Launch.Streams streams =
        new Launch.Streams(
            Launch.StreamKind.DEV_NULL,
            Launch.StreamKind.PIPE,
            Launch.StreamKind.DEV_NULL,
            TerminalSize.NONE);
    this.context = context;
    this.answer = answer;
    this.launch = new Launch(program, 077, 0, streams, Launch.Location.of(new Bytes("/")));
    this.job =
        context
            .node
            .attached()
            .create(
                Request.withNoSlot("fingerprint", user, host, launch),
                JobKind.INTERNAL,
                Optional.empty(),
                this);
    this.deadline = context.loop.after(TIMEOUT_MILLIS, job::callerGone);
  }

  @Override
  public void carryOut(int task, Order order) {
    if (order instanceof Order.Prepare prepare) {
      job.handle(task, new Event.Prepared(prepare.constraints(), Optional.empty()));
    } else if (order instanceof Order.Start start) {
      process =
          new RemoteProcess(
              context.remote,
              start.grant(),
              job.id(),
              launch,
              Optional.empty(),
              new MemoryBudget(0),
              this);
    } else if (order instanceof Order.Discard) {
      requireNonNull(process).close();
    } else if (order instanceof Order.End end) {
      deadline.cancel();
      context.loop.soon(() -> answer.accept(fingerprint(end.outcome())));
    }
  }

  /** A script that failed, hung or printed too much counts as having found no compiler. */
  private Optional<Fingerprint> fingerprint(Outcome outcome) {
    if (outcome instanceof Outcome.Exited exited
        && exited.result().ending() == Result.Ending.EXITED) {
      return Optional.of(
          outcome.status() == 0 ? Fingerprint.parse(stdout.toString()) : Fingerprint.NONE);
    }
    return outcome instanceof Outcome.Stopped ? Optional.of(Fingerprint.NONE) : Optional.empty();
  }

  @Override
  public void finish(JobEnding ending) {
    // There is no launcher to end.
  }

  @Override
  public void output(FromJob.Output piece, Runnable delivered) {
    stdout.append(ISO_8859_1.decode(piece.data()));
    if (stdout.length() > MAX_OUTPUT_BYTES) {
      job.callerGone();
    } else {
      delivered.run();
    }
  }

  @Override
  public void message(FromJob message) {
    if (message instanceof FromJob.Ended ended) {
      job.handle(0, new Event.Exited(ended.result(), false, Optional.empty()));
    } else if (message instanceof FromJob.NotStarted refusal) {
      job.handle(0, new Event.NotStarted(refusal));
    }
  }
}
