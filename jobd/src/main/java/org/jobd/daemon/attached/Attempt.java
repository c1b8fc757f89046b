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
import org.jobd.daemon.transfer.ViewRelay;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * One run of an attached task on one host: the remote process, its streams and, if the job is
 * shipped, its file transfer.
 */
final class Attempt implements RemoteProcess.ProcessListener {
  private final String task;
  private final String host;
  private final FileAccess access;
  private final JobStreams streams;
  private final Consumer<Event> events;
  private final RemoteProcess process;
  private final @Nullable Transfer transfer;
  private final ViewRelay.@Nullable View view;

  /**
   * Sends the command to the host. If the job is shipped, the caller must then start the upload
   * through {@link #transfer()}.
   */
  Attempt(
      JobResources resources,
      Launcher launcher,
      String jobId,
      String task,
      Order.Start start,
      Launch launch,
      JobStreams streams,
      ViewRelay views,
      Consumer<Event> events) {
    this.task = task;
    this.host = start.grant().host();
    this.access = start.access();
    this.streams = streams;
    this.events = events;
    this.process =
        new RemoteProcess(
            resources.remote(),
            start.grant(),
            jobId,
            launch,
            access instanceof FileAccess.View inView
                ? Optional.of(inView.options())
                : Optional.empty(),
            streams.outputBudget(),
            this);
    this.view = access instanceof FileAccess.View ? views.open(process, events) : null;
    Transfer.OutputMode output =
        access instanceof FileAccess.Scratch
            ? Transfer.OutputMode.HELD
            : Transfer.OutputMode.DROPPED;
    this.transfer =
        access.isShipped() && view == null
            ? new Transfer(resources.transfers(), launcher, host, process, output, events)
            : null;
  }

  String host() {
    return host;
  }

  Optional<Transfer> transfer() {
    return Optional.ofNullable(transfer);
  }

  Optional<ViewRelay.View> view() {
    return Optional.ofNullable(view);
  }

  void run() {
    transfer().ifPresent(Transfer::run);
    if (view != null) {
      streams.attachPeeking(process);
    } else if (!(access instanceof FileAccess.Preprocessed)) {
      streams.attach(task, process);
    }
  }

  void send(ToJob message) {
    process.send(message);
  }

  void discard() {
    streams.detach(task);
    transfer().ifPresent(Transfer::discard);
    view().ifPresent(ViewRelay.View::close);
    process.close();
  }

  @Override
  public void output(FromJob.Output piece, Runnable delivered) {
    if (view != null) {
      view.output(piece, delivered);
    } else if (transfer != null) {
      transfer.output(piece, delivered);
    } else {
      streams.output(task, piece, delivered);
    }
  }

  @Override
  public void message(FromJob message) {
    if (view != null && !(message instanceof FromJob.NotStarted)) {
      messageInView(view, message);
    } else if (message instanceof FromJob.Ended ended) {
      events.accept(
          transfer != null
              ? transfer.exited(ended.result())
              : new Event.Exited(ended.result(), false, Optional.empty()));
    } else if (message instanceof FromJob.NotStarted refusal) {
      events.accept(new Event.NotStarted(refusal));
    } else if (message instanceof FromJob.InputTaken taken) {
      streams.inputTaken(task, taken.totalBytes());
      if (transfer != null && !streams.canRepeatInput()) {
        events.accept(new Event.EffectsShown());
      }
    } else if (transfer != null) {
      transfer.received(message);
    }
  }

  private void messageInView(ViewRelay.View inView, FromJob message) {
    long readBytes =
        message instanceof FromJob.InputTaken taken
            ? taken.totalBytes()
            : message instanceof FromJob.Ended ended ? ended.result().inputBytes() : 0;
    if (!streams.isPeekEnough(readBytes)) {
      inView.leave(new ViewExit(ViewExit.Cause.STDIN));
    } else if (message instanceof FromJob.InputTaken) {
      streams.inputTaken(task, readBytes);
    } else if (message instanceof FromJob.Ended ended) {
      events.accept(inView.exited(ended.result()));
    } else {
      inView.received(message);
    }
  }
}
