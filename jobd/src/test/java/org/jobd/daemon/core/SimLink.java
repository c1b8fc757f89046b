package org.jobd.daemon.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** A fake TCP connection: in order, delayed, and held up by a partition or a frozen receiver. */
final class SimLink {
  private static final long RETRY_MILLIS = 50;

  final SimHost submitter;
  final SimHost executor;
  final Direction up;
  final Direction down;
  final Map<Long, SimProcess> processes = new LinkedHashMap<>();

  /** What has arrived for early starts whose tickets are still queued. */
  private final Map<Long, List<Runnable>> held = new HashMap<>();

  SimLink(Simulation simulation, SimHost submitter, SimHost executor) {
    this.submitter = submitter;
    this.executor = executor;
    up = new Direction(simulation, submitter, executor);
    down = new Direction(simulation, executor, submitter);
  }

  /** Runs the action at the executor, if it still has this link by then. */
  void toExecutor(Runnable action) {
    up.send(
        () -> {
          if (executor.inbound.get(submitter.name) == this) {
            action.run();
          }
        });
  }

  boolean holds(long ticket) {
    return held.containsKey(ticket);
  }

  void runOrHold(long ticket, Runnable action) {
    if (holds(ticket) || isQueued(ticket)) {
      held.computeIfAbsent(ticket, unused -> new ArrayList<>()).add(action);
    } else {
      action.run();
    }
  }

  void ticketAnswered(long ticket) {
    Node daemon = executor.node;
    if (holds(ticket)) {
      executor.simulation.afterMicros(0, () -> executor.whenAwake(daemon, () -> release(ticket)));
    }
  }

  private void release(long ticket) {
    if (executor.inbound.get(submitter.name) == this && holds(ticket) && !isQueued(ticket)) {
      held.remove(ticket).forEach(Runnable::run);
    }
  }

  private boolean isQueued(long ticket) {
    return executor.node.admission().isQueuedEarlyStart(submitter.name, ticket);
  }

  void toSubmitter(Runnable action) {
    down.send(
        () -> {
          if (submitter.outbound.get(executor.name) == this) {
            action.run();
          }
        });
  }

  static final class Direction {
    private record Packet(long dueMicros, Runnable action) {}

    private final Simulation simulation;
    private final SimHost from;
    private final SimHost to;
    private final Queue<Packet> packets = new ArrayDeque<>();

    Direction(Simulation simulation, SimHost from, SimHost to) {
      this.simulation = simulation;
      this.from = from;
      this.to = to;
    }

    void send(Runnable action) {
      long delay = from == to ? 0 : simulation.nextDelayMicros();
      packets.add(new Packet(simulation.micros() + delay, action));
      if (packets.size() == 1) {
        simulation.afterMicros(delay, this::deliver);
      }
    }

    private void deliver() {
      if (to.frozen || simulation.isCut(from, to)) {
        simulation.after(RETRY_MILLIS, this::deliver);
        return;
      }
      Packet head = packets.remove();
      if (!packets.isEmpty()) {
        simulation.afterMicros(
            Math.max(0, packets.element().dueMicros - simulation.micros()), this::deliver);
      }
      head.action.run();
    }
  }
}
