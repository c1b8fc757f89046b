package org.jobd.daemon.store;

import static java.util.stream.Collectors.joining;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;

/** Converts the state of jobs, tasks, attempts and builds to their rows, and back. */
final class RowCodec {
  /** Before version 5 a dependency was an id, with this in front if the job had to succeed. */
  private static final String MUST_SUCCEED = "+";

  /** Separates the fields of a dependency, and is in none of them. */
  private static final String SEPARATOR = "\t";

  private RowCodec() {}

  static void write(Sql sql, long number, JobStatus job, boolean detached, JobControls controls)
      throws SQLException {
    JobStatus.TaskCounts taskCounts = job.taskCounts();
    JobStatus.Usage usage = job.usage();
    String awaited = controls.dependencies().stream().map(RowCodec::word).collect(joining(" "));
    sql.replace(
        "jobs",
        number,
        job.id(),
        detached,
        job.name(),
        job.user(),
        job.type(),
        job.state(),
        job.reason(),
        job.host(),
        job.status(),
        job.attempts(),
        taskCounts.tasks(),
        taskCounts.running(),
        taskCounts.finished(),
        taskCounts.failed(),
        usage.submittedMillis(),
        usage.waitMillis(),
        usage.runMillis(),
        usage.cpuMicros(),
        usage.peakMemoryBytes(),
        job.state().hasEnded() ? usage.endMillis() : null,
        controls.held(),
        controls.cancelled(),
        awaited,
        job.files(),
        usage.slotMillis(),
        controls.needs().name(),
        controls.ifUnmet().name(),
        controls.beginMillis(),
        controls.cancelledTasks().toByteArray(),
        job.target(),
        job.build().isPresent() ? job.build().getAsLong() : null);
  }

  private static String word(Dependency dependency) {
    JobId job = dependency.job();
    return Stream.of(
            dependency.kind().name(),
            job.number(),
            job.host(),
            job.task(),
            dependency.delayMinutes(),
            dependency.shownAs())
        .map(Object::toString)
        .collect(joining(SEPARATOR));
  }

  private static Dependency dependency(String word) {
    String[] fields = word.split(SEPARATOR, -1);
    if (fields.length == 1) {
      String[] id = word.replace(MUST_SUCCEED, "").split("@", -1);
      return new Dependency(
          word.startsWith(MUST_SUCCEED) ? Dependency.Kind.SUCCEEDED : Dependency.Kind.ENDED,
          new JobId(Long.parseLong(id[0]), id[1]));
    }
    return new Dependency(
        Dependency.Kind.valueOf(fields[0]),
        new JobId(Long.parseLong(fields[1]), fields[2], fields[3]),
        Integer.parseInt(fields[4]),
        fields[5]);
  }

  static JobStatus job(ResultSet row) throws SQLException {
    return new JobStatus(
        row.getString("id"),
        row.getString("name"),
        row.getString("user"),
        row.getString("type"),
        state(row),
        row.getString("reason"),
        row.getString("host"),
        row.getInt("status"),
        row.getInt("attempts"),
        new JobStatus.TaskCounts(
            row.getInt("tasks"),
            row.getInt("running"),
            row.getInt("finished"),
            row.getInt("failed")),
        new JobStatus.Usage(
            row.getLong("submitted_ms"),
            row.getLong("wait_ms"),
            row.getLong("run_ms"),
            row.getLong("cpu_us"),
            row.getLong("peak_bytes"),
            row.getLong("slot_ms")),
        JobStatus.FileSource.valueOf(row.getString("files").toUpperCase(Locale.ROOT)),
        row.getString("target"),
        buildNumber(row));
  }

  static OptionalLong buildNumber(ResultSet row) throws SQLException {
    return row.getObject("build") == null
        ? OptionalLong.empty()
        : OptionalLong.of(row.getLong("build"));
  }

  static void write(Sql sql, long number, AttemptStatus attempt) throws SQLException {
    sql.replace(
        "attempts",
        number,
        attempt.ordinal(),
        attempt.number(),
        attempt.host(),
        attempt.label(),
        attempt.state(),
        attempt.status(),
        attempt.reason(),
        attempt.startMillis(),
        attempt.endMillis());
  }

