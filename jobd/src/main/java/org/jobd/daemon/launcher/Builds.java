package org.jobd.daemon.launcher;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jobd.daemon.core.admission.Admission;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.core.build.Keys;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.job.Request;

/** The builds that jmake is running on this host. Also limits each warning to once a build. */
public final class Builds {
  private static final int MAX_WARNING_SUBJECTS = 256;

  private record Key(String user, Object subject) {}

  private final Admission admission;
  private final AttachedJobs jobs;
  private final Path socket;
  private final Map<Key, RunningBuild> running = new HashMap<>();
  private final Map<Key, Long> nextWarningMillis = new HashMap<>();

  /** {@code socket} is the path at which recipes are to reach this daemon. */
  public Builds(Admission admission, AttachedJobs jobs, Path socket) {
    this.jobs = jobs;
    this.admission = admission;
    this.socket = socket;
  }

  /** Tells the launcher to run make as its child. */
  public Launcher.Activity start(Launcher launcher, Build build) {
    String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Key key = new Key(launcher.user(), id);
    Runnable takeSlotBack = admission.lend(build.enclosingJob(), launcher.user());
    BuildQueue queue =
        jobs.beginBuild(
            Keys.ofCommand(
                launcher.user(), launcher.invocation().directory().path(), build.arguments()));
    RunningBuild started =
        new RunningBuild(
            jobs,
            launcher,
            build,
            queue,
            admission.isNested(build.enclosingJob(), launcher.user()),
            () -> {
              running.remove(key);
              jobs.endBuild(queue);
              takeSlotBack.run();
            });
    running.put(key, started);
    // Recipes must find this daemon whatever the makefile does to their directory or their HOME.
    started.spawn(
        build
            .make()
            .environment()
            .with(Build.ID_VARIABLE, id)
            .with("JOBD_SOCKET", socket.toString()));
    return started;
  }

  /** Returns the build that the caller belongs to, if any. */
  public Optional<RunningBuild> of(Caller caller) {
    return running.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(
            running.get(
                new Key(
                    caller.user(),
                    caller.invocation().environment().get(Build.ID_VARIABLE).latin1())));
  }

  /** Records why a compile was not shipped to the hosts that do not see its directory. */
  public void recordNotShipped(Caller caller, Request request, String why) {
    if (request.verbose()) {
      caller.printError("jsh", "not shipped: " + why);
    }
    of(caller).ifPresent(build -> build.recordNotShipped(why));
  }

  /**
   * Returns true once for each subject in a build. Outside jmake, where one build cannot be told
   * from the next, returns true once in each period.
   */
  public boolean isWarningDue(Caller caller, Object subject, long periodMillis) {
    Optional<RunningBuild> build = of(caller);
    if (build.isPresent()) {
      return build.get().isFirstWarning(subject);
    }
    if (nextWarningMillis.size() >= MAX_WARNING_SUBJECTS) {
      nextWarningMillis.clear();
    }
    Key key = new Key(caller.user(), subject);
    boolean due = EventLoop.millis() >= nextWarningMillis.getOrDefault(key, Long.MIN_VALUE);
    if (due) {
      nextWarningMillis.put(key, EventLoop.millis() + periodMillis);
    }
    return due;
  }
}
