package org.jobd.daemon.store;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.SubmissionCodec;
import org.jspecify.annotations.Nullable;

/** Converts a submission to its rows in all tables but jobs and tasks, and back. */
final class PlanRows {
  private PlanRows() {}

  static void write(Sql sql, long number, Submission submission) throws SQLException {
    BatchSpec spec = submission.spec();
    writePlan(sql, number, spec, submission.batchCommand().outputs());
    for (int position = 0; position < spec.parts().size(); position++) {
      writePart(sql, number, position, spec.parts().get(position));
    }
    if (spec.slurm().isPresent()) {
      writeSlurmJob(sql, number, spec.slurm().get(), spec.tasks());
    }
    if (spec.constraints().origin().isPresent()) {
      sql.replace(
          "origins",
          number,
          Message.toBytes(out -> SubmissionCodec.write(out, spec.constraints().origin().get())));
    }
    writeCommand(sql, number, submission.batchCommand());
  }

  private static void writePlan(Sql sql, long number, BatchSpec spec, OutputFiles outputs)
      throws SQLException {
    Constraints constraints = spec.constraints();
    Directory.Identity identity =
        constraints.directories().isEmpty()
            ? Directory.Identity.NONE
            : constraints.directories().get(0).identity();
    List<@Nullable Object> row = new ArrayList<>();
    Collections.addAll(
        row,
        number,
        String.join(" ", constraints.hosts()),
        spec.everyHost(),
        constraints.slots(),
        constraints.queue());
    Collections.addAll(
        row, spec.array().toString(), spec.retries(), spec.hasEpilog(), spec.commandBytes());
    Collections.addAll(
        row,
        outputs.directory(),
        outputs.stdout(),
        outputs.stderr(),
        !constraints.directories().isEmpty());
    Collections.addAll(row, identity.device(), identity.mount(), identity.inode());
    addResources(row, constraints.resources());
    row.add(spec.skipped().toByteArray());
    sql.replace("plans", row.toArray());
  }

  private static void writePart(Sql sql, long number, int position, BatchSpec.Part part)
      throws SQLException {
    Constraints constraints = part.constraints();
    List<@Nullable Object> row = new ArrayList<>();
    Collections.addAll(
        row,
        number,
        position,
        part.name(),
        constraints.type(),
        String.join(" ", constraints.hosts()));
    Collections.addAll(
        row, constraints.slots(), constraints.queue(), part.array().toString(), part.retries());
    row.add(part.after().stream().map(Object::toString).collect(joining(" ")));
    addResources(row, constraints.resources());
    sql.replace("parts", row.toArray());
  }

  /** Adds the columns that plans and parts have in common, from memory_bytes on. */
  private static void addResources(List<@Nullable Object> row, ResourceRequest resources) {
    RankRules rules = resources.rankRules();
    Collections.addAll(
        row,
        resources.memoryBytes(),
        resources.exclusive(),
        resources.timeLimitMillis(),
        resources.ranks());
    Collections.addAll(
        row,
        resources.priority(),
        resources.preemptible(),
        Requirement.join(resources.requirements()));
    Collections.addAll(
        row,
        resources.checkpoint().signal(),
        resources.checkpoint().periodMillis(),
        Items.join(resources.items()));
    Collections.addAll(
        row, rules.minHosts(), rules.maxHosts(), rules.perHost(), rules.memoryPerRankBytes());
    row.add(resources.warning().map(JobSignal::number).orElse(null));
    row.add(resources.warning().map(warning -> warning.target().name()).orElse(null));
    row.add(resources.warning().map(JobSignal::beforeLimitMillis).orElse(null));
  }

  private static void writeSlurmJob(Sql sql, long number, SlurmJob job, int ids)
      throws SQLException {
    List<@Nullable Object> row = new ArrayList<>(List.of(number));
    row.add(job.id().isPresent() ? job.id().getAsLong() : null);
    Collections.addAll(row, ids, job.name(), job.uid(), job.command(), job.directory());
    Collections.addAll(
        row,
        job.tasks(),
        job.cpusPerTask(),
        job.tasksPerNode(),
        job.gpusPerTask(),
        job.memoryPerCpuBytes());
    SlurmJob.LABELS.forEach(label -> row.add(job.labels().get(label)));
    sql.replace("slurm_jobs", row.toArray());
  }

  private static void writeCommand(Sql sql, long number, BatchCommand command) throws SQLException {
    Program program = command.program();
    ScriptOptions options = command.options();
    byte[] script = new byte[command.script().remaining()];
    command.script().duplicate().get(script);
    sql.replace(
        "works",
        number,
        join(program.argv()),
        program.environment().block(),
        program.scriptShell(),
        script,
        command.umask(),
        command.epilog(),
        command.submitDirectory(),
        options.openMode().name(),
        options.requeue().name(),
        options.localRanks(),
        options.input(),
        options.export().text(),
        command.lastArguments().stream().mapToLong(word -> word.latin1().length()).sum());
    for (int position = 0; position < command.lastArguments().size(); position++) {
      sql.replace("arguments", number, position, command.lastArguments().get(position));
    }
  }

  private static Bytes join(List<Bytes> words) {
    return new Bytes(words.stream().map(Bytes::latin1).collect(joining("\0")));
  }

