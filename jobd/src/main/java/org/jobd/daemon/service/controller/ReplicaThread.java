package org.jobd.daemon.service.controller;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jobd.daemon.core.cluster.Controllers;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.core.replica.Replica;
import org.jobd.daemon.core.replica.ReplicaPorts;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.FileTrees;
import org.jobd.daemon.io.SystemClock;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.store.LogFile;
import org.jobd.daemon.store.QueueFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this host's {@link Replica} on a thread of its own, with its files in one folder. */
final class ReplicaThread implements ReplicaPorts {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** While the disk stalls, further messages are dropped. Raft sends again what matters. */
  private static final int MAX_WAITING_BYTES = 8 << 20;

  private static final int MESSAGE_OVERHEAD_BYTES = 200;

  private final EventLoop loop;
  private final Links links;
  private final Path folder;
  private final Consumer<Optional<ReplicaState>> listener;
  private final ScheduledExecutorService thread =
      new ScheduledThreadPoolExecutor(
          1,
          work -> EventLoop.daemonThread("replica", work),
          new ThreadPoolExecutor.DiscardPolicy());
  private final Replica replica;
  private final Semaphore waitingBytes = new Semaphore(MAX_WAITING_BYTES);
  private final AtomicReference<@Nullable Runnable> latestObservation = new AtomicReference<>();

  /** Only the replica's thread touches these. */
  private final List<Closeable> openFiles = new ArrayList<>();

  /** The listener is called on the event loop. */
  ReplicaThread(
      EventLoop loop,
      Links links,
      Path folder,
      Set<String> listed,
      Consumer<Optional<ReplicaState>> listener) {
    this.loop = loop;
    this.links = links;
    this.folder = folder;
    this.listener = listener;
    this.replica =
        new Replica(
            new Replica.Context(
                links.trust().self(),
                new SystemClock(),
                new SecureRandom(),
                this,
                Replica.SNAPSHOT_ENTRIES),
            listed);
  }

  /** The future is complete once the first state has been handed to the event loop. */
  CompletableFuture<Void> start() {
    return CompletableFuture.runAsync(replica::start, thread);
  }

  void stepAside(String reason) {
    schedule(0, () -> replica.stepAside(reason));
  }

  /** Leaves the files as a crash would. */
  void stop() {
    thread.shutdownNow();
  }

  Path queueFile() {
    return folder.resolve("queue.db");
  }

  void observe(Set<String> listed, Map<String, Controllers.Report> reports) {
    if (latestObservation.getAndSet(() -> replica.observe(listed, reports)) == null) {
      schedule(0, () -> requireNonNull(latestObservation.getAndSet(null)).run());
    }
  }

  void receive(String host, ByteBuffer message) {
    int bytes = message.remaining() + MESSAGE_OVERHEAD_BYTES;
    if (waitingBytes.tryAcquire(bytes)) {
      byte[] content = new byte[message.remaining()];
      message.get(content);
      schedule(
          0,
          () -> {
            waitingBytes.release(bytes);
            replica.receive(host, content);
          });
    }
  }

  /** Any thread may call this. The action runs on the replica's thread. */
  void commit(QueueTerm term, byte[] change, Runnable done) {
    schedule(0, () -> replica.commit(term, change, done));
  }

  @Override
  public Storage open() throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectory(folder);
    }
    LogFile log = LogFile.open(folder.resolve("log.db"));
    openFiles.add(log);
    QueueFile queue = QueueFile.open(queueFile(), task -> schedule(0, task));
    openFiles.add(queue);
    return new Storage(log, queue);
  }

  @Override
  public void close() {
    for (Closeable file : openFiles) {
      try {
        file.close();
      } catch (IOException e) {
        LOG.debug("cannot close a file in {}", folder, e);
      }
    }
    openFiles.clear();
  }

  /** The folder is renamed first, so that a crash cannot leave one file without the other. */
  @Override
  public void erase() throws IOException {
    Path old = Path.of(folder + ".old");
    FileTrees.remove(old);
    Files.move(folder, old);
    FileTrees.remove(old);
  }

  @Override
  public String explain(Throwable failure) {
    LOG.debug("the replica has failed", failure);
    return QueueFile.explain(folder, failure);
  }

  @Override
  public void schedule(long delayMillis, Runnable task) {
    var unused = thread.schedule(() -> runOrEndDaemon(task), delayMillis, TimeUnit.MILLISECONDS);
  }

  /** A replica handles its own failures. What escapes it is a bug, as in the rest of the core. */
  private void runOrEndDaemon(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error bug) {
      loop.soon(() -> loop.reportBug(bug));
    }
  }

  @Override
  public void send(String host, byte[] message) {
    loop.soon(() -> links.sendToReplica(host, message));
  }

  @Override
  public void publish(Optional<ReplicaState> state) {
    loop.soon(() -> listener.accept(state));
  }
}
