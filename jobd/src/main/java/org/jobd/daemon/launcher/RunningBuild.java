package org.jobd.daemon.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.attached.JobEnding;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.report.BuildReport;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * One run of make or Ninja as a launcher's child, with the trace and summary of the jobs that it
 * starts.
 */
public final class RunningBuild implements Launcher.Activity {
  private static final int MAX_WARNINGS = 10;

  /** How stale the progress in history may be. */
  private static final long STORE_MILLIS = 500;

  private final Launcher launcher;
  private final BuildRecord record;
  private final Build build;
  private final BuildReport report = new BuildReport();
  private final long startNanos = System.nanoTime();
  private final Runnable onEnd;
  private final boolean isSlotless;
  private final BuildQueue queue;
  private final Optional<Throttle> inPlaceTurns;
  private final Set<Object> warnedSubjects = new HashSet<>();

  /** One attempt of a job, as a span in the build's trace. */
  public final class TracedAttempt {
    private final String host;
    private final long submittedMicros;
    private final long startMicros = microsSinceStart(System.nanoTime());
    private final int row;

    private TracedAttempt(String host, long submittedNanos) {
      this.host = host;
      this.submittedMicros = microsSinceStart(submittedNanos);
      this.row = report.takeRow(host);
    }

    public void discard() {
      report.freeRow(host, row);
    }

    public void ended(String jobId, Request request, String outcome) {
      report.freeRow(host, row);
      BuildReport.Span span =
          new BuildReport.Span(
              jobId,
              Text.shorten(request.target().toString(), 200),
              request.name(),
              request.constraints().type(),
              host,
              row,
              startMicros - submittedMicros,
              startMicros,
              microsSinceStart(System.nanoTime()),
              outcome);
      report.add(span);
      writeTrace(() -> report.traceEvent(span));
    }
  }

  RunningBuild(
      AttachedJobs jobs,
      Launcher launcher,
      Build build,
      BuildQueue queue,
      boolean isSlotless,
      Runnable onEnd) {
    this.record = new BuildRecord(jobs.self(), jobs.history(), launcher, build, queue, report);
    this.queue = queue;
    this.inPlaceTurns =
        Build.inPlaceLimit(build.make().environment()).stream().mapToObj(Throttle::new).findFirst();
    this.launcher = launcher;
    this.build = build;
    this.isSlotless = isSlotless;
    this.onEnd = onEnd;
  }

  void spawn(Environment environment) {
    if (!build.traceFile().isEmpty()) {
      launcher.order(new ToLauncher.Open(build.traceFile()));
    }
    writeTrace(() -> BuildReport.TRACE_START);
    launcher.order(new ToLauncher.Spawn(build.make().withEnvironment(environment)));
    storeProgress();
  }

  private void storeProgress() {
    record.store();
    launcher.after(STORE_MILLIS, this::storeProgress);
  }

  /** Makes a new job part of the build. {@link #jobEnded} must follow. */
  public void add(AttachedJob job) {
    job.setBuild(record.id.number());
    record.jobArrived();
  }

  public void jobEnded(JobEnding ending) {
    record.jobEnded(
        Optional.of(ending.state())
            .filter(state -> !(ending.lastOrder() instanceof ToLauncher.Exec)));
  }

  /**
   * Returns whether the build's recipes run without slots. A build inside a nested job has no slot
   * to lend, so recipes that waited for one could deadlock.
   */
  public boolean isSlotless() {
    return isSlotless;
  }

  /** Returns the queue that orders the build's jobs, unless they take no slots. */
  public Optional<BuildQueue> queue() {
    return isSlotless ? Optional.empty() : Optional.of(queue);
  }

  /** Has a line's launcher run a program in its turn. Returns nothing if the line need not wait. */
  public Optional<Launcher.Activity> runInTurn(Launcher line, Program program) {
    return inPlaceTurns
        .filter(turns -> line.invocation().environment().has(Build.IN_PLACE_VARIABLE))
        .map(turns -> new InPlaceLine(line, program, turns));
  }

  public TracedAttempt traceAttempt(String host, long submittedNanos) {
    return new TracedAttempt(host, submittedNanos);
  }

  public void recordInPlace(String why) {
    report.addInPlace(why);
  }

  /** Returns true once for each subject, for at most {@link #MAX_WARNINGS} subjects. */
  boolean isFirstWarning(Object subject) {
    return warnedSubjects.size() < MAX_WARNINGS && warnedSubjects.add(subject);
  }

  public boolean hasShipped() {
    return report.hasShipped();
  }

  public void recordShipped() {
    report.addShipped();
  }

  public void recordNotShipped(String why) {
    report.addNotShipped(why);
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.ChildEnded make) {
      record.makeEnded(make.result());
      writeTrace(report::traceEnd);
      if (build.summarize()) {
        launcher.err(report.summary(microsSinceStart(System.nanoTime())));
      }
      launcher.hangUpWhenSent();
    }
  }

  @Override
  public void callerGone() {
    record.callerGone();
    onEnd.run();
  }

  private void writeTrace(Supplier<String> text) {
    if (!build.traceFile().isEmpty()) {
      launcher.write(ToLauncher.Write.FILE, UTF_8.encode(text.get()));
    }
  }

  private long microsSinceStart(long nanos) {
    return (nanos - startNanos) / 1000;
  }
}
