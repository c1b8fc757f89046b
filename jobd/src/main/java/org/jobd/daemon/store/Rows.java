package org.jobd.daemon.store;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jobd.jsh.job.Controls;
import org.jobd.jsh.job.Plan;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.job.Sweep;
import org.jobd.jsh.job.Work;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.Share;
import org.jobd.jsh.resource.Terms;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.Outputs;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;

/** Turns values into the rows of {@link Schema}, and back. */
final class Rows {
  private static final String MUST_SUCCEED = "+";

  private Rows() {}

  static void write(Sql sql, long number, JobStatus job, boolean detached, Controls controls)
      throws SQLException {
    JobStatus.Tally tally = job.tally();
    JobStatus.Usage usage = job.usage();
    String awaited =
        controls.awaited().stream()
            .map(other -> (other.mustSucceed() ? MUST_SUCCEED : "") + other.job())
            .collect(joining(" "));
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
        tally.tasks(),
        tally.running(),
        tally.finished(),
        tally.failed(),
        usage.submittedMillis(),
        usage.waitMillis(),
        usage.runMillis(),
        usage.cpuMicros(),
        usage.peakMemoryBytes(),
        job.state().ended() ? usage.endMillis() : null,
        controls.held(),
        controls.cancelled(),
        awaited);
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
        new JobStatus.Tally(
            row.getInt("tasks"),
            row.getInt("running"),
            row.getInt("finished"),
            row.getInt("failed")),
        new JobStatus.Usage(
            row.getLong("submitted_ms"),
            row.getLong("wait_ms"),
            row.getLong("run_ms"),
            row.getLong("cpu_us"),
            row.getLong("peak_bytes")));
  }

  static Controls controls(ResultSet row) throws SQLException {
    return new Controls(
        row.getBoolean("held"),
        row.getBoolean("cancelled"),
        words(row, "awaited")
            .map(
                word ->
                    new Controls.Dependency(
                        JobId.parse(word.replace(MUST_SUCCEED, "")), word.startsWith(MUST_SUCCEED)))
            .toList());
  }

  static void write(Sql sql, long number, Submission submission) throws SQLException {
    Plan plan = submission.plan();
    Needs needs = plan.needs();
    Terms terms = needs.terms();
    Work work = submission.work();
    Outputs outputs = work.outputs();
    Directory.Identity identity =
        needs.directories().isEmpty()
            ? Directory.Identity.NONE
            : needs.directories().get(0).identity();
    sql.replace(
        "plans",
        number,
        String.join(" ", needs.hosts()),
        plan.everyHost(),
        needs.slots(),
        needs.queue(),
        plan.sweep().toString(),
        plan.retries(),
        plan.hasSequel(),
        plan.workBytes(),
        outputs.directory(),
        outputs.stdout(),
        outputs.stderr(),
        !needs.directories().isEmpty(),
        identity.device(),
        identity.mount(),
        identity.inode(),
        terms.memoryBytes(),
        terms.exclusive(),
        terms.limitMillis(),
        terms.ranks(),
        terms.priority(),
        terms.preemptible(),
        Requirement.join(terms.requirements()),
        terms.checkpoint().signal(),
        terms.checkpoint().periodMillis());
    Program program = work.program();
    byte[] script = new byte[work.script().remaining()];
    work.script().duplicate().get(script);
    sql.replace(
        "works",
        number,
        new Bytes(program.argv().stream().map(Bytes::latin1).collect(joining("\0"))),
        program.environment().block(),
        program.scriptShell(),
        script,
        work.umask(),
        work.sequel(),
        work.home(),
        work.options().openMode().name(),
        work.options().requeue().name(),
        work.options().localRanks());
  }

  /** Of jobs joined with plans. */
  static Plan plan(ResultSet row) throws SQLException {
    Directory directory =
        new Directory(
            Sql.bytes(row, "directory"),
            new Directory.Identity(
                row.getLong("device"), row.getLong("mount"), row.getLong("inode")));
    Needs needs =
        new Needs(
            row.getString("user").intern(),
            row.getString("type").intern(),
            new LinkedHashSet<>(words(row, "hosts").toList()),
            row.getInt("slots"),
            row.getBoolean("shared") ? List.of(directory) : List.of(),
            row.getString("queue"),
            true,
            terms(row));
    String sweep = row.getString("sweep");
    return new Plan(
        row.getString("name"),
        needs,
        sweep.isEmpty() ? Sweep.NONE : Sweep.parse(sweep),
        row.getBoolean("every_host"),
        row.getInt("retries"),
        row.getBoolean("has_sequel"),
        row.getInt("work_bytes"));
  }

  static Terms terms(ResultSet row) throws SQLException {
    String requirements = row.getString("requirements");
    Terms terms =
        new Terms(
            Math.max(1, row.getInt("slots")),
            row.getLong("memory_bytes"),
            row.getBoolean("exclusive"),
            row.getLong("limit_ms"),
            row.getInt("ranks"),
            row.getInt("priority"),
            row.getBoolean("preemptible"),
            requirements.isEmpty() ? List.of() : Requirement.parse(requirements),
            new Checkpoint(row.getString("checkpoint_signal"), row.getLong("checkpoint_ms")));
    return terms.equals(Terms.PLAIN) ? Terms.PLAIN : terms;
  }

  static Outputs outputs(ResultSet row) throws SQLException {
    return new Outputs(
        Sql.bytes(row, "directory"), Sql.bytes(row, "stdout"), Sql.bytes(row, "stderr"));
  }

  /** Of works joined with plans. */
  static Work work(ResultSet row) throws SQLException {
    List<Bytes> argv =
        Stream.of(Sql.bytes(row, "argv").latin1().split("\0", -1)).map(Bytes::new).toList();
    return new Work(
        new Program(
            argv, new Environment(Sql.bytes(row, "environment")), Sql.bytes(row, "script_shell")),
        ByteBuffer.wrap(Sql.bytes(row, "script").toArray()),
        row.getInt("umask"),
        outputs(row),
        Sql.bytes(row, "sequel"),
        Sql.bytes(row, "home"),
        new ScriptOptions(
            ScriptOptions.OpenMode.valueOf(row.getString("open_mode")),
            ScriptOptions.Requeue.valueOf(row.getString("requeue")),
            row.getInt("local_ranks")));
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
        task.excused(),
        Share.join(task.shares()));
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
        Share.split(row.getString("shares")));
  }

  static JobStatus.State state(ResultSet row) throws SQLException {
    return JobStatus.State.valueOf(row.getString("state").toUpperCase(Locale.ROOT));
  }

  private static Stream<String> words(ResultSet row, String column) throws SQLException {
    return Stream.of(row.getString(column).split(" ")).filter(word -> !word.isEmpty());
  }
}
