package org.jobd.jsh.cli.jobctl;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.submit.ResourceOptions;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jobctl show}: prints the details of one job. */
@Command(
    name = "show",
    mixinStandardHelpOptions = true,
    description = "Show a job, what it waits for or how it ended, and its tasks.")
final class ShowCommand implements Jobctl.Subcommand {
  private static final int MOST_ROWS = 50;

  @Parameters(paramLabel = "ID")
  private String id = "";

  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    JobId job = Parsers.jobId(id);
    boolean asJson = json;
    cluster.ask(
        job.host(),
        Query.forJob(Query.Verb.SHOW, caller.requester(), job.number()),
        reply -> {
          if (reply.failed()) {
            Jobctl.fail(caller, reply.error().orElseThrow());
            return;
          }
          caller.out(asJson ? json(reply) : text(reply));
          caller.exit(0);
        });
  }

  private static String json(Reply reply) {
    return ResourceOptions.describe(JobViews.json(reply.job()), reply.resources())
            .putOrNull("directory", reply.outputs().directory().toString())
            .putOrNull("stdout", file(reply, reply.outputs().stdout()))
            .putOrNull("stderr", file(reply, reply.outputs().stderr()))
            .put("started_tasks", reply.tasks().stream().map(JobViews::json).toList())
            .render()
        + "\n";
  }

  private static String text(Reply reply) {
    JobStatus job = reply.job();
    JobStatus.Usage usage = job.usage();
    boolean ran = job.attempts() > 0;
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("name", job.name());
    facts.put("user", job.user());
    facts.put("type", job.type());
    facts.put("needs", ResourceOptions.show(reply.resources()));
    facts.put("state", Text.word(job.state()));
    facts.put("reason", job.reason());
    facts.put("status", job.status() == ExitStatus.NONE ? "" : JobViews.status(job.status()));
    facts.put("host", job.host());
    facts.put("tasks", job.taskCounts().tasks() > 1 ? JobViews.progress(job.taskCounts()) : "");
    facts.put("attempts", ran ? Integer.toString(job.attempts()) : "");
    facts.put("submitted", JobViews.time(usage.submittedMillis()));
    facts.put("waited", Durations.format(usage.waitMillis()));
    facts.put("ran", ran ? Durations.format(usage.runMillis()) : "");
    facts.put("CPU", usage.peakMemoryBytes() > 0 ? Durations.format(usage.cpuMicros() / 1000) : "");
    facts.put("memory", usage.peakMemoryBytes() > 0 ? Text.size(usage.peakMemoryBytes()) : "");
    facts.put("directory", reply.outputs().directory().toString());
    facts.put("stdout", file(reply, reply.outputs().stdout()));
    facts.put("stderr", file(reply, reply.outputs().stderr()));
    Table table = new Table("id", Text.printable(job.id()));
    facts.forEach(
        (name, value) -> {
          if (!value.isEmpty()) {
            table.cells(name, value);
          }
        });
    return table.render() + (job.taskCounts().tasks() > 1 ? tasks(reply.tasks()) : "");
  }

  /** Returns the table of tasks. If there are too many, successful tasks are left out. */
  private static String tasks(List<TaskStatus> tasks) {
    List<TaskStatus> shown =
        tasks.stream()
            .filter(task -> tasks.size() <= MOST_ROWS || task.state() != JobStatus.State.FINISHED)
            .limit(MOST_ROWS)
            .toList();
    return shown.isEmpty() ? "" : "\n" + JobViews.tasks(shown);
  }

  private static String file(Reply reply, Bytes pattern) {
    boolean known = reply.job().taskCounts().tasks() == 1 && !reply.tasks().isEmpty();
    return (known ? OutputFiles.expand(pattern, reply.job().id(), reply.tasks().get(0)) : pattern)
        .toString();
  }
}
