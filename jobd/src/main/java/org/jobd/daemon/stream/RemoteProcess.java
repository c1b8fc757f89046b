package org.jobd.daemon.stream;

import java.util.Optional;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The connection to one attempt's command on its executing host. Grants the command credit for more
 * output as earlier output is delivered.
 */
public final class RemoteProcess implements JobPort {
  /** Receives the command's output and other messages, until the connection is closed. */
  public interface ProcessListener {
    /** Run {@code delivered} once the piece is passed on or stored, to allow more output. */
    void output(FromJob.Output piece, Runnable delivered);

    void message(FromJob message);
  }

  private final OutputWindow window;
  private final ProcessListener listener;
  private final JobPort port;
  private boolean closed;

  /**
   * Starts the command. The grant must be used in the same turn of the event loop in which it
   * arrived. {@code budget} pays for output in transit.
   */
  public RemoteProcess(
      JobPort.RemoteRunner remote,
      Grant grant,
      String jobId,
      Launch launch,
      Optional<ViewOptions> view,
      MemoryBudget budget,
      ProcessListener listener) {
    this.window = new OutputWindow(budget);
    this.listener = listener;
    Program program = launch.program();
    Launch sent =
        launch.with(
            program.withEnvironment(program.environment().with("JOBD_JOB", jobId)),
            launch.location().withChecks(grant.checks()));
    this.port =
        remote.start(
            grant,
            view.isPresent() ? new ToJob.StartInView(sent, view.get()) : new ToJob.Start(sent),
            this::received);
  }

  @Override
  public void send(ToJob message) {
    if (!closed) {
      port.send(message);
    }
  }

  private void received(FromJob message) {
    if (closed) {
      return;
    }
    if (message instanceof FromJob.Output piece) {
      int cost = window.receive(piece.data().remaining());
      listener.output(piece, () -> delivered(cost));
    } else {
      listener.message(message);
    }
  }

  private void delivered(int cost) {
    int credit = closed ? 0 : window.deliver(cost);
    if (credit > 0) {
      send(new ToJob.Credit(credit));
    }
  }

  /** Kills the command if it still runs. */
  public void close() {
    send(new ToJob.Kill());
    closed = true;
    window.close();
  }
}
