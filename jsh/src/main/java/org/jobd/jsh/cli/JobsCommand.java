package org.jobd.jsh.cli;

import java.util.List;
import java.util.Locale;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "jobs",
    mixinStandardHelpOptions = true,
    description = "List the jobs that run or wait, wherever they were submitted.")
final class JobsCommand implements Jobctl.Subcommand {
  @Option(names = "-u", paramLabel = "USER", description = "Only this user's.")
  private String user = "";

  @Option(names = "--json", description = Json.OPTION)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    String wanted = user;
    boolean asJson = json;
    cluster.jobs(
        answer -> {
          List<JobStatus> jobs =
              answer.jobs().stream()
                  .filter(job -> wanted.isEmpty() || job.user().equals(wanted))
                  .toList();
          caller.out(asJson ? Json.array(jobs, JobsCommand::fields) : table(jobs));
          if (!answer.silent().isEmpty()) {
            caller.complain(
                "jobctl",
                "no answer from "
                    + Text.some(answer.silent())
                    + "; jobs submitted there are not listed");
          }
          caller.exit(0);
        });
  }

  private static Json fields(JobStatus job) {
    return new Json()
        .put("id", job.id())
        .put("name", job.name())
        .put("user", job.user())
        .put("type", job.type())
        .put("state", Table.word(job.state()))
        .putOrNull("reason", job.reason())
        .putOrNull("host", job.host())
        .putOrNull("status", "")
        .put("attempts", job.state() == JobStatus.State.RUNNING ? 1 : 0)
        .put("elapsed_seconds", job.elapsedMillis() / 1000.0);
  }

  private static String table(List<JobStatus> jobs) {
    Table table = new Table("ID", "USER", "TYPE", "STATE", "HOST", ">TIME", "COMMAND");
    for (JobStatus job : jobs) {
      long seconds = job.elapsedMillis() / 1000;
      table.cells(job.id(), job.user(), job.type(), Table.word(job.state()));
      table.cells(job.host().isEmpty() ? "(" + job.reason() + ")" : job.host());
      table.cells(
          String.format(Locale.ROOT, "%d:%02d", seconds / 60, seconds % 60),
          Text.shorten(job.name(), 60));
    }
    return table.render();
  }
}
