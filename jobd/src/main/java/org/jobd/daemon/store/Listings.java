package org.jobd.daemon.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/** The queries on jobs.db that answer users. */
record Listings(Sql sql) {
  private static final String DETACHED = "SELECT * FROM jobs JOIN plans USING (number) WHERE ";

  Optional<JobStatus> find(long number) throws SQLException {
    return sql.list("SELECT * FROM jobs WHERE number = ?", RowCodec::job, number).stream()
        .findFirst();
  }

  /** Returns the newest job that has had a Slurm id, since the ids come round again. */
  Optional<Long> numberOfSlurmId(long id) throws SQLException {
    return sql
        .list(
            "SELECT number FROM slurm_jobs WHERE first_id BETWEEN ?1 - ?2 AND ?1 AND first_id + ids > ?1 ORDER BY number DESC LIMIT 1",
            row -> row.getLong(1),
            id,
            ArraySpec.MAX_TASKS)
        .stream()
        .findFirst();
  }

  /** Returns the Slurm id after the last that was given out, if any was. */
  Optional<Long> nextSlurmId() throws SQLException {
    return sql
        .list(
            "SELECT first_id + ids FROM slurm_jobs WHERE first_id IS NOT NULL ORDER BY number DESC LIMIT 1",
            row -> row.getLong(1))
        .stream()
        .findFirst();
  }

  /**
   * Returns a detached job with a page of its tasks, which starts no sooner than the named ones.
   */
  Optional<JobDetail> detail(long number, String task, int firstOrdinal) throws SQLException {
    return sql
        .list(DETACHED + "number = ?", row -> detail(row, task, firstOrdinal), number)
        .stream()
        .findFirst();
  }

  /** Only for a job that has ended does this say which tasks have. The core knows it for others. */
  private JobDetail detail(ResultSet row, String task, int firstOrdinal) throws SQLException {
    long number = row.getLong("number");
    JobStatus job = RowCodec.job(row);
    BatchSpec spec = PlanRows.spec(sql, row);
    BitSet selected = spec.select(task);
    BitSet ended = new BitSet();
    BitSet succeeded = (BitSet) spec.skipped().clone();
    if (job.state().hasEnded()) {
      ended.set(0, spec.tasks());
      succeeded.or(
          job.state() == JobStatus.State.FINISHED ? ended : ordinals(number, "state = 'finished'"));
    }
    List<TaskStatus> tasks =
        sql.list(
            "SELECT * FROM tasks WHERE number = ? AND ordinal BETWEEN ? AND ? ORDER BY ordinal LIMIT ?",
            RowCodec::task,
            number,
            Math.max(firstOrdinal, selected.nextSetBit(0)),
            task.isEmpty() ? spec.tasks() : selected.length() - 1,
            Query.MAX_ITEMS);
    return new JobDetail(
        job, spec, RowCodec.controls(row), ended, succeeded, PlanRows.outputs(row), tasks, task);
  }

  BitSet ordinals(long number, String condition) throws SQLException {
    BitSet ordinals = new BitSet(0);
    sql.list(
            "SELECT ordinal FROM tasks WHERE number = ? AND " + condition,
            task -> task.getInt(1),
            number)
        .forEach(ordinals::set);
    return ordinals;
  }

  /** Returns detached jobs with their tasks, the newest first, until they are over a size. */
  List<JobDetail> account(String user, long sinceMillis, long maxBytes) throws SQLException {
    List<JobDetail> details = new ArrayList<>();
    long bytes = 0;
    for (long number :
        sql.list(
            "SELECT number FROM jobs WHERE detached AND (ended_ms IS NULL OR ended_ms >= ?2) AND (?1 = '' OR user = ?1) ORDER BY number DESC LIMIT ?3",
            row -> row.getLong(1),
            user,
            sinceMillis,
            Query.MAX_ITEMS)) {
      Optional<JobDetail> detail = bytes > maxBytes ? Optional.empty() : detail(number, "", 0);
      detail.ifPresent(details::add);
      bytes += detail.map(JobDetail::sizeBytes).orElse(0L);
    }
    return details;
  }

  /** Returns the jobs that have ended, newest first. An empty user means all users. */
  List<JobStatus> history(String user, long sinceMillis, int count) throws SQLException {
    return sql.list(
        "SELECT * FROM jobs WHERE ended_ms >= ?3 AND (?1 = '' OR user = ?1) ORDER BY ended_ms DESC, number DESC LIMIT ?2",
        RowCodec::job,
        user,
        count,
        sinceMillis);
  }

  /** Counts the jobs that have started, and have not ended before a time. */
  List<Reply.UserUsage> usage(long sinceMillis) throws SQLException {
    return sql.list(
        "SELECT user, count(*), sum(slot_ms), sum(cpu_us) FROM jobs WHERE attempts > 0 AND ((detached AND ended_ms IS NULL) OR ended_ms >= ?) GROUP BY user LIMIT ?",
        row ->
            new Reply.UserUsage(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4)),
        sinceMillis,
        Query.MAX_ITEMS);
  }
}
