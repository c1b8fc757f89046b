package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.daemon.io.Inode;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;

/** Opens, updates and prunes jobs.db, or a controller's queue.db. */
final class Database implements JobDatabase {
  private static final JobControls NO_CONTROLS = new JobControls(false, false, List.of());

  /**
   * The size limit of the history, applied separately to attached and to detached jobs. A job
   * weighs 10, or its number of tasks if that is more.
   */
  static final int MAX_HISTORY_WEIGHT = 1_000_000;

  /** The commands of jobs that did not succeed are kept for a retry, up to this size in all. */
  private static final long MAX_RETRY_BYTES = 100 << 20;

  private static final int MAX_BUILDS = 10_000;

  /** A task can be evicted without end, so only its latest attempts are kept. */
  private static final int MAX_ATTEMPTS_OF_A_TASK = 100;

  private static final String DAEMON_DIED = "its daemon died before its end was recorded";

  private static final int PRUNE_AFTER_ROWS = 20_000;

  /**
   * Thrown when the open database or its write-ahead log has been deleted or replaced, so that the
   * next daemon would not read it.
   */
  static final class MovedException extends IOException {
    private static final long serialVersionUID = 1;
  }

  final Sql sql;
  private final StoredJobs stored;
  private final Inode mainFile;
  private final Inode walFile;
  private final long highestAtOpening;
  private int rowsSincePruning = PRUNE_AFTER_ROWS;

  /** Opens or creates the database. A file that is damaged, or is not jobd's, is left unchanged. */
  Database(Path file) throws IOException, SQLException {
    if (!Files.exists(file)) {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }
    mainFile = new Inode(file);
    useInstalledLibrary(file);
    // Check read-only first: closing a writable connection would merge the write-ahead log of a
    // crash into a damaged file.
    if (Files.exists(Path.of(file + "-wal"))) {
      try (Sql reader = new Sql(file, true)) {
        check(reader);
      }
    }
    sql = new Sql(file, false);
    stored = new StoredJobs(sql);
    try {
      check(sql);
      Schema.migrate(sql, Schema.MIGRATIONS);
      sql.script(
          "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 8000000; PRAGMA temp_store = MEMORY");
      highestAtOpening = stored.highestNumber();
      walFile = new Inode(Path.of(file + "-wal"));
    } catch (IOException | SQLException e) {
      sql.close();
      throw e;
    }
  }

  private static void check(Sql sql) throws SQLException {
    String verdict = sql.list("PRAGMA quick_check(1)", row -> row.getString(1)).get(0);
    if (!verdict.equals("ok")) {
      throw new SQLException("malformed: " + verdict);
    }
  }

  /**
   * Points the driver at the installed native library. Otherwise it unpacks a copy at each start,
   * which needs disk space and fails if /tmp is mounted noexec.
   */
  static void useInstalledLibrary(Path file) {
    System.setProperty("org.sqlite.lib.path", System.getProperty("jobd.home", "") + "/lib");
    System.setProperty("org.sqlite.tmpdir", String.valueOf(file.getParent()));
  }

  @Override
  public void commit(PendingWrites changes) throws IOException, SQLException {
    if (!changes.isEmpty()) {
      commit(changes, () -> {});
    }
  }

  /** Commits the changes, and whatever else the caller writes, in one transaction. */
  void commit(PendingWrites changes, Sql.TransactionBody more) throws IOException, SQLException {
    stored.committed(changes);
    // Check before writing too; otherwise a file that is moved back would hold a job whose
    // submission was refused.
    requireUnmoved();
    sql.transaction(
        () -> {
          more.run();
          for (Map.Entry<Long, Submission> job : changes.submissions.entrySet()) {
            PlanRows.write(sql, job.getKey(), job.getValue());
          }

          for (Map.Entry<PendingWrites.TaskKey, TaskStatus> task : changes.tasks.entrySet()) {
            RowCodec.write(sql, task.getKey().job(), task.getValue());
          }
          for (Map.Entry<Long, PendingWrites.JobRow> job : changes.jobs.entrySet()) {
            write(job.getKey(), job.getValue());
          }
          writeHistory(changes);
          rowsSincePruning +=
              changes.history.size()
                  + changes.tasks.size()
                  + changes.submissions.size()
                  + changes.builds.size();
          if (rowsSincePruning >= PRUNE_AFTER_ROWS) {
            prune();
          }
        });
    requireUnmoved();
  }

  private void writeHistory(PendingWrites changes) throws SQLException {
    Set<Long> clashing = new HashSet<>();
    for (JobStatus job : changes.history.values()) {
      // Numbers can repeat if next-job was lost, and history must not replace a job.
      if (job.number() <= highestAtOpening
          && !sql.list(
                  "SELECT 1 FROM jobs WHERE number = ? AND (detached OR ended_ms IS NOT NULL)",
                  row -> true,
                  job.number())
              .isEmpty()) {
        clashing.add(job.number());
      } else {
        RowCodec.write(sql, job.number(), job, false, NO_CONTROLS);
      }
    }
    for (long number : changes.withdrawn) {
      sql.update("DELETE FROM jobs WHERE number = ? AND NOT detached AND ended_ms IS NULL", number);
    }
    for (PendingWrites.Attempt attempt : changes.attempts) {
      if (!clashing.contains(attempt.job())) {
        write(attempt.job(), attempt.status());
      }
    }
    for (BuildStatus build : changes.builds.values()) {
      RowCodec.write(sql, build);
    }
  }

