package org.jobd.daemon.core;

import java.util.Optional;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.core.replica.Replica;
import org.jobd.daemon.core.replica.ReplicaPorts;

/** The fake adapters around one daemon's real {@link Replica}. */
final class SimReplica implements ReplicaPorts {
  /** So few that every run cuts its log, and sends copies to those that were away. */
  private static final int SNAPSHOT_ENTRIES = 300;

  final Replica replica;
  Optional<ReplicaState> state = Optional.empty();

  /** Null unless this daemon believes that it leads. */
  SimLeader leader;

  private final SimHost host;
  private final Node daemon;

  SimReplica(SimHost host) {
    this.host = host;
    this.daemon = host.node;
    this.replica =
        new Replica(
            new Replica.Context(
                host.name, host.simulation, host.simulation.random, this, SNAPSHOT_ENTRIES),
            host.controllers);
  }

  void start() {
    replica.start();
    daemon.controllers().setListener(() -> schedule(0, this::observe));
    observePeriodically();
  }

  private void observePeriodically() {
    observe();
    schedule(1000, this::observePeriodically);
  }

  private void observe() {
    replica.observe(daemon.controllers().listed(), daemon.controllers().reports());
  }

  @Override
  public Storage open() {
    return new Storage(host.disk, host.disk);
  }

  @Override
  public void close() {
    host.disk.close();
  }

  @Override
  public void erase() {
    host.disk.erase();
  }

  @Override
  public String explain(Throwable failure) {
    if (!host.disk.full) {
      host.simulation.unexpectedFailures.add(failure);
    }
    return failure.toString();
  }

  @Override
  public void schedule(long delayMillis, Runnable task) {
    host.simulation.after(delayMillis, () -> host.whenAwake(daemon, task));
  }

  @Override
  public void send(String to, byte[] message) {
    SimLink link = host.outbound.get(to);
    if (link != null) {
      link.toExecutor(
          () -> {
            if (link.executor.replica != null) {
              link.executor.replica.replica.receive(host.name, message);
            }
          });
    }
  }

  @Override
  public void publish(Optional<ReplicaState> now) {
    state = now;
    Optional<QueueTerm> leads =
        now.filter(own -> own.role() == ReplicaState.Role.LEADER)
            .map(own -> new QueueTerm(own.group().orElseThrow().queue(), own.term()));
    if (leader != null && !leads.equals(Optional.of(leader.term))) {
      leader.end();
      leader = null;
    }
    if (leader == null && leads.isPresent()) {
      leader = new SimLeader(host, this, leads.get());
    }
    daemon.publish(now);
  }
}
