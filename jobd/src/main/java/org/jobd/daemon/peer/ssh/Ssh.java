package org.jobd.daemon.peer.ssh;

import java.io.IOException;
import java.security.KeyPair;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jobd.daemon.core.HostKey;
import org.jobd.daemon.io.EventLoop;

/** This host's key and MINA's one timer thread, for both ends of a link. */
public final class Ssh {
  final EventLoop loop;
  final KeyPair keys;
  final ScheduledExecutorService timers = newTimers();

  static ScheduledExecutorService newTimers() {
    return Executors.newSingleThreadScheduledExecutor(
        work -> {
          Thread thread = new Thread(work, "ssh-timer");
          thread.setDaemon(true);
          return thread;
        });
  }

  public Ssh(EventLoop loop, byte[] seed, HostKey key) throws IOException {
    this.loop = loop;
    this.keys = SshSettings.keyPair(seed, key);
  }
}
