package org.jobd.jsh.cli.jobctl;

import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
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

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    new LogReader(cluster, caller, Parsers.jobId(id, cluster.hostNames()), follow)
        .printTasksFrom(0);
  }
}
