package org.jobd.daemon.web;

import java.util.Map;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/** Writes rows as the console's scripts read them. Their types are in data.d.ts. */
final class RowJson {
  private RowJson() {}

  static Json of(Row row) {
    if (row instanceof Row.Job job) {
      return job(job.status());
    }
    return row instanceof Row.Attempt attempt
        ? attempt(attempt)
        : build(((Row.Build) row).status());
  }

  private static Json job(JobStatus job) {
    JobStatus.Usage usage = job.usage();
    JobStatus.TaskCounts tasks = job.taskCounts();
    return common(job.jobId(), job.title(), job.user(), job.state(), job.status(), job.reason())
        .put("command", job.name())
        .put("type", job.type())
        .putOrNull("host", job.host())
        .putOrNull("build", job.buildId().map(JobId::toString).orElse(""))
        .put("files", Text.word(job.files()))
        .put("attempts", job.attempts())
        .put("submitted", usage.submittedMillis())
        .put("start", usage.submittedMillis() + usage.waitMillis())
        .put("end", usage.endMillis())
        .put("cpuMillis", usage.cpuMicros() / 1000)
        .put("memoryBytes", usage.peakMemoryBytes())
        .put("running", tasks.running())
        .put("progress", progress(tasks.tasks(), tasks.finished(), tasks.failed()));
  }

  private static Json attempt(Row.Attempt row) {
    AttemptStatus attempt = row.status();
    return common(
            row.id(), row.title(), row.user(), attempt.state(), attempt.status(), attempt.reason())
        .put("state", attempt.isSilent() ? "silent" : Text.word(attempt.state()))
        .putOrNull("task", attempt.label())
        .put("number", attempt.number())
        .putOrNull("host", attempt.host())
        .put("start", attempt.startMillis())
        .put("end", attempt.endMillis());
  }

  private static Json build(BuildStatus build) {
    BuildStatus.JobCounts jobs = build.jobs();
    return common(
            build.id(),
            build.command(),
            build.user(),
            build.state(),
            build.status(),
            build.reason())
        .put("directory", build.directory())
        .put("start", build.startMillis())
        .put("end", build.endMillis())
        .put("progress", progress(jobs.total(), jobs.finished() + jobs.cancelled(), jobs.failed()))
        .put("jobsLastTime", jobs.lastTime())
        .put(
            "keptHome",
            build.keptHome().entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(kept -> new Json().put("reason", kept.getKey()).put("count", kept.getValue()))
                .toList())
        .put("criticalPath", build.criticalPath());
  }

  private static Json common(
      JobId id, String title, String user, JobStatus.State state, int status, String reason) {
    return new Json()
        .put("id", id.toString())
        .put("title", title)
        .put("user", user)
        .put("state", Text.word(state))
        .putOrNull("status", state.hasEnded() && status != ExitStatus.NONE, status)
        .putOrNull("reason", reason);
  }

  private static Json progress(int total, int finished, int failed) {
    return new Json().put("total", total).put("finished", finished).put("failed", failed);
  }
}
