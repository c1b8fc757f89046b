package org.jobd.daemon.peer;

import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.jsh.wire.Message;

/** What the core's messages come to on a real network, for simulations. */
public final class WireSize {
  /** SSH's packet and GCM's tag, the headers of TCP, IP and Ethernet, and an acknowledgement. */
  private static final int OVERHEAD_BYTES = 40 + 66 + 66;

  private WireSize() {}

  public static int of(Object message) {
    Message frame =
        message instanceof ToExecutor up
            ? new SubmitterFrame.ForExecutorCore(up)
            : new ExecutorFrame.ForSubmitterCore((ToSubmitter) message);
    int bytes = frame.toFrame().remaining();
    return bytes + OVERHEAD_BYTES + 66 * (bytes / 1448);
  }
}
