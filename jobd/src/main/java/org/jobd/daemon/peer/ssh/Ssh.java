package org.jobd.daemon.peer.ssh;

import java.io.IOException;
import java.security.KeyPair;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.sshd.common.util.buffer.Buffer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.HostKey;

/**
 * The state that the SSH client and server share: this host's key pair, and MINA's timer thread.
 */
public final class Ssh {
  final EventLoop loop;
  final KeyPair keys;
  final ScheduledExecutorService timers = newTimers();

  /** Large packet buffers that have been sent. Wires reuse them, to reduce garbage collection. */
  final Queue<Buffer> sparePackets = new ArrayDeque<>();

  static ScheduledExecutorService newTimers() {
    return Executors.newSingleThreadScheduledExecutor(
        work -> EventLoop.daemonThread("ssh-timer", work));
  }

  /**
   * Warms up the cipher, so that it is fast for the first job. Blocks briefly; any thread may call
   * it.
   */
  public static void warmUp() {
    CipherWarmer.run();
  }

  public void close() {
    timers.shutdownNow();
  }

  public Ssh(EventLoop loop, byte[] seed, HostKey key) throws IOException {
    this.loop = loop;
    this.keys = SshSettings.keyPair(seed, key);
  }
}