  private void write(long job, AttemptStatus attempt) throws SQLException {
    RowCodec.write(sql, job, attempt);
    if (attempt.number() > MAX_ATTEMPTS_OF_A_TASK) {
      sql.update(
          "DELETE FROM attempts WHERE number = ? AND ordinal = ? AND attempt <= ?",
          job,
          attempt.ordinal(),
          attempt.number() - MAX_ATTEMPTS_OF_A_TASK);
    }
  }

  private void requireUnmoved() throws IOException {
    if (!mainFile.isAtItsPath() || !walFile.isAtItsPath()) {
      throw new MovedException();
    }
  }

  private void write(long number, PendingWrites.JobRow row) throws SQLException {
    RowCodec.write(sql, number, row.status(), true, row.controls());
    if (row.status().state().hasEnded()) {
      sql.update(
          row.status().state() == JobStatus.State.FINISHED
              ? "DELETE FROM works WHERE number = ?"
              : "UPDATE works SET environment = x'' WHERE number = ?",
          number);
      sql.update(
          "UPDATE tasks SET state = 'cancelled' WHERE number = ? AND state = 'queued'", number);
    }
  }

  private void prune() throws SQLException {
    rowsSincePruning = 0;
    sql.update(
        "DELETE FROM builds WHERE number IN (SELECT number FROM builds ORDER BY position DESC LIMIT -1 OFFSET ?)",
        MAX_BUILDS);
    sql.update(
        "DELETE FROM works WHERE number IN (SELECT number FROM (SELECT number, sum(length(script) + length(argv) + argument_bytes) OVER (ORDER BY ended_ms DESC) AS newer FROM works JOIN jobs USING (number) WHERE ended_ms IS NOT NULL) WHERE newer > ?)",
        MAX_RETRY_BYTES);
    String old =
        "SELECT number FROM (SELECT number, sum(max(tasks, 10)) OVER (PARTITION BY detached ORDER BY ended_ms DESC, number DESC) AS newer FROM jobs WHERE ended_ms IS NOT NULL) WHERE newer > ?";
    if (sql.list("SELECT total(max(tasks, 10)) FROM jobs", row -> row.getLong(1)).get(0)
        > MAX_HISTORY_WEIGHT) {
      for (long number : sql.list(old, row -> row.getLong(1), MAX_HISTORY_WEIGHT)) {
        for (String table :
            List.of(
                "jobs", "plans", "parts", "slurm_jobs", "origins", "works", "tasks", "attempts")) {
          sql.update("DELETE FROM " + table + " WHERE number = ?", number);
        }
      }
    }
  }

  @Override
  public List<JobStore.SavedJob> unfinished() throws SQLException {
    failWhatTheLastDaemonLeft();
    // Fail jobs that have no plan. They arise when jobs.db is moved away and the daemon goes on
    // writing their status to the new file.
    sql.update(
        "UPDATE jobs SET state = 'failed', status = 255, running = 0, reason = 'lost with an earlier jobs.db', ended_ms = submitted_ms + wait_ms + run_ms WHERE ended_ms IS NULL AND number NOT IN (SELECT number FROM plans)");
    return stored.unfinished();
  }

  /**
   * Attached jobs and builds end with their daemon. They ran at least until they were last written.
   */
  private void failWhatTheLastDaemonLeft() throws SQLException {
    String left = " WHERE ended_ms IS NULL AND NOT detached";
    sql.transaction(
        () -> {
          sql.update(
              "REPLACE INTO attempts SELECT number, 0, attempts, iif(host LIKE '%,%' OR host LIKE '%[%', '', host), '', 'failed', 255, ?, submitted_ms + wait_ms, submitted_ms + wait_ms + run_ms FROM jobs"
                  + left,
              DAEMON_DIED);
          sql.update(
              "UPDATE jobs SET state = 'failed', status = 255, running = 0, failed = 1, reason = ?, ended_ms = submitted_ms + wait_ms + run_ms"
                  + left,
              DAEMON_DIED);
          sql.update(
              "UPDATE builds SET state = 'failed', status = 255, reason = ?, position = ended_ms WHERE position >= ?",
              DAEMON_DIED,
              Search.Filter.END_OF_TIME);
        });
  }

  @Override
  public StoredJobs stored() {
    return stored;
  }

  /** Words a failure of a database file. The remedy is for a file that is damaged. */
  static String explain(Path file, Throwable e, String remedy) {
    if (e instanceof MovedException) {
      return file
          + " or its -wal was deleted or replaced while in use, so earlier jobs may be forgotten; try again, and jobd will use what is there now";
    }
    if (e instanceof NoSuchFileException) {
      return "cannot write " + file + ": its folder has been deleted; start jobd again";
    }
    String cause = Text.shorten(String.valueOf(e.getMessage()), 200);
    if (cause.matches("(?s).*(SQLITE_FULL|SQLITE_IOERR|No space|quota).*")) {
      return "cannot write " + file + ": its disk is full or failing; free some space there";
    }
    return cause.matches("(?s).*(SQLITE_NOTADB|SQLITE_CORRUPT|malformed).*")
            || e instanceof RuntimeException
        ? file + " is damaged, and has been left as it is; " + remedy
        : "cannot use " + file + ": " + cause;
  }

  @Override
  public void close() throws SQLException {
    sql.close();
  }
}
