package org.jobd.daemon.store;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.text.Bytes;

/** Reads what the scheduler needs from a database of jobs. */
final class StoredJobs {
  private final Sql sql;

  /** Caches the last command read, since all tasks of an array need the same command. */
  private long cachedNumber = -1;

  private Optional<BatchCommand> cachedCommand = Optional.empty();

  StoredJobs(Sql sql) {
    this.sql = sql;
  }

  Listings listings() {
    return new Listings(sql);
  }

  Searches searches() {
    return new Searches(sql);
  }

  long highestNumber() throws SQLException {
    return sql.list(
            "SELECT max(number) FROM (SELECT max(number) AS number FROM jobs UNION ALL SELECT max(number) FROM builds)",
            row -> row.getLong(1))
        .get(0);
  }

  List<JobStore.SavedJob> unfinished() throws SQLException {
    return sql.list(
        "SELECT * FROM jobs JOIN plans USING (number) WHERE ended_ms IS NULL ORDER BY number",
        row -> {
          long number = row.getLong("number");
          return new JobStore.SavedJob(
              RowCodec.job(row),
              PlanRows.spec(sql, row),
              RowCodec.controls(row),
              listings().ordinals(number, "state NOT IN ('queued', 'running')"),
              listings().ordinals(number, "state = 'finished'"),
              sql.list(
                  "SELECT * FROM tasks WHERE number = ? AND state IN ('queued', 'running')",
                  RowCodec::task,
                  number));
        });
  }

  /** Returns a job's command with those of its last arguments that are at these positions. */
  Optional<BatchCommand> batchCommand(long number, int first, int last) throws SQLException {
    if (number != cachedNumber) {
      cachedCommand =
          sql
              .list(
                  "SELECT * FROM works JOIN plans USING (number) WHERE number = ?",
                  PlanRows::batchCommand,
                  number)
              .stream()
              .findFirst();
      cachedNumber = number;
    }
    List<Bytes> arguments =
        sql.list(
            "SELECT word FROM arguments WHERE number = ? AND position BETWEEN ? AND ? ORDER BY position",
            row -> Sql.bytes(row, "word"),
            number,
            first,
            last);
    return cachedCommand.map(command -> command.with(command.program(), arguments));
  }

  /**
   * Must be told of each commit, which may erase the cached command or prune any that has ended.
   */
  void committed(PendingWrites changes) {
    if (changes.jobs.values().stream().anyMatch(row -> row.status().state().hasEnded())) {
      cachedNumber = -1;
      cachedCommand = Optional.empty();
    }
  }
}
