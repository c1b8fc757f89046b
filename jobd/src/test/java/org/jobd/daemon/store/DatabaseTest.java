package org.jobd.daemon.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
  private static final JobStatus JOB = withSlotMillis(24);

  /**
   * A migration works the figure out: the one task that has ended ran for 6 ms, with a slot for
   * each rank.
   */
  private static JobStatus withSlotMillis(long millis) {
    return new JobStatus(
        "7@a",
        "n'é",
        "ann",
        "gcc",
        JobStatus.State.RUNNING,
        "why",
        "b",
        3,
        2,
        new JobStatus.TaskCounts(3, 1, 0, 1),
        new JobStatus.Usage(1000, 2, 3, 4, 5, millis));
  }

  private static final JobControls CONTROLS =
      new JobControls(
          true,
          false,
          List.of(
              new Dependency(Dependency.Kind.SUCCEEDED, new JobId(5, "b")),
              new Dependency(Dependency.Kind.ENDED, new JobId(6, "a"))));
  private static final ResourceRequest TERMS =
      new ResourceRequest(
          1, 2, true, 3, 4, -5, true, Requirement.parse("a>1,b"), new Checkpoint("USR1", 6));

  private static BatchSpec spec(ResourceRequest resources) {
    return new BatchSpec(
        "n'é",
        new Constraints(
            "ann",
            "gcc",
            Set.of("b"),
            1,
            List.of(new Directory(new Bytes("/d\377"), new Directory.Identity(1, 2, -3))),
            "q",
            true,
            resources),
        ArraySpec.parse("1-5:2%2"),
        false,
        4,
        true,
        9);
  }

  private static BatchCommand batchCommand(ScriptOptions options) {
    return new BatchCommand(
        new Program(
            List.of(new Bytes("x\377"), Bytes.EMPTY),
            Environment.EMPTY.with("A", "1"),
            Bytes.of("/bin/sh")),
        ByteBuffer.wrap(new byte[] {0, -1}),
        022,
        new OutputFiles(new Bytes("/d\377"), Bytes.of("o.%a"), Bytes.of("e")),
        Bytes.of("echo"),
        Bytes.of("/h"),
        options,
        List.of());
  }

  private static final ScriptOptions OPTIONS =
      new ScriptOptions(
          ScriptOptions.OpenMode.APPEND,
          ScriptOptions.Requeue.FORBIDDEN,
          3,
          Bytes.of("in"),
          new Export(Bytes.of("NONE")));
  private static final TaskStatus FAILED =
      new TaskStatus(
          0,
          "1",
          JobStatus.State.FAILED,
          "no",
          "b",
          -8,
          3,
          2,
          6,
          4,
          5,
          0,
          List.of(),
          0,
          Optional.empty());
  private static final TaskStatus RUNNING =
      running(1, List.of(new HostShare("b", 2), new HostShare("c", 1)));

  private static TaskStatus running(int uncountedAttempts, List<HostShare> shares) {
    return new TaskStatus(
        1,
        "3",
        JobStatus.State.RUNNING,
        "",
        "b",
        -8,
        -1,
        1,
        0,
        0,
        0,
        uncountedAttempts,
        shares,
        0,
        Optional.empty());
  }

  @TempDir Path folder;

  private Path file() {
    return folder.resolve("a b?x=#%41.db");
  }

  private void assertWhole() throws IOException, SQLException {
    assertWhole(TERMS, RUNNING, OPTIONS);
  }

  private void assertWhole(ResourceRequest resources, TaskStatus running, ScriptOptions options)
      throws IOException, SQLException {
    try (Database database = new Database(file())) {
      assertThat(database.unfinished())
          .containsExactly(
              new JobStore.SavedJob(
                  withSlotMillis(6L * Math.max(1, resources.ranks())),
                  spec(resources),
                  CONTROLS,
                  BitSet.valueOf(new long[] {1}),
                  new BitSet(),
                  List.of(running)));
      assertThat(database.stored().batchCommand(7, 0, 0)).contains(batchCommand(options));
      assertThat(database.stored().listings().detail(7, "", 0).orElseThrow().tasks())
          .containsExactly(FAILED, running);
    }
  }

  private void store() throws IOException, SQLException {
    try (Database database = new Database(file())) {
      database.commit(oneJob());
    }
  }

  private static PendingWrites oneJob() {
    PendingWrites changes = new PendingWrites();
    changes.submissions.put(7L, new Submission(spec(TERMS), CONTROLS, batchCommand(OPTIONS)));
    changes.jobs.put(7L, new PendingWrites.JobRow(JOB, CONTROLS));
    Stream.of(FAILED, RUNNING)
        .forEach(task -> changes.tasks.put(new PendingWrites.TaskKey(7, task.ordinal()), task));
    return changes;
  }

  private static AttemptStatus attempt(int number, String reason) {
    return new AttemptStatus(
        0, "1", number, "b", JobStatus.State.FAILED, 3, reason, 1000L * number, 1000L * number + 5);
  }

  private static List<AttemptStatus> attempts(Database database, String text, long aheadMillis)
      throws SQLException {
    Search.Filter filter =
        new Search.Filter(
            text,
            "",
            "",
            Set.of(),
            Optional.empty(),
            Optional.empty(),
            0,
            Search.Filter.END_OF_TIME);
    Search search = Search.of(Search.Subject.ATTEMPTS, filter, 1000).forClockAhead(aheadMillis);
    return ((Findings.Page) database.stored().searches().find(search, 0))
        .rows().stream().map(row -> ((Row.Attempt) row).status()).toList();
  }

  @Test
  void aChangeThatWentThroughTheControllersLogIsWhole() throws IOException, SQLException {
    PendingWrites changes = oneJob();
    changes.attempts.add(new PendingWrites.Attempt(7, attempt(1, "no")));
    try (Database database = new Database(file())) {
      database.commit(ChangeCodec.decode(ChangeCodec.encode(changes)));
      assertThat(attempts(database, "", 0)).containsExactly(attempt(1, "no"));
    }
    assertWhole();
  }

  @Test
  void attemptsAreSearchedAsTextAndByTheAskersClockAndAreBounded()
      throws IOException, SQLException {
    PendingWrites changes = oneJob();
    for (int number = 1; number <= 150; number++) {
      changes.attempts.add(
          new PendingWrites.Attempt(7, attempt(number, number == 140 ? "100% FULL" : "100 x")));
    }
    try (Database database = new Database(file())) {
      database.commit(changes);
      assertThat(attempts(database, "", 0)).hasSize(100).startsWith(attempt(150, "100 x"));
      assertThat(attempts(database, "0% full", 400))
          .containsExactly(attempt(140, "100% FULL").shifted(-400));
      assertThat(attempts(database, "100_x", 0)).isEmpty();
    }
  }

  @Test
  void aJobComesBackAsItWent() throws IOException, SQLException {
    store();
    assertWhole();
    assertThat(Files.getPosixFilePermissions(file()))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void partsSlurmIdsAndConditionsComeBackAsTheyWent() throws IOException, SQLException {
    ResourceRequest resources =
        TERMS.with(
            Map.of("gpu", 2),
            new RankRules(2, 3, 4, 5),
            Optional.of(new JobSignal(10, JobSignal.Target.SCRIPT, 6)));
    Constraints constraints = spec(resources).constraints();
    BatchSpec spec =
        spec(resources)
            .with(
                List.of(
                    new BatchSpec.Part("one", constraints, ArraySpec.NONE, 1, List.of()),
                    new BatchSpec.Part("two", constraints, ArraySpec.parse("1-2"), 0, List.of(0))),
                BitSet.valueOf(new long[] {4}),
                Optional.of(
                    new SlurmJob(
                        OptionalLong.of(SlurmIds.FIRST),
                        new Bytes("n\377"),
                        1,
                        Bytes.of("c"),
                        Bytes.of("/d"),
                        2,
                        3,
                        4,
                        5,
                        6,
                        Map.of("partition", "p'"))));
    JobControls controls =
        new JobControls(
            false,
            false,
            List.of(new Dependency(Dependency.Kind.STARTED, new JobId(4, "b_c", "7"), 2, "9_7")),
            JobControls.Needs.ANY,
            JobControls.IfUnmet.KEEP,
            9,
            BitSet.valueOf(new long[] {2}));
    BatchCommand plain = batchCommand(OPTIONS);
    BatchCommand command = plain.with(plain.program(), List.of(Bytes.of("a b"), new Bytes("\377")));
    PendingWrites changes = new PendingWrites();
    changes.submissions.put(7L, new Submission(spec, controls, command));
    changes.jobs.put(7L, new PendingWrites.JobRow(JOB, controls));
    try (Database database = new Database(file())) {
      database.commit(changes);
    }
    try (Database database = new Database(file())) {
      assertThat(database.unfinished())
          .containsExactly(
              new JobStore.SavedJob(JOB, spec, controls, new BitSet(), new BitSet(), List.of()));
      assertThat(database.stored().batchCommand(7, 0, 1)).contains(command);
      assertThat(database.stored().batchCommand(7, 1, 1).orElseThrow().lastArguments())
          .containsExactly(new Bytes("\377"));
      assertThat(database.stored().listings().numberOfSlurmId(SlurmIds.FIRST + 2)).contains(7L);
      assertThat(database.stored().listings().numberOfSlurmId(SlurmIds.FIRST + 3)).isEmpty();
    }
  }

  @Test
  void aFailedJobKeepsItsCommandForARetryButNotItsEnvironment() throws IOException, SQLException {
    store();
    PendingWrites changes = new PendingWrites();
    changes.jobs.put(
        7L,
        new PendingWrites.JobRow(
            new JobStatus(
                "7@a",
                "",
                "ann",
                "gcc",
                JobStatus.State.FAILED,
                "",
                "b",
                3,
                2,
                JOB.taskCounts(),
                JOB.usage()),
            CONTROLS));
    try (Database database = new Database(file())) {
      database.commit(changes);
      assertThat(database.stored().batchCommand(7, 0, 0).orElseThrow().program())
          .isEqualTo(batchCommand(OPTIONS).program().withEnvironment(Environment.EMPTY));
    }
  }

  /** Each version-N.sql is a dump of what that version wrote, and must never change. */
  private void restore(int version) throws IOException, SQLException {
    try (Sql sql = new Sql(file(), false);
        InputStream dump = getClass().getResourceAsStream("/version-" + version + ".sql")) {
      sql.script(new String(dump.readAllBytes(), UTF_8));
    }
  }

  @Test
  void version1OpensWhole() throws IOException, SQLException {
    restore(1);
    assertWhole(
        new ResourceRequest(1, 0, false, 60_000, 0, 0, false, List.of(), Checkpoint.NONE),
        running(0, List.of()),
        ScriptOptions.DEFAULT);
  }

  @Test
  void version2OpensWhole() throws IOException, SQLException {
    restore(2);
    assertWhole(TERMS, RUNNING, ScriptOptions.DEFAULT);
  }

  @Test
  void aMigrationHappensWholeOrNotAtAllAndALaterVersionIsRefused()
      throws IOException, SQLException {
    store();
    List<String> steps = new ArrayList<>(Schema.MIGRATIONS);
    steps.add("UPDATE jobs SET name = 'new'");
    try (Sql sql = new Sql(file(), false)) {
      assertThatThrownBy(
              () ->
                  Schema.migrate(sql, Stream.concat(steps.stream(), Stream.of("NOT SQL")).toList()))
          .isInstanceOf(SQLException.class);
    }
    assertWhole();
    try (Sql sql = new Sql(file(), false)) {
      Schema.migrate(sql, steps);
      assertThat(sql.list("SELECT name FROM jobs", row -> row.getString(1))).containsExactly("new");
    }
    assertThatThrownBy(() -> new Database(file())).hasMessageContaining("from a later release");
  }

  @Test
  void oldHistoryIsPrunedButNoJobThatHasNotEnded() throws IOException, SQLException {
    store();
    PendingWrites changes = new PendingWrites();
    for (long number = 10; number < 22; number++) {
      changes.jobs.put(
          number,
          new PendingWrites.JobRow(
              new JobStatus(
                  number + "@a",
                  "",
                  "ann",
                  "gcc",
                  JobStatus.State.FINISHED,
                  "",
                  "",
                  0,
                  1,
                  new JobStatus.TaskCounts(100_000, 0, 100_000, 0),
                  new JobStatus.Usage(number, 0, 0, 0, 0, 0)),
              CONTROLS));
    }
    try (Database database = new Database(file())) {
      database.commit(changes);
      assertThat(database.stored().listings().history("", 0, 100))
          .extracting(JobStatus::number)
          .hasSize(10)
          .startsWith(21L)
          .endsWith(12L);
    }
    assertWhole();
  }

  @Test
  void aDamagedFileKeepsItsBytesAndItsLogAfterACrash() throws IOException, SQLException {
    store();
    Path crashed = folder.resolve("crashed.db");
    Path log = folder.resolve("crashed.db-wal");
    PendingWrites changes = new PendingWrites();
    changes.tasks.put(new PendingWrites.TaskKey(7, 0), RUNNING);
    try (Database database = new Database(file())) {
      database.commit(changes);
      Files.copy(Path.of(file() + "-wal"), log);
    }
    byte[] damaged = Files.readAllBytes(file());
    Arrays.fill(damaged, 4096, 3 * 4096, (byte) 'x');
    Files.write(crashed, damaged);
    byte[] logged = Files.readAllBytes(log);
    assertThatThrownBy(() -> new Database(crashed)).hasMessageContaining("malformed");
    assertThat(crashed).hasBinaryContent(damaged);
    assertThat(log).hasBinaryContent(logged);
  }
}
