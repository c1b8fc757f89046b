package org.jobd.daemon.view;

import java.io.IOException;
import java.util.UUID;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jobd.daemon.fuse.DescriptorSocket;
import org.jobd.daemon.io.EventLoop;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts the connections of jobd-view, and gives each a thread. */
final class WrapperListener {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int MAX_CONNECTIONS = 1024;
  private static final long IDLE_THREAD_SECONDS = 30;
  private static final long RETRY_NANOS = 100_000_000;

  final String address = "jobd-view-" + UUID.randomUUID();

  private final Function<String, @Nullable ViewJob> jobsByToken;
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          0,
          MAX_CONNECTIONS,
          IDLE_THREAD_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          work -> EventLoop.daemonThread("view-job", work));
  private boolean listening;

  WrapperListener(Function<String, @Nullable ViewJob> jobsByToken) {
    this.jobsByToken = jobsByToken;
  }

  /** Starts to listen, unless it does already. */
  synchronized void listen() throws IOException {
    if (!listening) {
      DescriptorSocket socket = DescriptorSocket.listen(address);
      EventLoop.daemonThread("view-accept", () -> accept(socket)).start();
      listening = true;
    }
  }

  private void accept(DescriptorSocket socket) {
    while (true) {
      try {
        serve(socket.accept());
      } catch (IOException e) {
        LOG.debug("cannot accept a view's connection: {}", e.getMessage());
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private void serve(DescriptorSocket accepted) {
    try {
      threads.execute(() -> new WrapperConnection(accepted).serve(jobsByToken));
    } catch (RejectedExecutionException full) {
      accepted.close();
    }
  }
}
