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
 * Places tokens for a detached task, which has no launcher to do that. One order follows another.
 */
final class TokenWriter {
  /** Behind a file server that hangs, more would only pile up. */
  private static final int MOST_ORDERS = 3;

  private final Network network;
  private final String user;
  private final Consumer<Optional<String>> done;
  private final Queue<ToJob.Look> orders = new ArrayDeque<>();
  private Directory directory = new Directory(Bytes.EMPTY, Directory.Identity.NONE);
  private String token = "";

  /** The callback is told the error, if any, of the latest order. */
  TokenWriter(Network network, String user, Consumer<Optional<String>> done) {
    this.network = network;
    this.user = user;
    this.done = done;
  }

  void place(Directory where, String name) {
    if (orders.size() < MOST_ORDERS) {
      directory = where;
      token = name;
      order(ToJob.Look.Errand.PLACE);
    }
  }

  void remove() {
    if (!token.isEmpty()) {
      order(ToJob.Look.Errand.REMOVE);
    }
    token = "";
  }

  private void order(ToJob.Look.Errand errand) {
    orders.add(new ToJob.Look(user, directory.path(), token, errand));
    if (orders.size() == 1) {
      network.lookHere(orders.element(), this::answered);
    }
  }

  private void answered(FromJob answer) {
    boolean placing = orders.remove().errand() == ToJob.Look.Errand.PLACE;
    if (!orders.isEmpty()) {
      network.lookHere(orders.element(), this::answered);
    } else if (!(answer instanceof FromJob.Sight sight)) {
      done.accept(Optional.of("no process could be started for it"));
    } else if (placing
        && sight.error().isEmpty()
        && sight.identity().inode() != directory.identity().inode()) {
      remove();
    } else {
      done.accept(
          placing ? sight.error() : Optional.of("it is no longer the directory of submission"));
    }
  }
}
