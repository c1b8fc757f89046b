package org.jobd.daemon.peer;

import java.util.function.Consumer;
import org.jobd.daemon.model.KnownHost;

/** Makes wires to other daemons. */
public interface Transport {
  /**
   * Starts to connect. Exactly one of the callbacks is called, on a later turn, unless the returned
   * action is run first to give up.
   */
  Runnable dial(KnownHost host, Consumer<Wire> opened, Consumer<String> failed);
}
