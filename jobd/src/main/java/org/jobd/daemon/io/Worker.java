package org.jobd.daemon.io;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A thread that runs blocking work in order. If a disk stalls this thread, no other thread is held
 * up.
 */
public final class Worker {
  private static final long IDLE_SECONDS = 5;

  private final ThreadPoolExecutor thread;

  public Worker(String name, int maxQueued) {
    thread =
        new ThreadPoolExecutor(
            1,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(maxQueued),
            work -> EventLoop.daemonThread(name, work));
    thread.allowCoreThreadTimeOut(true);
  }

  /**
   * Never blocks. Returns false, and drops the work, if the queue is full or the worker has been
   * closed.
   */
  public boolean offer(Runnable work) {
    try {
      thread.execute(() -> EventLoop.runLoggingBugs(work));
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  /** Waits until the accepted work is done, or until a deadline on {@link EventLoop#millis}. */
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
