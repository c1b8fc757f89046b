package org.jobd.daemon.io;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A thread that does work which may block, in the order given. A disk that stalls it holds up no
 * other thread.
 */
public final class Worker {
  private static final long IDLE_SECONDS = 5;

  private final ThreadPoolExecutor thread;

  public Worker(String name, int mostWaiting) {
    thread =
        new ThreadPoolExecutor(
            1,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(mostWaiting),
            work -> EventLoop.daemonThread(name, work));
    thread.allowCoreThreadTimeOut(true);
  }

  /**
   * Never waits. Returns false, and drops the work, if too much is waiting or it has been closed.
   */
  public boolean offer(Runnable work) {
    try {
      thread.execute(() -> EventLoop.guarded(work));
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  /** Waits for the work that it has taken, but not past a time by {@link EventLoop#millis}. */
  public void close(long deadlineMillis) {
    thread.shutdown();
    try {
      var unused =
          thread.awaitTermination(deadlineMillis - EventLoop.millis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
