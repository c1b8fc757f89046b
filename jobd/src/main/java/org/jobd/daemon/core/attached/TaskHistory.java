package org.jobd.daemon.core.attached;

import java.util.Optional;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.core.build.Keys;
import org.jobd.daemon.core.build.Step;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.resource.Constraints;

/** One task's dealings with what is known of its earlier runs, and with the queue of its build. */
final class TaskHistory {
  /** A task's place in a build that orders its jobs. */
  private record Turn(BuildQueue queue, Step step) {}

  private final JobContext context;
  private final Constraints constraints;
  private final Optional<Turn> turn;
  private final long key;
  private long startMillis;

  TaskHistory(JobContext context, Request request, Optional<BuildQueue> build) {
    this.context = context;
    this.constraints = request.constraints();
    this.turn = build.map(queue -> new Turn(queue, queue.arrived(request)));
    this.key =
        turn.isPresent()
            ? turn.get().step.key()
            : Keys.ofCommand(
                constraints.user(),
                request.launch().location().directory(),
                request.launch().program().argv());
  }

  long expectedMemoryBytes() {
    return context.learning().expectedMemoryBytes(key);
  }

  Optional<BuildQueue> build() {
    return turn.map(Turn::queue);
  }

  void enqueue(PlacementRequest request) {
    turn.ifPresentOrElse(
        turn -> turn.queue.enqueue(turn.step, request), () -> context.placement().submit(request));
  }

  boolean needsSize() {
    return turn.isPresent() && turn.get().queue.needsSize(turn.get().step);
  }

  void sized(long inputBytes) {
    turn.ifPresent(turn -> turn.queue.sized(turn.step, inputBytes));
  }

  void dequeue(PlacementRequest request, boolean succeeded) {
    turn.ifPresentOrElse(
        turn -> turn.queue.dequeue(turn.step, succeeded),
        () -> context.placement().remove(request));
  }

  void startedHere() {
    startMillis = context.clock().millis();
  }

  /** The host is that of the task's last attempt. */
  void ended(Outcome outcome, Optional<String> host, String jobId, long runMillis) {
    if (constraints.slots() > 0
        && outcome.ran().filter(result -> result.status() == 0).isPresent()) {
      if (outcome instanceof Outcome.Exited exited) {
        boolean placedBlindly =
            turn.isEmpty()
                && constraints.hosts().isEmpty()
                && constraints.resources().requirements().isEmpty();
        context
            .learning()
            .succeeded(key, constraints, placedBlindly, host.orElseThrow(), exited.result());
      } else {
        context.learning().succeededHere(key, context.clock().millis() - startMillis);
      }
    }
    turn.ifPresent(turn -> turn.queue.ended(turn.step, jobId, runMillis));
  }
}