  private static List<Bytes> split(Bytes words) {
    return Stream.of(words.latin1().split("\0", -1)).map(Bytes::new).toList();
  }

  /** Reads a row of {@code jobs} joined with {@code plans}, and the job's rows in other tables. */
  static BatchSpec spec(Sql sql, ResultSet row) throws SQLException {
    long number = row.getLong("number");
    String user = row.getString("user").intern();
    List<Directory> directories =
        row.getBoolean("shared")
            ? List.of(
                new Directory(
                    Sql.bytes(row, "directory"),
                    new Directory.Identity(
                        row.getLong("device"), row.getLong("mount"), row.getLong("inode"))))
            : List.of();
    Optional<JobOrigin> origin =
        sql
            .list(
                "SELECT origin FROM origins WHERE number = ?",
                stored -> Decoder.decode(stored.getBytes(1), SubmissionCodec::origin),
                number)
            .stream()
            .findFirst();
    BatchSpec spec =
        new BatchSpec(
            row.getString("name"),
            constraints(row, user, directories),
            array(row),
            row.getBoolean("every_host"),
            row.getInt("retries"),
            row.getBoolean("has_sequel"),
            row.getInt("work_bytes"),
            sql.list(
                "SELECT * FROM parts WHERE number = ? ORDER BY position",
                part -> part(part, user, directories),
                number),
            Sql.ordinals(row, "skipped"),
            sql
                .list("SELECT * FROM slurm_jobs WHERE number = ?", PlanRows::slurmJob, number)
                .stream()
                .findFirst());
    return origin.isEmpty()
        ? spec
        : spec.withConstraints(constraints -> constraints.submittedBy(user, origin));
  }

  private static BatchSpec.Part part(ResultSet row, String user, List<Directory> directories)
      throws SQLException {
    return new BatchSpec.Part(
        row.getString("name"),
        constraints(row, user, directories),
        array(row),
        row.getInt("retries"),
        Sql.words(row, "after").map(Integer::valueOf).toList());
  }

  private static Constraints constraints(ResultSet row, String user, List<Directory> directories)
      throws SQLException {
    return new Constraints(
        user,
        row.getString("type").intern(),
        new LinkedHashSet<>(Sql.words(row, "hosts").toList()),
        row.getInt("slots"),
        directories,
        row.getString("queue"),
        true,
        resources(row));
  }

  private static ArraySpec array(ResultSet row) throws SQLException {
    String array = row.getString("sweep");
    return array.isEmpty() ? ArraySpec.NONE : ArraySpec.parse(array);
  }

  private static ResourceRequest resources(ResultSet row) throws SQLException {
    String requirements = row.getString("requirements");
    String warningTarget = row.getString("warning_target");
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
            new Checkpoint(row.getString("checkpoint_signal"), row.getLong("checkpoint_ms")),
            Items.parse(row.getString("items")),
            new RankRules(
                row.getInt("min_hosts"),
                row.getInt("max_hosts"),
                row.getInt("ranks_per_host"),
                row.getLong("rank_memory_bytes")),
            warningTarget == null
                ? Optional.empty()
                : Optional.of(
                    new JobSignal(
                        row.getInt("warning_signal"),
                        JobSignal.Target.valueOf(warningTarget),
                        row.getLong("warning_ms"))));
    return resources.equals(ResourceRequest.DEFAULT) ? ResourceRequest.DEFAULT : resources;
  }

  private static SlurmJob slurmJob(ResultSet row) throws SQLException {
    Map<String, String> labels = new HashMap<>();
    for (String label : SlurmJob.LABELS) {
      Optional.ofNullable(row.getString(label)).ifPresent(value -> labels.put(label, value));
    }
    return new SlurmJob(
        row.getObject("first_id") == null
            ? OptionalLong.empty()
            : OptionalLong.of(row.getLong("first_id")),
        Sql.bytes(row, "name"),
        row.getLong("uid"),
        Sql.bytes(row, "command"),
        Sql.bytes(row, "directory"),
        row.getInt("tasks"),
        row.getInt("cpus_per_task"),
        row.getInt("tasks_per_node"),
        row.getInt("gpus_per_task"),
        row.getLong("cpu_memory_bytes"),
        Map.copyOf(labels));
  }

  static OutputFiles outputs(ResultSet row) throws SQLException {
    return new OutputFiles(
        Sql.bytes(row, "directory"), Sql.bytes(row, "stdout"), Sql.bytes(row, "stderr"));
  }

  /** Reads a row of {@code works} joined with {@code plans}, which lack the last arguments. */
  static BatchCommand batchCommand(ResultSet row) throws SQLException {

    return new BatchCommand(
        new Program(
            split(Sql.bytes(row, "argv")),
            new Environment(Sql.bytes(row, "environment")),
            Sql.bytes(row, "script_shell")),
        ByteBuffer.wrap(Sql.bytes(row, "script").toArray()),
        row.getInt("umask"),
        outputs(row),
        Sql.bytes(row, "sequel"),
        Sql.bytes(row, "home"),
        new ScriptOptions(
            ScriptOptions.OpenMode.valueOf(row.getString("open_mode")),
            ScriptOptions.Requeue.valueOf(row.getString("requeue")),
            row.getInt("local_ranks"),
            Sql.bytes(row, "stdin"),
            new Export(Sql.bytes(row, "export"))),
        List.of());
  }
}
