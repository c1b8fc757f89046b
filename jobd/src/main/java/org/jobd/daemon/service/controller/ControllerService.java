package org.jobd.daemon.service.controller;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.QueueAnswer;
import org.jobd.daemon.peer.QueueCall;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.caller.Cluster;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes this host a controller while jobd.conf lists it or it is still a member, and the keeper of
 * the queue while it leads. On any other host it loads nothing and starts no thread.
 */
public final class ControllerService {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** A controller that falls silent is no event, so the replica is also told at this interval. */
  private static final long OBSERVE_MILLIS = 1000;

  private static final long START_MILLIS = 5000;

  private final EventLoop loop;
  private final Node node;
  private final Links links;
  private final Cluster cluster;
  private final SqliteJobStore ownStore;
  private final Path folder;
  private final boolean wasController;
  private @Nullable ReplicaThread replica;
  private CompletableFuture<Void> started = CompletableFuture.completedFuture(null);
  private Optional<ReplicaState> state = Optional.empty();
  private @Nullable Leadership leadership;
  private Optional<QueueTerm> lastLed = Optional.empty();
  private boolean isStopped;

  public ControllerService(
      EventLoop loop,
      Node node,
      Links links,
      Cluster cluster,
      SqliteJobStore ownStore,
      Path stateFolder) {
    this.loop = loop;
    this.node = node;
    this.links = links;
    this.cluster = cluster;
    this.ownStore = ownStore;
    this.folder = stateFolder.resolve("controller");
    this.wasController = Files.exists(folder);
  }

  /** Call this whenever the core has been configured. */
  public void configure() {
    Set<String> listed = node.controllers().listed();
    if (replica == null && !isStopped && (wasController || listed.contains(node.name()))) {
      replica = new ReplicaThread(loop, links, folder, listed, this::published);
      started = replica.start();
      node.controllers().setListener(() -> loop.soon(this::observe));
      loop.every(OBSERVE_MILLIS, this::observe);
    }
    observe();
  }

  /**
   * Waits for the replica's files, so that no host sees this one up and takes it for no controller.
   */
  public void awaitStart() {
    started.copy().completeOnTimeout(null, START_MILLIS, TimeUnit.MILLISECONDS).join();
  }

  private void observe() {
    if (replica != null) {
      replica.observe(node.controllers().listed(), node.controllers().reports());
    }
    Optional<String> error = leadership == null ? Optional.empty() : leadership.error();
    if (error.isPresent()) {
      resign();
      requireNonNull(replica).stepAside(error.get());
    }
    // A replica whose disk has stalled cannot say that it has been replaced.
    if (leadership != null
        && node.controllers().leaderOf(leadership.term.queue()).map(ReplicaState::term).orElse(0)
            > leadership.term.term()) {
      resign();
    }
  }

  /** Ceases to be a controller, because the files may now be another daemon's. */
  public void stop() {
    isStopped = true;
    if (replica != null) {
      resign();
      replica.stop();
      node.publish(Optional.empty());
    }
  }

  private void published(Optional<ReplicaState> now) {
    if (isStopped) {
      return;
    }
    logChange(state, now);
    state = now;
    Optional<QueueTerm> leads =
        now.filter(own -> own.role() == ReplicaState.Role.LEADER)
            .map(own -> new QueueTerm(own.group().orElseThrow().queue(), own.term()));
    if (leads.isEmpty() || !leads.equals(lastLed)) {
      resign();
    }
    if (leads.isPresent() && !leads.equals(lastLed)) {
      LOG.info("leads the controllers, in term {}", leads.get().term());
      lastLed = leads;
      leadership =
          new Leadership(leads.get(), loop, node, cluster, requireNonNull(replica), ownStore);
    }
    node.publish(now);
  }

  private void resign() {
    if (leadership != null) {
      LOG.info("no longer leads the controllers");
      leadership.end();
      leadership = null;
    }
  }

  private static void logChange(Optional<ReplicaState> before, Optional<ReplicaState> now) {
    Optional<String> error = now.flatMap(ReplicaState::error);
    if (error.isPresent() && !error.equals(before.flatMap(ReplicaState::error))) {
      LOG.warn("cannot be a controller: {}", error.get());
    } else if (now.isEmpty()) {
      LOG.info("is no longer a controller, and has removed its copy of the queue");
    } else if (!voters(now).equals(voters(before)) && !voters(now).isEmpty()) {
      LOG.info("the controllers with a vote are {}", String.join(", ", voters(now)));
    }
  }

  private static List<String> voters(Optional<ReplicaState> state) {
    return state.flatMap(ReplicaState::group).stream()
        .flatMap(group -> group.voters().stream())
        .map(ReplicaState.Member::host)
        .toList();
  }

  public void answer(String host, QueueCall call, Consumer<QueueAnswer> answer) {
    if (leadership != null) {
      leadership.answer(host, call, answer);
    } else {
      answer.accept(
          new QueueAnswer.TryAgain(
              node.name() + " does not lead the controllers; see `jobctl hosts`", false));
    }
  }

  public void toReplica(String host, ByteBuffer message) {
    if (replica != null) {
      replica.receive(host, message);
    }
  }
}
