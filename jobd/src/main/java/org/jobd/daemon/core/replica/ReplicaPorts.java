package org.jobd.daemon.core.replica;

import java.io.IOException;
import java.util.Optional;
import org.jobd.daemon.core.protocol.ReplicaState;

/** The interfaces through which a {@link Replica} acts. All calls, both ways, are on one thread. */
public interface ReplicaPorts {
  /** A controller's open files. */
  record Storage(LogStorage log, QueueStorage queue) {}

  /** Opens the files, or makes them. */
  Storage open() throws IOException;

  /** Closes the files if they are open, and drops what has not been synced. */
  void close();

  /** Removes the closed files. */
  void erase() throws IOException;

  /** Returns the cause and remedy of a failure of the files, or of a bug. */
  String explain(Throwable failure);

  void schedule(long delayMillis, Runnable task);

  /** Sends a message to another host's replica. It may be lost. */
  void send(String host, byte[] message);

  /**
   * Is told each new state, and no state once the host has ceased to be a controller. In the role
   * of leader, the queue's storage holds all that any earlier leader has committed.
   */
  void publish(Optional<ReplicaState> state);
}
