package org.jobd.daemon.core.batch;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * Writes and removes a mount probe's tokens for a detached task, which has no launcher to do that.
 * Orders are carried out one at a time.
 *
 * <p>The submitting host writes the token. If the controllers keep the job and that host is away,
 * another host that saw the directory writes it.
 */
final class TokenWriter {
  /** If a file server hangs, more orders would only pile up. */
  private static final int MAX_ORDERS = 3;

  /** An order for a host, and the identity that the directory must have there. */
  private record Order(String host, Directory.Identity expected, ToJob.ProbeDirectory probe) {
    Order removal() {
      return new Order(
          host,
          expected,
          new ToJob.ProbeDirectory(
              probe.user(), probe.path(), probe.token(), ToJob.ProbeDirectory.Action.REMOVE));
    }

    /** Device and mount numbers can change at a reboot, so they count only if no inode is known. */
    boolean isExpected(Directory.Identity found) {
      return expected.inode() != 0
          ? expected.inode() == found.inode()
          : expected.device() == 0 || expected.device() == found.device();
    }
  }

  private final Gang.Scheduling scheduling;
  private final Constraints constraints;
  private final Consumer<Optional<String>> done;
  private final Queue<Order> orders = new ArrayDeque<>();

  /** The hosts that have failed to write the token in the submitting host's place. */
  private final Set<String> failedWriters = new HashSet<>();

  private Optional<Order> placed = Optional.empty();

  /** The callback is told the error, if any, of the latest order. */
  TokenWriter(
      Gang.Scheduling scheduling, Constraints constraints, Consumer<Optional<String>> done) {
    this.scheduling = scheduling;
    this.constraints = constraints;
    this.done = done;
  }

  /**
   * Returns whether some host can be asked. If none is left, those that failed get another turn.
   */
  boolean canPlace() {
    boolean found = writer().isPresent();
    if (!found) {
      failedWriters.clear();
    }
    return found;
  }

  private Optional<String> writer() {
    if (constraints.origin().isEmpty()) {
      return Optional.of(scheduling.membership().self());
    }
    JobOrigin origin = constraints.origin().get();
    return Stream.concat(Stream.of(origin.host()), origin.sharing().keySet().stream())
        .filter(host -> !failedWriters.contains(host) && isAnswering(host))
        .findFirst();
  }

  private boolean isAnswering(String host) {
    Peer peer = scheduling.membership().find(host);
    return peer != null && peer.isAnswering(scheduling.clock().millis());
  }

  /** {@link #canPlace} must be true. */
  void place(Directory directory, String token) {
    if (orders.size() < MAX_ORDERS) {
      String host = writer().orElseThrow();
      placed =
          Optional.of(
              new Order(
                  host,
                  constraints
                      .origin()
                      .map(origin -> origin.sharing().get(host))
                      .orElse(directory.identity()),
                  new ToJob.ProbeDirectory(
                      constraints.user(),
                      directory.path(),
                      token,
                      ToJob.ProbeDirectory.Action.PLACE)));
      placed.ifPresent(this::enqueue);
    }
  }

  void remove() {
    placed.map(Order::removal).ifPresent(this::enqueue);
    placed = Optional.empty();
  }

  private void enqueue(Order order) {
    orders.add(order);
    if (orders.size() == 1) {
      send(order);
    }
  }

  private void send(Order order) {
    scheduling.network().orderToken(order.host, order.probe, this::answered);
  }

  private void answered(FromJob answer) {
    Order order = orders.remove();
    boolean placing = order.probe.action() == ToJob.ProbeDirectory.Action.PLACE;
    if (!orders.isEmpty()) {
      send(orders.element());
    } else if (!(answer instanceof FromJob.Probed result)) {
      failed(order, constraints.origin().isEmpty(), "no process could be started for it");
    } else if (!placing) {
      done.accept(Optional.of("it is no longer the directory of submission"));
    } else if (result.error().isPresent()) {
      failed(order, isAtOrigin(order), result.error().get());
    } else if (order.isExpected(result.identity())) {
      done.accept(Optional.empty());
    } else if (isAtOrigin(order)) {
      remove();
    } else {
      failedWriters.add(order.host);
    }
  }

  private boolean isAtOrigin(Order order) {
    return constraints.origin().map(origin -> origin.host().equals(order.host)).orElse(true);
  }

  /**
   * A failure that says nothing of the job's own directory is not reported. The probe then times
   * out, and the next one uses another host.
   */
  private void failed(Order order, boolean isConclusive, String error) {
    if (isConclusive) {
      done.accept(Optional.of(error));
    } else {
      failedWriters.add(order.host);
    }
  }
}
