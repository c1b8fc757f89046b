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
    new Vigil(cluster, caller, new ArrayDeque<>(ids.stream().map(Parsers::jobId).toList())).ask();
  }

  private static final class Vigil {
    private static final int BAR_WIDTH = 24;

    private final Cluster cluster;
    private final Caller caller;
    private final Queue<JobId> jobs;
    private Optional<String> lastError = Optional.empty();
    private boolean barShown;
    private int status;

    Vigil(Cluster cluster, Caller caller, Queue<JobId> jobs) {
      this.cluster = cluster;
      this.caller = caller;
      this.jobs = jobs;
    }

    void ask() {
      JobId job = jobs.peek();
      if (job == null) {
        caller.exit(status);
      } else if (!caller.isGone()) {
        cluster.ask(
            job.host(),
            Query.forJob(Query.Verb.AWAIT, caller.requester(), job.number()),
            this::answered);
      }
    }

    private void answered(Reply reply) {
      if (!reply.failed()) {
        lastError = Optional.empty();
        draw(reply.job());
        if (reply.job().state().hasEnded()) {
          revalidateOutput(
              jobs.element(),
              () -> {
                ended(reply.job());
                ask();
              });
          return;
        }
      } else if (reply.failedPermanently()) {
        say(reply.error().orElseThrow());
        next(Caller.FAILURE);
      } else if (!reply.error().equals(lastError)) {
        lastError = reply.error();
        say(lastError.orElseThrow() + "; still waiting");
      }
      ask();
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

    private void ended(JobStatus job) {
      if (!job.reason().isEmpty()) {
        say(job.id() + ": " + job.reason());
      }
      next(job.status());
    }

    private void next(int jobStatus) {
      endBar();
      status = ExitStatus.worst(status, jobStatus);
      jobs.remove();
    }

    private void draw(JobStatus job) {
      Invocation.Stdio stdio = caller.invocation().stdio();
      JobStatus.TaskCounts taskCounts = job.taskCounts();
      if (stdio.stderr() == Invocation.FileKind.TERMINAL && taskCounts.tasks() > 1) {
        int full =
            (int)
                Math.min(
                    BAR_WIDTH,
                    (long) BAR_WIDTH
                        * (taskCounts.finished() + taskCounts.failed())
                        / taskCounts.tasks());
        String line =
            Text.printable(job.id())
                + " ["
                + "#".repeat(full)
                + ".".repeat(BAR_WIDTH - full)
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

    private void say(String message) {
      endBar();
      caller.printError("jobctl", message);
    }
  }
}
