package org.jobd.jsh.report;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;

/** Formats jobs and their tasks as tables and as JSON. */
public final class JobViews {
  public static final int COMMAND_WIDTH = 50;

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  private JobViews() {}

  public static Json json(JobStatus job) {
    JobStatus.Usage usage = job.usage();
    JobStatus.TaskCounts taskCounts = job.taskCounts();
    return new Json()
        .put("id", job.id())
        .put("name", job.name())
        .put("user", job.user())
        .put("type", job.type())
        .put("state", Text.word(job.state()))
        .putOrNull("reason", job.reason())
        .putOrNull("host", job.host())
        .putOrNull("status", job.status())
        .put("files", Text.word(job.files()))
        .putOrNull("target", job.target())
        .putOrNull("build", job.buildId().map(JobId::toString).orElse(""))
        .put("attempts", job.attempts())
        .put("submitted", Instant.ofEpochMilli(usage.submittedMillis()).toString())
        .put("wait_seconds", usage.waitMillis() / 1e3)
        .put("run_seconds", usage.runMillis() / 1e3)
        .put("cpu_seconds", usage.cpuMicros() / 1e6)
        .put("peak_memory_bytes", usage.peakMemoryBytes())
        .put(
            "tasks",
            new Json()
                .put("total", taskCounts.tasks())
                .put("running", taskCounts.running())
                .put("finished", taskCounts.finished())
                .put("failed", taskCounts.failed()));
  }

  public static Json json(TaskStatus task) {
    return new Json()
        .putOrNull("task", task.label())
        .put("state", Text.word(task.state()))
        .putOrNull("reason", task.reason())
        .putOrNull("host", task.host())
        .putOrNull("status", task.status())
        .put("attempts", task.attempts())
        .put(
            "ranks",
            task.shares().stream()
                .map(share -> new Json().put("host", share.host()).put("count", share.ranks()))
                .toList())
        .put("run_seconds", task.runMillis() / 1e3)
        .put("cpu_seconds", task.cpuMicros() / 1e6)
        .put("peak_memory_bytes", task.peakMemoryBytes());
  }

  public static String queue(List<JobStatus> jobs) {
    return queue(jobs, COMMAND_WIDTH);
  }

  public static String queue(List<JobStatus> jobs, int commandWidth) {
    Table table = new Table("ID", "USER", "TYPE", "STATE", "HOST", ">TIME", "COMMAND", "NOTE");
    for (JobStatus job : jobs) {
      long millis =
          job.state() == JobStatus.State.QUEUED
              ? job.usage().waitMillis()
              : job.usage().runMillis();
      table.cells(
          job.id(),
          job.user(),
          job.type(),
          Text.word(job.state()),
          host(job),
          Durations.format(millis),
          Text.shorten(job.name(), commandWidth),
          note(job));
    }
    return table.render();
  }

  public static String history(List<JobStatus> jobs) {
    return history(jobs, "COMMAND", JobStatus::name);
  }

  /** Names each job by its target, where that is known. */
  public static String historyOfBuild(List<JobStatus> jobs) {
    return history(jobs, "TARGET", JobStatus::title);
  }

  private static String history(
      List<JobStatus> jobs, String heading, Function<JobStatus, String> name) {
    Table table =
        new Table(
            "ID", "USER", "STATE", ">STATUS", "HOST", "ENDED", ">WAIT", ">RUN", ">CPU", ">MEMORY",
            heading);
    for (JobStatus job : jobs) {
      JobStatus.Usage usage = job.usage();
      table.cells(
          job.id(),
          job.user(),
          Text.word(job.state()),
          status(job.status()),
          host(job),
          time(usage.endMillis()));
      table.cells(
          Durations.format(usage.waitMillis()),
          Durations.format(usage.runMillis()),
          Durations.format(usage.cpuMicros() / 1000),
          Text.size(usage.peakMemoryBytes()),
          Text.shorten(name.apply(job), 50));
    }
    return table.render();
  }

  public static String tasks(List<TaskStatus> tasks) {
    Table table = new Table("TASK", "STATE", ">STATUS", "HOST", ">ATTEMPTS", ">RUN", "NOTE");
    tasks.forEach(
        task ->
            table.cells(
                task.label(),
                Text.word(task.state()),
                status(task.status()),
                task.host(),
                task.attempts(),
                task.state().hasEnded() ? Durations.format(task.runMillis()) : "-",
                task.reason()));
    return table.render();
  }

  public static String progress(JobStatus.TaskCounts taskCounts) {
    return (taskCounts.finished() + taskCounts.failed())
        + "/"
        + taskCounts.tasks()
        + " done"
        + (taskCounts.failed() > 0 ? ", " + taskCounts.failed() + " failed" : "")
        + (taskCounts.running() > 0 ? ", " + taskCounts.running() + " running" : "");
  }

  public static String time(long millis) {
    return TIME.format(Instant.ofEpochMilli(millis));
  }

  public static String status(int status) {
    return status == ExitStatus.NONE ? "-" : Integer.toString(status);
  }

  private static String host(JobStatus job) {
    return job.host().isEmpty() ? "-" : Text.shorten(job.host(), 24);
  }

  private static String note(JobStatus job) {
    return job.taskCounts().tasks() == 1
        ? job.reason()
        : progress(job.taskCounts()) + (job.reason().isEmpty() ? "" : "; " + job.reason());
  }
}
