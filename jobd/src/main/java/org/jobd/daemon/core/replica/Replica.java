package org.jobd.daemon.core.replica;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Controllers;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.MalformedFrameException;

/**
 * This host's part as a controller: it finds a queue to join, keeps it as a {@link RaftMember}, and
 * erases its files once it has been replaced. If its files fail, it starts again from what is on
 * disk.
 */
public final class Replica {
  /** The log is cut after this many entries, and a tenth of them stay for followers that lag. */
  public static final int SNAPSHOT_ENTRIES = 5000;

  private static final long TICK_MILLIS = 500;
  private static final long REOPEN_MILLIS = 4000;

  /** What a replica is given from outside. */
  public record Context(
      String host, Clock clock, Random random, ReplicaPorts ports, int snapshotEntries) {}

  private sealed interface State {}

  /** The host is no controller. */
  private record Off() implements State {}

  private record Failed(String error, long sinceMillis) implements State {}

  private record Unjoined(ReplicaState.Member self, ReplicaPorts.Storage storage)
      implements State {}

  private record Joined(ReplicaState.Member self, RaftMember member) implements State {}

  private interface Step {
    void run() throws IOException;
  }

  private final Context context;
  private final ReplicaPorts ports;
  private State state = new Off();
  private Set<String> listed;
  private Map<String, Controllers.Report> reports = Map.of();
  private Optional<ReplicaState> published = Optional.empty();

  /** Rises whenever the files are closed, which voids the tasks that were scheduled until then. */
  private long generation;

  public Replica(Context context, Set<String> listed) {
    this.context = context;
    this.ports = context.ports;
    this.listed = listed;
  }

  /** Opens the files, and publishes the first state. */
  public void start() {
    step(this::open);
    tick();
  }

  /** Takes the controllers that jobd.conf lists, and what other controllers have said. */
  public void observe(Set<String> hosts, Map<String, Controllers.Report> heard) {
    listed = hosts;
    reports = heard;
    step(this::reviewMembership);
  }

  /** Takes a message from another host's replica. */
  public void receive(String host, byte[] message) {
    if (state instanceof Joined joined && (listed.contains(host) || joined.member.includes(host))) {
      Envelope envelope;
      try {
        envelope = Decoder.decode(message, in -> Envelope.decode(host, in));
      } catch (MalformedFrameException e) {
        return; // to Raft this is a lost message
      }
      step(() -> joined.member.receive(host, envelope));
    }
  }

  /**
   * Commits a change and applies it here, and then runs the action. If the action is never run, a
   * state is published in which this controller no longer leads that term. Only one change may be
   * under way at a time.
   */
  public void commit(QueueTerm term, byte[] change, Runnable done) {
    if (state instanceof Joined joined && joined.member.group().queue() == term.queue()) {
      step(() -> joined.member.commit(term.term(), change, 0, done));
    }
  }

  /** Leaves the lead to another controller, by staying away for longer than an election takes. */
  public void stepAside(String reason) {
    step(() -> close(new Failed(reason, context.clock.millis())));
  }

  private void tick() {
    ports.schedule(TICK_MILLIS, this::tick);
    step(
        () -> {
          if (state instanceof Failed failed
              && context.clock.millis() - failed.sinceMillis >= REOPEN_MILLIS) {
            open();
          } else if (state instanceof Joined joined) {
            joined.member.tick();
          }
          reviewMembership();
        });
  }

  private void open() throws IOException {
    ReplicaPorts.Storage storage = ports.open();
    Optional<Long> stored = new StoredLog(storage).incarnation();
    long incarnation = stored.orElseGet(context.random::nextLong);
    if (stored.isEmpty() && storage.queue().appliedIndex() > 0) {
      throw new IOException("its log is missing");
    } else if (stored.isEmpty()) {
      new StoredLog(storage).setIncarnation(incarnation);
    }
    Unjoined unjoined = new Unjoined(new ReplicaState.Member(context.host, incarnation), storage);
    state = unjoined;
    Optional<ReplicaState.Group> group = new StoredLog(storage).joined();
    if (group.isPresent()) {
      startMember(unjoined, group.get());
    }
  }

  private void startMember(Unjoined unjoined, ReplicaState.Group group) throws IOException {
    long own = generation;
    RaftMember member =
        new RaftMember(
            context,
            unjoined.self,
            group,
            unjoined.storage,
            (millis, task) ->
                ports.schedule(
                    millis,
                    () -> {
                      if (generation == own) {
                        step(task::run);
                      }
                    }));
    state = new Joined(unjoined.self, member);
    member.start();
  }

  private void reviewMembership() throws IOException {
    boolean isListed = listed.contains(context.host);
    if (state instanceof Joined joined && joined.member.isRemoved(groupsOfFellows(joined.member))) {
      erase();
    } else if (state instanceof Joined joined) {
      ReplicaState own = describe().orElseThrow();
      joined.member.changeMembers(own, answering(own));
    }
    if (state instanceof Off && isListed) {
      open();
    }
    if (state instanceof Unjoined && !isListed) {
      erase();
    } else if (state instanceof Unjoined unjoined) {
      Optional<ReplicaState.Group> group = Joining.groupFor(describe().orElseThrow(), reports);
      if (group.isPresent()) {
        new StoredLog(unjoined.storage).join(group.get());
        startMember(unjoined, group.get());
      }
    }
  }

  private Stream<ReplicaState.Group> groupsOfFellows(RaftMember member) {
    return reports.values().stream()
        .map(Controllers.Report::state)
        .filter(
            other -> listed.contains(other.self().host()) || member.includes(other.self().host()))
        .flatMap(other -> other.group().stream());
  }

  private Map<String, ReplicaState> answering(ReplicaState own) {
    Map<String, ReplicaState> states = new TreeMap<>();
    reports.values().stream()
        .filter(Controllers.Report::isCurrent)
        .forEach(report -> states.put(report.state().self().host(), report.state()));
    states.put(context.host, own);
    return states;
  }

  private void erase() throws IOException {
    close(new Off());
    ports.erase();
  }

  private void close(State next) {
    generation++;
    ports.close();
    state = next;
  }

  /** Runs a step, and then publishes what has come of it. */
  private void step(Step step) {
    try {
      step.run();
      if (state instanceof Joined joined) {
        joined.member.failure().ifPresent(this::fail);
      }
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
    Optional<ReplicaState> now = describe();
    if (!now.equals(published)) {
      published = now;
      ports.publish(now);
    }
  }

  private void fail(Throwable failure) {
    close(new Failed(Text.shorten(ports.explain(failure), 400), context.clock.millis()));
  }

  private Optional<ReplicaState> describe() {
    if (state instanceof Joined joined) {
      RaftMember member = joined.member;
      return Optional.of(
          new ReplicaState(
              joined.self,
              listed,
              Optional.of(member.group()),
              member.role(),
              member.term(),
              member.lags(),
              Optional.empty()));
    } else if (state instanceof Unjoined unjoined) {
      return Optional.of(
          new ReplicaState(
              unjoined.self,
              listed,
              Optional.empty(),
              ReplicaState.Role.JOINING,
              0,
              Map.of(),
              Optional.empty()));
    } else if (state instanceof Failed failed) {
      return Optional.of(
          new ReplicaState(
              published.map(ReplicaState::self).orElse(new ReplicaState.Member(context.host, 0)),
              listed,
              published.flatMap(ReplicaState::group),
              ReplicaState.Role.JOINING,
              0,
              Map.of(),
              Optional.of(failed.error)));
    }
    return Optional.empty();
  }
}
