package org.jobd.daemon.warmup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Timing;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the made-up jobs in short rounds, on a thread and an event loop of their own, and only while
 * the machine has nothing else to do. A new JVM would otherwise spend five times the usual CPU on
 * each of its first few thousand jobs.
 */
public final class WarmUp {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** The optimizing compiler takes a method after some 5,000 calls. */
  private static final int JOBS = Integer.getInteger("jobd.warmUpJobs", 6000);

  private static final int JOBS_IN_A_ROUND = 200;
  private static final long FIRST_ROUND_MILLIS = 2000;
  private static final long BUSY_PAUSE_MILLIS = 500;

  /** A daemon that has been busy for so long has been warmed up by its own jobs. */
  private static final long GIVE_UP_MILLIS = 120_000;

  private static final Path LOAD = Path.of("/proc/loadavg");

  private final Path state;
  private final long deadlineMillis = EventLoop.millis() + GIVE_UP_MILLIS;
  private volatile boolean daemonIsIdle;
  private volatile boolean ended;

  private WarmUp(Path state) {
    this.state = state;
  }

  /** Makes two sockets in the state folder. The node is the daemon's own. */
  public static void schedule(EventLoop daemonLoop, Path state, Node node) {
    if (JOBS > 0) {
      WarmUp warmUp = new WarmUp(state);
      warmUp.watch(daemonLoop, node, 0);
      daemonLoop.after(FIRST_ROUND_MILLIS, EventLoop.daemonThread("warm-up", warmUp::run)::start);
    }
  }

  /**
   * A detached job that only runs on leaves the daemon idle, but a stream of short tasks does not.
   */
  private void watch(EventLoop daemonLoop, Node node, long earlierArrivals) {
    long arrivals = node.admission().arrivals();
    daemonIsIdle =
        arrivals == earlierArrivals && node.admission().isIdle() && node.placement().isIdle();
    if (!ended) {
      daemonLoop.after(Timing.TICK_MILLIS, () -> watch(daemonLoop, node, arrivals));
    }
  }

  private void run() {
    try {
      while (!isQuiet() && EventLoop.millis() < deadlineMillis) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(BUSY_PAUSE_MILLIS));
      }
      EventLoop loop = new EventLoop();
      try (MadeUpCluster cluster = new MadeUpCluster(loop, state)) {
        loop.after(deadlineMillis - EventLoop.millis(), loop::stop);
        nextRound(loop, cluster, JOBS);
        loop.run();
        LOG.debug("warmed up with {} jobs", cluster.succeededJobs());
      } finally {
        loop.close();
      }
    } catch (IOException e) {
      LOG.debug("cannot warm up", e);
    } finally {
      ended = true;
    }
  }

  private void nextRound(EventLoop loop, MadeUpCluster cluster, int jobsLeft) {
    if (jobsLeft <= 0) {
      loop.stop();
    } else if (isQuiet() && cluster.isUp()) {
      cluster.runJobs(JOBS_IN_A_ROUND, () -> nextRound(loop, cluster, jobsLeft - JOBS_IN_A_ROUND));
    } else {
      loop.after(BUSY_PAUSE_MILLIS / 10, () -> nextRound(loop, cluster, jobsLeft));
    }
  }

  /** The kernel's count of runnable threads includes this one, and often a compiler's. */
  private boolean isQuiet() {
    try {
      String running = Files.readString(LOAD, US_ASCII).split("[ /]", -1)[3];
      return daemonIsIdle
          && Integer.parseInt(running) <= Runtime.getRuntime().availableProcessors();
    } catch (IOException hidden) {
      return daemonIsIdle;
    }
  }
}
