package org.jobd.daemon.core;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Signals;

/**
 * The submitting host's side of one simulated attempt: it turns orders into messages, and replies
 * into events.
 */
final class SimAttempt {
  private static final int MAX_UPLOAD_MILLIS = 300;

  final SimJob job;
  final int task;
  final SimLink link;
  final Grant grant;
  final FileAccess access;
  final boolean shipped;

  /** Null unless the attempt is in a view. */
  final SimView view;

  boolean exitedWithZero;

  private SimProcess process;
  private boolean discarded;

  SimAttempt(SimJob job, int task, Order.Start start) {
    this.job = job;
    this.task = task;
    this.grant = start.grant();
    this.access = start.access();
    this.shipped = access.isShipped();
    this.link = job.origin.outbound.get(grant.host());
    this.view = access instanceof FileAccess.View ? new SimView(this) : null;
    toJob(() -> process = SimProcess.start(this));
    if (shipped && view == null) {
      job.later(
          1000L * job.origin.simulation.random.nextInt(MAX_UPLOAD_MILLIS),
          () -> report(new Event.Uploaded()));
    }
  }

  boolean isAlive() {
    return process != null && process.alive;
  }

  /** A command that is not shipped runs as soon as it arrives. */
  void run() {
    if (shipped) {
      toProcess(SimProcess::run);
    }
  }

  void signal(int number) {
    if (Signals.isFatal(number) || number == Signals.KILL) {
      stop(running -> running.die(number));
    }
  }

  void discard() {
    discarded = true;
    stop(SimProcess::kill);
  }

  private void toProcess(Consumer<SimProcess> message) {
    toJob(() -> Optional.ofNullable(process).ifPresent(message));
  }

  private void toJob(Runnable action) {
    link.toExecutor(() -> link.runOrHold(grant.ticket(), action));
  }

  /** A command that waits for its slot is not signalled, but withdrawn. */
  private void stop(Consumer<SimProcess> message) {
    link.toExecutor(
        () -> {
          if (link.holds(grant.ticket())) {
            link.executor.node.admission().withdraw(link.submitter.name, grant.ticket());
          }
        });
    toProcess(message);
  }

  /** A shipped command has printed more than can be held back. */
  void outputOverflowed() {
    if (!discarded) {
      job.hasEffects(task, this);
      report(new Event.EffectsShown());
    }
  }

  void report(Event event) {
    if (!discarded) {
      job.attached.handle(task, event);
    }
  }
}
