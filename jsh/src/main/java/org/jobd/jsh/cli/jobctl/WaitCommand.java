package org.jobd.jsh.cli.jobctl;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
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
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code jobctl wait}: waits for jobs to end. */
@Command(
    name = "wait",
    mixinStandardHelpOptions = true,
    description = "Wait for jobs or tasks to end, and exit with the largest status.")
final class WaitCommand implements Jobctl.Subcommand {
  @Parameters(paramLabel = "ID", arity = "1..*")
  private List<String> ids = new ArrayList<>();

  @Override
  public void run(Cluster cluster, Caller caller) {
    new Waiter(
            cluster,
            caller,
            new ArrayDeque<>(
                ids.stream().map(id -> Parsers.jobId(id, cluster.hostNames())).toList()))
        .awaitNextJob();
  }

  private static final class Waiter {
    private static final int BAR_WIDTH = 24;

    private final JobWaiter waiter;
    private final Caller caller;
    private final Queue<JobId> jobs;

    private boolean barShown;
    private int worstStatus;

    Waiter(Cluster cluster, Caller caller, Queue<JobId> jobs) {
      this.waiter = new JobWaiter(cluster, caller, this::drawProgressBar, this::printMessage);
      this.caller = caller;
      this.jobs = jobs;
    }

    void awaitNextJob() {
      JobId job = jobs.poll();
      if (job == null) {
        caller.exit(worstStatus);
      } else {
        waiter.await(job, Query.NO_TASKS, this::ended);
      }
    }

    private void ended(Reply reply) {
      endBar();
      if (reply.failed()) {
        printMessage(reply.error().orElseThrow());
      } else if (!reply.selected().reason().isEmpty()) {
        printMessage(reply.selected().id() + ": " + reply.selected().reason());
      }
      worstStatus =
          ExitStatus.worst(
              worstStatus, reply.failed() ? Caller.FAILURE : reply.selected().status());
      awaitNextJob();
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
