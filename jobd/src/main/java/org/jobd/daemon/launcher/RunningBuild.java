package org.jobd.daemon.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.report.BuildReport;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/** One run of make as a launcher's child, with the trace and summary of the jobs that it starts. */
public final class RunningBuild implements Launcher.Activity {
  private static final int MOST_WARNINGS = 10;

  private final Launcher client;
  private final Build build;
  private final BuildReport report = new BuildReport();
  private final long startNanos = System.nanoTime();
  private final Runnable ended;
  private final boolean slotless;
  private final Set<Object> warnings = new HashSet<>();

  /** One attempt of a job, as a span in the build's trace. */
  public final class Run {
    private final String host;
    private final long askedMicros;
    private final long startMicros = micros(System.nanoTime());
    private final int row;

    private Run(String host, long askedNanos) {
      this.host = host;
      this.askedMicros = micros(askedNanos);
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
              startMicros - askedMicros,
              startMicros,
              micros(System.nanoTime()),
              outcome);
      report.add(span);
      trace(() -> report.traceEvent(span));
    }
  }

  RunningBuild(Launcher client, Build build, boolean slotless, Runnable ended) {
    this.client = client;
    this.build = build;
    this.slotless = slotless;
    this.ended = ended;
  }

  void spawn(Environment environment) {
    if (!build.traceFile().isEmpty()) {
      client.order(new ToLauncher.Open(build.traceFile()));
    }
    trace(() -> BuildReport.TRACE_START);
    client.order(new ToLauncher.Spawn(build.make().withEnvironment(environment)));
  }

  /**
   * Returns whether the build's recipes run without slots. A build inside a nested job has no slot
   * to lend, so recipes that waited for one could deadlock.
   */
  public boolean slotless() {
    return slotless;
  }

  public Run granted(String host, long askedNanos) {
    return new Run(host, askedNanos);
  }

  public void ranInPlace() {
    report.addInPlace();
  }

  /** Returns true once for each subject, for at most {@link #MAX_WARNINGS} subjects. */
  boolean isFirst(Object subject) {
    return warnings.size() < MOST_WARNINGS && warnings.add(subject);
  }

  public boolean hasShipped() {
    return report.hasShipped();
  }

  public void shipped() {
    report.addShipped();
  }

  void stayed(String why) {
    report.addNotShipped(why);
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.ChildEnded) {
      trace(report::traceEnd);
      if (build.summarize()) {
        client.err(report.summary(micros(System.nanoTime())));
      }
      client.finish();
    }
  }

  @Override
  public void callerGone() {
    ended.run();
  }

  private void trace(Supplier<String> text) {
    if (!build.traceFile().isEmpty()) {
      client.write(ToLauncher.Write.FILE, UTF_8.encode(text.get()));
    }
  }

  private long micros(long nanos) {
    return (nanos - startNanos) / 1000;
  }
}
