package org.jobd.daemon.attached;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.stream.JobStreams;
import org.jobd.daemon.stream.RemoteProcess;
import org.jobd.daemon.transfer.Transfer;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * One run of an attached task on one host: the remote process, its streams and, if the job is
 * shipped, its file transfer.
 */
final class Attempt implements RemoteProcess.ProcessListener {
  private final String host;
  private final FileAccess access;
  private final JobStreams streams;
  private final Consumer<Event> events;
  private final RemoteProcess process;
  private final @Nullable Transfer transfer;

  /**
   * Sends the command to the host. If the job is shipped, the caller must then start the upload
   * through {@link #transfer()}.
   */
  Attempt(
      JobResources resources,
      Launcher launcher,
      String jobId,
      Order.Start start,
      Launch launch,
      JobStreams streams,
      Consumer<Event> events) {
    this.host = start.grant().host();
    this.access = start.access();
    this.streams = streams;
    this.events = events;
    this.process =
        new RemoteProcess(
            resources.remote(), start.grant(), jobId, launch, streams.outputBudget(), this);
    Transfer.OutputMode output =
        access instanceof FileAccess.Scratch
            ? Transfer.OutputMode.HELD
            : Transfer.OutputMode.DROPPED;
    this.transfer =
        access.isShipped()
            ? new Transfer(resources.transfers(), launcher, host, process, output, events)
            : null;
  }

  String host() {
    return host;
  }

  Optional<Transfer> transfer() {
    return Optional.ofNullable(transfer);
  }

  void run() {
    transfer().ifPresent(Transfer::run);
    if (!(access instanceof FileAccess.Preprocessed)) {
      streams.attach(host, process);
    }
  }

  void send(ToJob message) {
    process.send(message);
  }

  void discard() {
    streams.detach(host);
    transfer().ifPresent(Transfer::discard);
    process.close();
  }

  @Override
  public void output(FromJob.Output piece, Runnable delivered) {
    if (transfer != null) {
      transfer.output(piece, delivered);
    } else {
      streams.output(host, piece, delivered);
    }
  }

  @Override
  public void message(FromJob message) {
    if (message instanceof FromJob.Ended ended) {
      events.accept(
          transfer != null
              ? transfer.exited(ended.result())
              : new Event.Exited(ended.result(), false, Optional.empty()));
    } else if (message instanceof FromJob.NotStarted refusal) {
      events.accept(new Event.NotStarted(refusal));
    } else if (message instanceof FromJob.InputTaken taken) {
      streams.inputTaken(host, taken.totalBytes());
      if (transfer != null && !streams.canRepeatInput()) {
        events.accept(new Event.EffectsShown());
      }
    } else if (transfer != null) {
      transfer.received(message);
    }
  }
}
