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
  private static final int MAX_TASK_ROWS = 50;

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
    return ResourceOptions.addToJson(JobViews.json(reply.job()), reply.resources())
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
    Map<String, String> rows = new LinkedHashMap<>();
    rows.put("name", job.name());
    rows.put("user", job.user());
    rows.put("type", job.type());
    rows.put("needs", ResourceOptions.show(reply.resources()));
    rows.put("state", Text.word(job.state()));
    rows.put("reason", job.reason());
    rows.put("status", job.status() == ExitStatus.NONE ? "" : JobViews.status(job.status()));
    rows.put("host", job.host());
    rows.put("tasks", job.taskCounts().tasks() > 1 ? JobViews.progress(job.taskCounts()) : "");
    rows.put("attempts", ran ? Integer.toString(job.attempts()) : "");
    rows.put("submitted", JobViews.time(usage.submittedMillis()));
    rows.put("waited", Durations.format(usage.waitMillis()));
    rows.put("ran", ran ? Durations.format(usage.runMillis()) : "");
    rows.put("CPU", usage.peakMemoryBytes() > 0 ? Durations.format(usage.cpuMicros() / 1000) : "");
    rows.put("memory", usage.peakMemoryBytes() > 0 ? Text.size(usage.peakMemoryBytes()) : "");
    rows.put("directory", reply.outputs().directory().toString());
    rows.put("stdout", file(reply, reply.outputs().stdout()));
    rows.put("stderr", file(reply, reply.outputs().stderr()));
    Table table = new Table("id", Text.printable(job.id()));
    rows.forEach(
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
            .filter(
                task -> tasks.size() <= MAX_TASK_ROWS || task.state() != JobStatus.State.FINISHED)
            .limit(MAX_TASK_ROWS)
            .toList();
    return shown.isEmpty() ? "" : "\n" + JobViews.tasks(shown);
  }

  private static String file(Reply reply, Bytes pattern) {
    boolean known = reply.job().taskCounts().tasks() == 1 && !reply.tasks().isEmpty();
    return (known ? OutputFiles.expand(pattern, reply.job().id(), reply.tasks().get(0)) : pattern)
        .toString();
  }
}