  static AttemptStatus attempt(ResultSet row) throws SQLException {
    return new AttemptStatus(
        row.getInt("ordinal"),
        row.getString("label"),
        row.getInt("attempt"),
        row.getString("host"),
        state(row),
        row.getInt("status"),
        row.getString("reason"),
        row.getLong("started_ms"),
        row.getLong("ended_ms"));
  }

  /** Each reason for staying at home is a line of its count and its text. */
  static void write(Sql sql, BuildStatus build) throws SQLException {
    BuildStatus.JobCounts jobs = build.jobs();
    sql.replace(
        "builds",
        build.id().number(),
        build.id().toString(),
        build.command(),
        build.user(),
        build.directory(),
        build.state(),
        build.status(),
        build.reason(),
        build.startMillis(),
        build.endMillis(),
        new Row.Build(build).key(Search.Order.LATEST),
        jobs.total(),
        jobs.finished(),
        jobs.failed(),
        jobs.cancelled(),
        jobs.lastTime(),
        build.keptHome().entrySet().stream()
            .map(reason -> reason.getValue() + " " + Text.printable(reason.getKey()))
            .collect(joining("\n")),
        build.criticalPath().stream().map(Object::toString).collect(joining(" ")));
  }

  static BuildStatus build(ResultSet row) throws SQLException {
    Map<String, Long> keptHome = new LinkedHashMap<>();
    row.getString("kept_home")
        .lines()
        .map(line -> line.split(" ", 2))
        .forEach(fields -> keptHome.put(fields[1], Long.valueOf(fields[0])));
    return new BuildStatus(
        jobId(row),
        row.getString("command"),
        row.getString("user"),
        row.getString("directory"),
        state(row),
        row.getInt("status"),
        row.getString("reason"),
        row.getLong("started_ms"),
        row.getLong("ended_ms"),
        new BuildStatus.JobCounts(
            row.getInt("jobs"),
            row.getInt("finished"),
            row.getInt("failed"),
            row.getInt("cancelled"),
            row.getInt("last_time")),
        keptHome,
        Sql.words(row, "critical_path").map(Long::valueOf).toList());
  }

  static JobId jobId(ResultSet row) throws SQLException {
    String id = row.getString("id");
    return new JobId(row.getLong("number"), id.substring(id.indexOf('@') + 1));
  }

  static JobControls controls(ResultSet row) throws SQLException {
    return new JobControls(
        row.getBoolean("held"),
        row.getBoolean("cancelled"),
        Sql.words(row, "awaited").map(RowCodec::dependency).toList(),
        JobControls.Needs.valueOf(row.getString("needs")),
        JobControls.IfUnmet.valueOf(row.getString("if_unmet")),
        row.getLong("begin_ms"),
        Sql.ordinals(row, "cancelled_tasks"));
  }

  static void write(Sql sql, long number, TaskStatus task) throws SQLException {
    sql.replace(
        "tasks",
        number,
        task.ordinal(),
        task.label(),
        task.state(),
        task.reason(),
        task.host(),
        task.epoch(),
        task.status(),
        task.attempts(),
        task.runMillis(),
        task.cpuMicros(),
        task.peakMemoryBytes(),
        task.uncountedAttempts(),
        HostShare.join(task.shares()),
        task.startedMillis(),
        task.ending().map(Enum::name).orElse(null));
  }

  static TaskStatus task(ResultSet row) throws SQLException {
    return new TaskStatus(
        row.getInt("ordinal"),
        row.getString("label"),
        state(row),
        row.getString("reason"),
        row.getString("host"),
        row.getLong("epoch"),
        row.getInt("status"),
        row.getInt("attempts"),
        row.getLong("run_ms"),
        row.getLong("cpu_us"),
        row.getLong("peak_bytes"),
        row.getInt("excused"),
        HostShare.split(row.getString("shares")),
        row.getLong("started_ms"),
        Optional.ofNullable(row.getString("ending")).map(Result.Ending::valueOf));
  }

  static JobStatus.State state(ResultSet row) throws SQLException {
    return JobStatus.State.valueOf(row.getString("state").toUpperCase(Locale.ROOT));
  }
}
