package org.jobd.jsh.cli.jobctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.wire.ToLauncher;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jobctl wait}: waits for jobs to end. */
@Command(
    name = "wait",
    mixinStandardHelpOptions = true,
    description = "Wait for jobs or tasks to end, and exit with the largest status.")
final class WaitCommand implements Jobctl.Subcommand {
  private static final Pattern STATE = Pattern.compile("([0-9]{1,9}):([0-9]{1,3})");

  @Parameters(paramLabel = "ID", arity = "1..*")
  private List<String> ids = new ArrayList<>();

  /** How many of the jobs have ended, and the largest status among those. */
  @Option(names = ResumePoint.OPTION, hidden = true)
  private String state = "0:0";

  @Override
  public void run(Cluster cluster, Caller caller) {
    List<JobId> jobs = ids.stream().map(id -> Parsers.jobId(id, cluster.hostNames())).toList();
    Matcher numbers = STATE.matcher(state);
    if (!numbers.matches()) {
      throw ResumePoint.badState();
    }
    int endedJobs = Integer.parseInt(numbers.group(1));
    int worstStatus = Integer.parseInt(numbers.group(2));
    if (endedJobs > jobs.size() || worstStatus > Caller.FAILURE) {
      throw ResumePoint.badState();
    }
    ResumePoint resumePoint =
        new ResumePoint(caller, Stream.concat(Stream.of("wait"), ids.stream()).toList(), state);
    new Waiter(cluster, caller, jobs, resumePoint, endedJobs, worstStatus).awaitNextJob();
  }

  private static final class Waiter {
    private static final int BAR_WIDTH = 24;

    private final JobWaiter waiter;
    private final Caller caller;
    private final List<JobId> jobs;
    private final ResumePoint resumePoint;

    private boolean barShown;
    private int endedJobs;
    private int worstStatus;

    Waiter(
        Cluster cluster,
        Caller caller,
        List<JobId> jobs,
        ResumePoint resumePoint,
        int endedJobs,
        int worstStatus) {
      this.waiter = new JobWaiter(cluster, caller, this::drawProgressBar, this::printMessage);
      this.caller = caller;
      this.jobs = jobs;
      this.resumePoint = resumePoint;
      this.endedJobs = endedJobs;
      this.worstStatus = worstStatus;
    }

    void awaitNextJob() {
      if (endedJobs == jobs.size()) {
        caller.exit(worstStatus);
      } else {
        waiter.await(jobs.get(endedJobs), Query.NO_TASKS, this::ended);
      }
    }

    private void ended(Reply reply) {
      endBar();
      String message = reply.error().orElseGet(() -> whyItEnded(reply.selected()));
      endedJobs++;
      worstStatus =
          ExitStatus.worst(
              worstStatus, reply.failed() ? Caller.FAILURE : reply.selected().status());
      resumePoint.replace(
          endedJobs + ":" + worstStatus,
          message.isEmpty()
              ? ResumePoint.noOutput()
              : new ToLauncher.Write(2, UTF_8.encode(Caller.errorLine("jobctl", message))));
      awaitNextJob();
    }

    private static String whyItEnded(JobStatus job) {
      return job.reason().isEmpty() ? "" : job.id() + ": " + job.reason();
    }

    private void drawProgressBar(JobStatus job) {
      Invocation.Stdio stdio = caller.invocation().stdio();
      JobStatus.TaskCounts taskCounts = job.taskCounts();
      if (stdio.stderr() == Invocation.FileKind.TERMINAL && taskCounts.tasks() > 1) {
        int filled =
            (int)
                Math.min(
                    BAR_WIDTH,
                    (long) BAR_WIDTH
                        * (taskCounts.finished() + taskCounts.failed())
                        / taskCounts.tasks());
        String line =
            Text.printable(job.id())
                + " ["
                + "#".repeat(filled)
                + ".".repeat(BAR_WIDTH - filled)
                + "] "
                + JobViews.progress(taskCounts);
        caller.err(
            "\r"
                + Text.shorten(
                    line, stdio.window().columns() > 10 ? stdio.window().columns() - 1 : 79)
                + "\033[K");
        barShown = true;
      }
    }

    private void endBar() {
      if (barShown) {
        caller.err("\n");
      }
      barShown = false;
    }

    private void printMessage(String message) {
      endBar();
      caller.printError("jobctl", message);
    }
  }
}
