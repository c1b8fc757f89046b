package org.jobd.daemon.peer;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.wire.Message;

/** An ordered, authenticated stream of frames to one other daemon. */
public interface Wire {
  /** Is told what arrives, never from inside a method of the wire. */
  interface Listener {
    /** Throwing closes the wire. */
    void frame(byte[] content);

    /** The wire was congested, and no longer is. */
    void drained();

    /** Called once, whoever closed it. */
    void closed(String reason);
  }

  /** Must be called at once, in the turn that the wire was handed over in. */
  void listen(Listener listener);

  /** Takes one whole frame, in the pieces of {@link Message#toPieces}. */
  void send(List<ByteBuffer> frame);

  /** Returns whether so much is waiting to be sent that bulk data should hold back. */
  boolean congested();

  void close(String reason);
}
