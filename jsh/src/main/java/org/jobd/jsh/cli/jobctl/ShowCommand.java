package org.jobd.jsh.cli.jobctl;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.submit.ResourceOptions;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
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
    description = "Show a job or one task, what it waits for or how it ended, and its tasks.")
final class ShowCommand implements Jobctl.Subcommand {
  private static final int MAX_TASK_ROWS = 50;

  @Parameters(paramLabel = "ID")
  private String id = "";

  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    JobId job = Parsers.jobId(id, cluster.hostNames());
    boolean asJson = json;
    cluster.ask(
        Query.Verb.SHOW,
        caller,
        job,
        reply -> {
          if (reply.isUnanswered() && job.task().isEmpty()) {
            findWhereItRuns(
                cluster, caller, job, running -> print(caller, running.orElse(reply), asJson));
          } else {
            print(caller, reply, asJson);
          }
        });
  }

  private static void findWhereItRuns(
      Cluster cluster, Caller caller, JobId job, Consumer<Optional<Reply>> answer) {
    JobId whole = job.host().isEmpty() ? new JobId(job.number(), cluster.self().name()) : job;
    cluster.askAll(
        Query.forJobsOf(Query.Verb.LIST_RUNS, caller.requester(), "", 0),
        runs ->
            answer.accept(
                runs.jobs().stream()
                    .filter(found -> found.jobId().equals(whole))
                    .findFirst()
                    .map(found -> Reply.of(List.of(found)))));
  }

  private static void print(Caller caller, Reply reply, boolean asJson) {
    if (reply.failed()) {
      Jobctl.fail(caller, reply.error().orElseThrow());
    } else {
      caller.out(asJson ? json(reply) : text(reply));
      caller.exit(0);
    }
  }

  private static String json(Reply reply) {
    return ResourceOptions.addToJson(JobViews.json(reply.selected()), resources(reply))
            .putOrNull("slurm_id", slurmId(reply))
            .putOrNull("directory", outputs(reply).directory().toString())
            .putOrNull("stdout", file(reply, outputs(reply).stdout()))
            .putOrNull("stderr", file(reply, outputs(reply).stderr()))
            .put("started_tasks", tasksOf(reply).stream().map(JobViews::json).toList())
            .render()
        + "\n";
  }

  private static String text(Reply reply) {
    JobStatus job = reply.selected();
    JobStatus.Usage usage = job.usage();
    boolean ran = job.attempts() > 0;
    Map<String, String> rows = new LinkedHashMap<>();
    rows.put("Slurm id", slurmId(reply));
    rows.put("name", job.name());
    rows.put("target", job.target());
    rows.put("build", job.buildId().map(JobId::toString).orElse(""));
    rows.put("user", job.user());
    rows.put("type", job.type());
    rows.put("needs", ResourceOptions.show(resources(reply)));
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
    rows.put("directory", outputs(reply).directory().toString());
    rows.put("stdout", file(reply, outputs(reply).stdout()));
    rows.put("stderr", file(reply, outputs(reply).stderr()));
    Table table = new Table("id", Text.printable(job.id()));
    rows.forEach(
        (name, value) -> {
          if (!value.isEmpty()) {
            table.cells(name, value);
          }
        });
    return table.render() + (job.taskCounts().tasks() > 1 ? tasks(tasksOf(reply)) : "");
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

  private static List<TaskStatus> tasksOf(Reply reply) {
    return reply.detail().map(JobDetail::selectedTasks).orElse(List.of());
  }

  private static OutputFiles outputs(Reply reply) {
    return reply.detail().map(JobDetail::outputs).orElse(OutputFiles.NONE);
  }

  /** The tasks of a job file differ in what they need, so one of them must be named. */
  private static ResourceRequest resources(Reply reply) {
    return reply
        .detail()
        .map(
            detail ->
                detail.task().isEmpty()
                    ? detail.spec().constraints()
                    : detail.spec().placeOf(detail.selected().nextSetBit(0)).part().constraints())
        .map(Constraints::resources)
        .orElse(ResourceRequest.DEFAULT);
  }

  private static String slurmId(Reply reply) {
    return reply.detail().map(detail -> detail.spec().slurmJobId("")).orElse("");
  }

  /**
   * Returns the file's name if it is that of one task which has started, and otherwise its pattern.
   */
  private static String file(Reply reply, Bytes pattern) {
    if (reply.selected().taskCounts().tasks() != 1 || tasksOf(reply).isEmpty()) {
      return pattern.toString();
    }
    TaskStatus task = tasksOf(reply).get(0);
    return reply
        .detail()
        .orElseThrow()
        .spec()
        .fileName(pattern, reply.job().id(), task.ordinal(), task.host())
        .toString();
  }
}
