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

/** This host's key and MINA's one timer thread, for both ends of a link. */
public final class Ssh {
  final EventLoop loop;
  final KeyPair keys;
  final ScheduledExecutorService timers = newTimers();

  /** Large packets that have been sent. Streams use them again, to spare the collector. */
  final Queue<Buffer> sparePackets = new ArrayDeque<>();

  static ScheduledExecutorService newTimers() {
    return Executors.newSingleThreadScheduledExecutor(
        work -> EventLoop.daemonThread("ssh-timer", work));
  }

  /** Makes the cipher fast for the first job. It takes a moment, on any thread. */
  public static void warmUp() {
    CipherWarmer.run();
  }

  public Ssh(EventLoop loop, byte[] seed, HostKey key) throws IOException {
    this.loop = loop;
    this.keys = SshSettings.keyPair(seed, key);
  }
}
