package org.jobd.daemon;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Worker;
import org.jobd.daemon.store.DaemonLock;
import org.jobd.daemon.store.JobNumbers;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks periodically, on its own thread, whether the daemon's state files or socket have been
 * deleted. It recreates them if it can, and otherwise tells the event loop that the daemon must
 * stop.
 */
final class StateWatch {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long CHECK_MILLIS = 1500;

  /** Something that the daemon has lost and cannot recreate. */
  enum Loss {
    FOLDER,
    LOCK,
    SOCKET;

    String explain(DaemonPaths paths) {
      return switch (this) {
        case FOLDER ->
            "the state folder "
                + paths.state()
                + " was deleted or replaced, so this jobd stops; start it again";
        case LOCK ->
            "another jobd has taken the lock in "
                + paths.state()
                + ", so this one stops; use that one";
        case SOCKET ->
            "another jobd has taken " + paths.boundSocket() + ", so this one stops; use that one";
      };
    }
  }

  private final EventLoop loop;
  private final DaemonLock lock;
  private final BoundSocket socket;
  private final JobNumbers numbers;
  private final Consumer<Loss> onLoss;

  /** Its queue has room for one check and for the removal of the socket. */
  private final Worker worker = new Worker("state", 2);

  /** False during a check, and for good after a loss. */
  private volatile boolean mayCheck = true;

  /** Keeps a lasting error from filling the log. Only the worker thread uses this field. */
  private boolean failing;

  /** {@code onLoss} runs on the event loop, at most once. */
  StateWatch(
      EventLoop loop,
      DaemonLock lock,
      BoundSocket socket,
      JobNumbers numbers,
      Consumer<Loss> onLoss) {
    this.loop = loop;
    this.lock = lock;
    this.socket = socket;
    this.numbers = numbers;
    this.onLoss = onLoss;
    loop.every(CHECK_MILLIS, this::startCheck);
  }

  private void startCheck() {
    if (mayCheck) {
      mayCheck = false;
      worker.offer(
          () ->
              check()
                  .ifPresentOrElse(
                      loss -> loop.soon(() -> onLoss.accept(loss)), () -> mayCheck = true));
    }
  }

  /** An I/O error does not count as a loss, because a file server may recover. */
  private Optional<Loss> check() {
    try {
      if (!lock.isFolderInPlace()) {
        return Optional.of(Loss.FOLDER);
      }
      if (!lock.reacquireIfDeleted()) {
        return Optional.of(Loss.LOCK);
      }
      if (!socket.ensureBound()) {
        return Optional.of(Loss.SOCKET);
      }
      numbers.restoreFile();
      failing = false;
    } catch (IOException e) {
      if (!failing) {
        LOG.warn(
            "cannot check or remake its files: {}; check their disk and permissions",
            e.getMessage());
      }
      failing = true;
    }
    return Optional.empty();
  }

  /** Removes the socket. Call this after the event loop has ended. */
  void close(long deadlineMillis) {
    worker.offer(
        () -> {
          try {
            socket.remove();
          } catch (IOException e) {
            LOG.warn("cannot remove its socket: {}; the next jobd will replace it", e.getMessage());
          }
        });
    worker.close(deadlineMillis);
  }
}
