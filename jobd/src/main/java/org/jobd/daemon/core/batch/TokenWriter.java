package org.jobd.daemon.core.batch;

import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * Writes and removes a mount probe's tokens for a detached task, which has no launcher to do that.
 * Orders are carried out one at a time.
 */
final class TokenWriter {
  /** If a file server hangs, more orders would only pile up. */
  private static final int MAX_ORDERS = 3;

  private final Network network;
  private final String user;
  private final Consumer<Optional<String>> done;
  private final Queue<ToJob.ProbeDirectory> orders = new ArrayDeque<>();
  private Directory directory = new Directory(Bytes.EMPTY, Directory.Identity.NONE);
  private String token = "";

  /** The callback is told the error, if any, of the latest order. */
  TokenWriter(Network network, String user, Consumer<Optional<String>> done) {
    this.network = network;
    this.user = user;
    this.done = done;
  }

  void place(Directory where, String name) {
    if (orders.size() < MAX_ORDERS) {
      directory = where;
      token = name;
      order(ToJob.ProbeDirectory.Action.PLACE);
    }
  }

  void remove() {
    if (!token.isEmpty()) {
      order(ToJob.ProbeDirectory.Action.REMOVE);
    }
    token = "";
  }

  private void order(ToJob.ProbeDirectory.Action action) {
    orders.add(new ToJob.ProbeDirectory(user, directory.path(), token, action));
    if (orders.size() == 1) {
      network.probeHere(orders.element(), this::answered);
    }
  }

  private void answered(FromJob answer) {
    boolean placing = orders.remove().action() == ToJob.ProbeDirectory.Action.PLACE;
    if (!orders.isEmpty()) {
      network.probeHere(orders.element(), this::answered);
    } else if (!(answer instanceof FromJob.Probed result)) {
      done.accept(Optional.of("no process could be started for it"));
    } else if (placing
        && result.error().isEmpty()
        && result.identity().inode() != directory.identity().inode()) {
      remove();
    } else {
      done.accept(
          placing ? result.error() : Optional.of("it is no longer the directory of submission"));
    }
  }
}
