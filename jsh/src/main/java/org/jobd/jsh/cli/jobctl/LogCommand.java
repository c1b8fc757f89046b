package org.jobd.jsh.cli.jobctl;

import java.util.List;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.usage.Parsers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jobctl log}: prints a detached job's output. */
@Command(
    name = "log",
    mixinStandardHelpOptions = true,
    description = "Print what a detached job or one task has written, file after file.")
final class LogCommand implements Jobctl.Subcommand {
  @Parameters(paramLabel = "ID")
  private String id = "";

  @Option(names = "-f", description = "Go on printing until the job has ended.")
  private boolean follow;

  @Option(names = ResumePoint.OPTION, hidden = true)
  private String state = "";

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    JobId job = Parsers.jobId(id, cluster.hostNames());
    if (!state.isEmpty()
        && !caller.reserveMemory((long) LogProgress.MEMORY_PER_STATE_BYTE * state.length())) {
      Jobctl.fail(caller, "jobd has no memory left to follow so many files; follow fewer at once");
      return;
    }
    LogProgress progress = new LogProgress(caller, state);
    if (follow) {
      progress.makeResumable(List.of("log", "-f", id));
    }
    new LogReader(cluster, caller, job, follow, progress).printTasksFrom(progress.firstTask());
  }
}
