package org.jobd.daemon.io;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The single thread that runs everything that touches the daemon's state: sockets, SSH, commands
 * and the core.
 *
 * <p>With one thread, nothing needs a lock, and a job passes through a daemon without waking a
 * second thread, which would cost more than the work itself. Anything that might block goes to
 * {@link #offload}.
 */
public final class EventLoop {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int HELPER_THREADS = 8;
  private static final int MAX_OFFLOADED = 20_000;

  /** Handles the events of a registered channel. */
  interface Handler {
    void ready(SelectionKey key) throws IOException;

    void failed(Throwable cause);
  }

  /** A task that is scheduled to run later. */
  public static final class Timer {
    private final long dueMillis;
    private @Nullable Runnable task;

    private Timer(long dueMillis, Runnable task) {
      this.dueMillis = dueMillis;
      this.task = task;
    }

    public void cancel() {
      task = null;
    }
  }

  /** All sockets share these two buffers, so an idle connection holds none. */
  final ByteBuffer readBuffer = ByteBuffer.allocateDirect(256 << 10);

  final ByteBuffer writeBuffer = ByteBuffer.allocateDirect(256 << 10);

  private final Selector selector;
  private final Consumer<SelectionKey> dispatch = this::dispatch;
  private final Queue<Runnable> deferred = new ArrayDeque<>();
  private final Queue<Runnable> posted = new ConcurrentLinkedQueue<>();
  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(timer -> timer.dueMillis));
  private final ThreadPoolExecutor helpers =
      new ThreadPoolExecutor(
          HELPER_THREADS,
          HELPER_THREADS,
          5,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_OFFLOADED),
          work -> daemonThread("helper", work));
  private final Thread thread = Thread.currentThread();
  private boolean isStopped;
  private Predicate<Throwable> isFatal = bug -> false;
  private @Nullable Throwable fatalBug;

  /** The calling thread becomes the loop's thread. */
  public EventLoop() throws IOException {
    selector = Selector.open();
    helpers.allowCoreThreadTimeOut(true);
  }

  /** Returns a thread that does not keep the JVM alive. */
  public static Thread daemonThread(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Runs work periodically, for ever, on a new thread. The work may block. */
  public static void repeat(String name, long periodMillis, Runnable work) {
    daemonThread(
            name,
            () -> {
              while (true) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(periodMillis));
                runLoggingBugs(work);
              }
            })
        .start();
  }

  /** Returns the {@link BootClock}, which supervisors also use. Any thread may call this. */
  public static long millis() {
    return BootClock.millis();
  }

  /** Any thread may call this. */
  public boolean inLoop() {
    return Thread.currentThread() == thread;
  }

  /** Runs a task once the current event has been handled. Any thread may call this. */
  public void soon(Runnable task) {
    if (inLoop()) {
      deferred.add(task);
    } else {
      posted.add(task);
      selector.wakeup();
    }
  }

  public Timer after(long delayMillis, Runnable task) {
    Timer timer = new Timer(millis() + delayMillis, task);
    timers.add(timer);
    return timer;
  }

  /**
   * Runs a task at the next multiple of a period, so that periodic tasks share the loop's wake-ups.
   */
  public Timer atMultipleOf(long periodMillis, Runnable task) {
    return after(periodMillis - Math.floorMod(millis(), periodMillis), task);
  }

  public void every(long periodMillis, Runnable task) {
    atMultipleOf(
        periodMillis,
        () -> {
          every(periodMillis, task);
          task.run();
        });
  }

  /** Runs blocking work on a helper thread, and then one of the callbacks on the loop. */
  public <T> void offload(Callable<T> work, Consumer<T> done, Consumer<Exception> failed) {
    try {
      helpers.execute(
          () -> {
            try {
              T result = work.call();
              soon(() -> done.accept(result));
            } catch (Exception e) {
              soon(() -> failed.accept(e));
            }
          });
    } catch (RejectedExecutionException e) {
      soon(() -> failed.accept(e));
    }
  }

  /** Sets which exceptions end {@link #run}. Others are logged, and abort only their event. */
  public void setFatalBugs(Predicate<Throwable> fatalBugs) {
    isFatal = fatalBugs;
  }

  /** Reports an unexpected exception that a handler has caught. */
  public void reportBug(Throwable bug) {
    logBug(bug);
    if (fatalBug == null && isFatal.test(bug)) {
      fatalBug = bug;
    }
  }

  /**
   * Runs until {@link #stop}.
   *
   * @throws IllegalStateException after a fatal bug, without handling another event
   */
  public void run() throws IOException {
    while (true) {
      for (Runnable task; (task = posted.poll()) != null; ) {
        deferred.add(task);
      }
      runDeferred();
      long waitMillis = runTimers();
      if (fatalBug != null) {
        throw new IllegalStateException("jobd has stopped after an internal error", fatalBug);
      }
      if (isStopped) {
        return;
      }
      selector.select(dispatch, waitMillis);
    }
  }

  public void stop() {
    isStopped = true;
  }

  /** Closes every channel of a loop that has ended, in a JVM that goes on. */
  public void close() throws IOException {
    helpers.shutdown();
    try (selector) {
      for (SelectionKey key : selector.keys()) {
        key.channel().close();
      }
    }
  }

  public boolean isStopped() {
    return isStopped;
  }

  SelectionKey register(SelectableChannel channel, int interest, Handler handler)
      throws IOException {
    return channel.configureBlocking(false).register(selector, interest, handler);
  }

  private void dispatch(SelectionKey key) {
    Handler handler = (Handler) key.attachment();
    try {
      if (key.isValid() && fatalBug == null) {
        handler.ready(key);
      }
    } catch (IOException | RuntimeException | StackOverflowError e) {
      runTask(() -> handler.failed(e));
    }
  }

  private void runDeferred() {
    for (Runnable task; (task = deferred.poll()) != null; ) {
      runTask(task);
    }
  }

  /** Runs the due timers. Returns the milliseconds until the next, or 0 if there is none. */
  private long runTimers() {
    for (Timer next; (next = timers.peek()) != null; ) {
      Runnable task = next.task;
      long waitMillis = next.dueMillis - millis();
      if (task != null && waitMillis > 0) {
        return waitMillis;
      }
      timers.remove();
      if (task != null) {
        runTask(task);
        runDeferred();
      }
    }
    return 0;
  }

  private void runTask(Runnable task) {
    try {
      if (fatalBug == null) {
        task.run();
      }
    } catch (RuntimeException | StackOverflowError e) {
      reportBug(e);
    }
  }

  /** Runs work and logs any unchecked exception, so that a bug does not end a background thread. */
  static void runLoggingBugs(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      logBug(e);
    }
  }

  private static void logBug(Throwable bug) {
    LOG.error("internal error; please report it", bug);
  }
}
