package org.jobd.daemon.peer;

import java.util.function.Consumer;
import org.jobd.daemon.model.KnownHost;

/** Opens wires to other daemons. */
public interface Transport {
  /**
   * Starts to connect, and returns an action that cancels the attempt. Unless the attempt is
   * cancelled, exactly one callback is called, on a later turn of the event loop.
   */
  Runnable dial(KnownHost host, Consumer<Wire> opened, Consumer<String> failed);
}
