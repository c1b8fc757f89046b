package org.jobd.daemon.store;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;

/** Converts values to the rows of {@link Schema}, and back. */
final class RowCodec {
  private static final String MUST_SUCCEED = "+";

  private RowCodec() {}

  static void write(Sql sql, long number, JobStatus job, boolean detached, JobControls controls)
      throws SQLException {
    JobStatus.TaskCounts taskCounts = job.taskCounts();
    JobStatus.Usage usage = job.usage();
    String awaited =
        controls.dependencies().stream()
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
        job.files());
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
            row.getLong("peak_bytes")),
        JobStatus.FileSource.valueOf(row.getString("files").toUpperCase(Locale.ROOT)));
  }

  static JobControls controls(ResultSet row) throws SQLException {
    return new JobControls(
        row.getBoolean("held"),
        row.getBoolean("cancelled"),
        words(row, "awaited")
            .map(
                word ->
                    new JobControls.Dependency(
                        JobId.parse(word.replace(MUST_SUCCEED, "")), word.startsWith(MUST_SUCCEED)))
            .toList());
  }

  static void write(Sql sql, long number, Submission submission) throws SQLException {
    BatchSpec spec = submission.spec();
    Constraints constraints = spec.constraints();
    ResourceRequest resources = constraints.resources();
    BatchCommand batchCommand = submission.batchCommand();
    OutputFiles outputs = batchCommand.outputs();
    Directory.Identity identity =
        constraints.directories().isEmpty()
            ? Directory.Identity.NONE
            : constraints.directories().get(0).identity();
    sql.replace(
        "plans",
        number,
        String.join(" ", constraints.hosts()),
        spec.everyHost(),
        constraints.slots(),
        constraints.queue(),
        spec.array().toString(),
        spec.retries(),
        spec.hasEpilog(),
        spec.commandBytes(),
        outputs.directory(),
        outputs.stdout(),
        outputs.stderr(),
        !constraints.directories().isEmpty(),
        identity.device(),
        identity.mount(),
        identity.inode(),
        resources.memoryBytes(),
        resources.exclusive(),
        resources.timeLimitMillis(),
        resources.ranks(),
        resources.priority(),
        resources.preemptible(),
        Requirement.join(resources.requirements()),
        resources.checkpoint().signal(),
        resources.checkpoint().periodMillis());
    Program program = batchCommand.program();
    byte[] script = new byte[batchCommand.script().remaining()];
    batchCommand.script().duplicate().get(script);
    sql.replace(
        "works",
        number,
        new Bytes(program.argv().stream().map(Bytes::latin1).collect(joining("\0"))),
        program.environment().block(),
        program.scriptShell(),
        script,
        batchCommand.umask(),
        batchCommand.epilog(),
        batchCommand.submitDirectory(),
        batchCommand.options().openMode().name(),
        batchCommand.options().requeue().name(),
        batchCommand.options().localRanks());
  }

  /** Reads a row of {@code jobs} joined with {@code plans}. */
  static BatchSpec spec(ResultSet row) throws SQLException {
    Directory directory =
        new Directory(
            Sql.bytes(row, "directory"),
            new Directory.Identity(
                row.getLong("device"), row.getLong("mount"), row.getLong("inode")));
    Constraints constraints =
        new Constraints(
            row.getString("user").intern(),
            row.getString("type").intern(),
            new LinkedHashSet<>(words(row, "hosts").toList()),
            row.getInt("slots"),
            row.getBoolean("shared") ? List.of(directory) : List.of(),
            row.getString("queue"),
            true,
            resources(row));
    String array = row.getString("sweep");
    return new BatchSpec(
        row.getString("name"),
        constraints,
        array.isEmpty() ? ArraySpec.NONE : ArraySpec.parse(array),
        row.getBoolean("every_host"),
        row.getInt("retries"),
        row.getBoolean("has_sequel"),
        row.getInt("work_bytes"));
  }

  static ResourceRequest resources(ResultSet row) throws SQLException {
    String requirements = row.getString("requirements");
    ResourceRequest resources =
        new ResourceRequest(
            Math.max(1, row.getInt("slots")),
            row.getLong("memory_bytes"),
            row.getBoolean("exclusive"),
            row.getLong("limit_ms"),
            row.getInt("ranks"),
            row.getInt("priority"),
            row.getBoolean("preemptible"),
            requirements.isEmpty() ? List.of() : Requirement.parse(requirements),
            new Checkpoint(row.getString("checkpoint_signal"), row.getLong("checkpoint_ms")));
    return resources.equals(ResourceRequest.DEFAULT) ? ResourceRequest.DEFAULT : resources;
  }

  static OutputFiles outputs(ResultSet row) throws SQLException {
    return new OutputFiles(
        Sql.bytes(row, "directory"), Sql.bytes(row, "stdout"), Sql.bytes(row, "stderr"));
  }

  /** Reads a row of {@code works} joined with {@code plans}. */
  static BatchCommand batchCommand(ResultSet row) throws SQLException {
    List<Bytes> argv =
        Stream.of(Sql.bytes(row, "argv").latin1().split("\0", -1)).map(Bytes::new).toList();
    return new BatchCommand(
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
        task.uncountedAttempts(),
        HostShare.join(task.shares()));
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
        HostShare.split(row.getString("shares")));
  }

  static JobStatus.State state(ResultSet row) throws SQLException {
    return JobStatus.State.valueOf(row.getString("state").toUpperCase(Locale.ROOT));
  }

  private static Stream<String> words(ResultSet row, String column) throws SQLException {
    return Stream.of(row.getString(column).split(" ")).filter(word -> !word.isEmpty());
  }
}
