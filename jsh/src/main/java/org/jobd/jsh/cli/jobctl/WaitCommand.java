package org.jobd.jsh.cli.jobctl;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code jobctl wait}: waits for jobs to end. */
@Command(
    name = "wait",
    mixinStandardHelpOptions = true,
    description = "Wait for jobs to end, and exit with the largest status.")
final class WaitCommand implements Jobctl.Subcommand {
  @Parameters(paramLabel = "ID", arity = "1..*")
  private List<String> ids = new ArrayList<>();

  @Override
  public void run(Cluster cluster, Caller caller) {
    new Waiter(cluster, caller, new ArrayDeque<>(ids.stream().map(Parsers::jobId).toList()))
        .pollNextJob();
  }

  private static final class Waiter {
    private static final int BAR_WIDTH = 24;

    private final Cluster cluster;
    private final Caller caller;
    private final Queue<JobId> jobs;
    private Optional<String> lastError = Optional.empty();
    private boolean barShown;
    private int worstStatus;

    Waiter(Cluster cluster, Caller caller, Queue<JobId> jobs) {
      this.cluster = cluster;
      this.caller = caller;
      this.jobs = jobs;
    }

    void pollNextJob() {
      JobId job = jobs.peek();
      if (job == null) {
        caller.exit(worstStatus);
      } else if (!caller.isGone()) {
        cluster.ask(
            job.host(),
            Query.forJob(Query.Verb.AWAIT, caller.requester(), job.number()),
            this::handleReply);
      }
    }

    private void handleReply(Reply reply) {
      if (!reply.failed()) {
        lastError = Optional.empty();
        drawProgressBar(reply.job());
        if (reply.job().state().hasEnded()) {
          revalidateOutput(
              jobs.element(),
              () -> {
                reportEnd(reply.job());
                pollNextJob();
              });
          return;
        }
      } else if (reply.failedPermanently()) {
        printMessage(reply.error().orElseThrow());
        finishJob(Caller.FAILURE);
      } else if (!reply.error().equals(lastError)) {
        lastError = reply.error();
        printMessage(lastError.orElseThrow() + "; still waiting");
      }
      pollNextJob();
    }

    /**
     * Has a network file system refresh the job's output, which the user is likely to read next.
     */
    private void revalidateOutput(JobId job, Runnable next) {
      cluster.ask(
          job.host(),
          new Query(Query.Verb.SHOW, caller.requester(), job.number(), "", Integer.MAX_VALUE),
          reply -> {
            OutputFiles files = reply.outputs();
            caller.revalidate(
                List.of(
                    Paths.resolve(files.directory(), files.stdout()),
                    Paths.resolve(files.directory(), files.stderr())));
            next.run();
          });
    }

    private void reportEnd(JobStatus job) {
      if (!job.reason().isEmpty()) {
        printMessage(job.id() + ": " + job.reason());
      }
      finishJob(job.status());
    }

    private void finishJob(int jobStatus) {
      endBar();
      worstStatus = ExitStatus.worst(worstStatus, jobStatus);
      jobs.remove();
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
