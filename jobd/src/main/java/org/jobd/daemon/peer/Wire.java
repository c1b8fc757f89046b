package org.jobd.daemon.peer;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.wire.Message;

/** An ordered, authenticated stream of frames to one other daemon. */
public interface Wire {
  /** Receives a wire's frames and events. It is never called from inside a method of the wire. */
  interface FrameListener {
    /** Called for each frame received. Throwing closes the wire. */
    void frame(byte[] content);

    /** Called when the wire stops being congested. */
    void drained();

    /** Called once, whichever end closed the wire. */
    void closed(String reason);
  }

  /** Must be called in the same turn of the event loop in which the wire was handed over. */
  void listen(FrameListener listener);

  /** Sends one whole frame, given as the pieces from {@link Message#toBuffers}. */
  void send(List<ByteBuffer> frame);

  /** Returns whether so much is waiting to be sent that bulk data should hold back. */
  boolean isCongested();

  void close(String reason);
}
