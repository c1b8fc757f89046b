package org.jobd.daemon.attached;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.stream.JobStreams;
import org.jobd.daemon.stream.RemoteProcess;
import org.jobd.daemon.transfer.Shipment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * One try at a task on one host: its command there, its streams and, if it is shipped, its files.
 */
final class Attempt implements RemoteProcess.Listener {
  private final String host;
  private final FileAccess access;
  private final JobStreams streams;
  private final Consumer<Event> events;
  private final RemoteProcess process;
  private final @Nullable Shipment shipment;

  /**
   * Sends the command. The files of a shipped attempt are still to be given to its {@link
   * #shipment}.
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
    Shipment.Output output =
        access instanceof FileAccess.Scratch ? Shipment.Output.HELD : Shipment.Output.DROPPED;
    this.shipment =
        access.isShipped()
            ? new Shipment(resources.shipping(), launcher, host, process, output, events)
            : null;
  }

  String host() {
    return host;
  }

  Optional<Shipment> shipment() {
    return Optional.ofNullable(shipment);
  }

  void run() {
    shipment().ifPresent(Shipment::run);
    if (!(access instanceof FileAccess.Preprocessed)) {
      streams.attach(host, process);
    }
  }

  void send(ToJob message) {
    process.send(message);
  }

  void discard() {
    streams.detach(host);
    shipment().ifPresent(Shipment::discard);
    process.close();
  }

  @Override
  public void output(FromJob.Output piece, Runnable delivered) {
    if (shipment != null) {
      shipment.output(piece, delivered);
    } else {
      streams.output(host, piece, delivered);
    }
  }

  @Override
  public void message(FromJob message) {
    if (message instanceof FromJob.Ended ended) {
      events.accept(
          shipment != null
              ? shipment.exited(ended.result())
              : new Event.Exited(ended.result(), false, Optional.empty()));
    } else if (message instanceof FromJob.NotStarted refusal) {
      events.accept(new Event.NotStarted(refusal));
    } else if (message instanceof FromJob.InputTaken taken) {
      streams.inputTaken(host, taken.totalBytes());
      if (shipment != null && !streams.canRepeatInput()) {
        events.accept(new Event.EffectsShown());
      }
    } else if (shipment != null) {
      shipment.received(message);
    }
  }
}
