package org.jobd.daemon.core.attached;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jspecify.annotations.Nullable;

/** Notes where and when one task of an attached job has run, going by the orders that it gives. */
final class AttemptLog {
  private record Open(String host, long startMillis, boolean isShipped) {}

  private final int ordinal;
  private final String label;
  private final String self;
  private final Clock clock;
  private final List<AttemptStatus> ended = new ArrayList<>(1);
  private @Nullable Open open;

  AttemptLog(int ordinal, String label, String self, Clock clock) {
    this.ordinal = ordinal;
    this.label = label;
    this.self = self;
    this.clock = clock;
  }

  /** Takes the orders that an event has led to. */
  void observe(Event event, List<Order> orders) {
    if (event instanceof Event.NotStarted) {
      open = null;
    }
    boolean isDiscarded = false;
    Optional<Reason> why =
        event instanceof Event.HostLost lost && open != null
            ? Optional.of(new Reason.HostLost(open.host, lost.cause()))
            : Optional.empty();
    for (Order order : orders) {
      if (order instanceof Order.End end) {
        ended(end.outcome());
        return;
      }
      isDiscarded |= order instanceof Order.Discard;
      why = order instanceof Order.StayHere stay ? Optional.of(stay.why()) : why;
    }
    if (isDiscarded && open != null) {
      close(
          open,
          JobStatus.State.CANCELLED,
          ExitStatus.NONE,
          why.map(Reason::text).orElse("it was given up, and started again"),
          clock.wallMillis());
    }
    for (Order order : orders) {
      if (order instanceof Order.Start start) {
        open =
            new Open(
                start.grant().host(),
                clock.wallMillis(),
                start.access().source() != JobStatus.FileSource.SHARED);
      } else if (order instanceof Order.SpawnHere) {
        open = new Open(self, clock.wallMillis(), false);
      }
    }
  }

  /** A command that was sent early may have waited at its host until now. */
  void reallyStarted() {
    if (open != null) {
      open = new Open(open.host, clock.wallMillis(), open.isShipped);
    }
  }

  private void ended(Outcome outcome) {
    long now = clock.wallMillis();
    JobStatus.State state =
        JobStatus.State.of(outcome.status(), outcome instanceof Outcome.Stopped);
    String reason = outcome.cause().map(Reason::text).orElse("");
    if (open != null) {
      // A result can come late, behind unread output or a cut link. A shipped job holds its slot
      // for longer than it runs.
      long end =
          outcome instanceof Outcome.Exited exited && !open.isShipped
              ? Math.min(now, open.startMillis + exited.result().runMillis() + 1)
              : now;
      close(open, state, outcome.status(), reason, end);
    } else if (outcome instanceof Outcome.Failed || outcome instanceof Outcome.Lost) {
      ended.add(
          new AttemptStatus(ordinal, label, 0, "", state, outcome.status(), reason, now, now));
    }
  }

  private void close(
      Open attempt, JobStatus.State state, int status, String reason, long endMillis) {
    ended.add(status(attempt, state, status, reason, endMillis));
    open = null;
  }

  private AttemptStatus status(
      Open attempt, JobStatus.State state, int status, String reason, long endMillis) {
    return new AttemptStatus(
        ordinal,
        label,
        ended.size() + 1,
        attempt.host,
        state,
        status,
        reason,
        attempt.startMillis,
        endMillis);
  }

  /** Returns how long the last attempt took, or 0 if there was none. */
  long lastRunMillis() {
    return ended.isEmpty()
        ? 0
        : ended.get(ended.size() - 1).endMillis() - ended.get(ended.size() - 1).startMillis();
  }

  /** Adds the attempts that have ended, and the one that runs. */
  void addTo(List<AttemptStatus> attempts) {
    attempts.addAll(ended);
    if (open != null) {
      attempts.add(status(open, JobStatus.State.RUNNING, ExitStatus.NONE, "", clock.wallMillis()));
    }
  }
}
