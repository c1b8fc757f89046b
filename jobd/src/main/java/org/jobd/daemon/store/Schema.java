package org.jobd.daemon.store;

import java.sql.SQLException;
import java.util.List;

/** The database's tables, as migrations from every earlier version. See docs/reference/files.md. */
final class Schema {
  /** Migration N takes version N to N + 1. A migration that has been released must never change. */
  static final List<String> MIGRATIONS =
      List.of(
          """
      CREATE TABLE jobs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, detached INTEGER NOT NULL,
        name TEXT NOT NULL, user TEXT NOT NULL, type TEXT NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, host TEXT NOT NULL,
        status INTEGER NOT NULL, attempts INTEGER NOT NULL,
        tasks INTEGER NOT NULL, running INTEGER NOT NULL,
        finished INTEGER NOT NULL, failed INTEGER NOT NULL,
        submitted_ms INTEGER NOT NULL, wait_ms INTEGER NOT NULL, run_ms INTEGER NOT NULL,
        cpu_us INTEGER NOT NULL, peak_bytes INTEGER NOT NULL, ended_ms INTEGER,
        held INTEGER NOT NULL, cancelled INTEGER NOT NULL, awaited TEXT NOT NULL);
      CREATE INDEX jobs_by_end ON jobs (ended_ms);
      CREATE TABLE plans (
        number INTEGER PRIMARY KEY, hosts TEXT NOT NULL, every_host INTEGER NOT NULL,
        slots INTEGER NOT NULL, queue TEXT NOT NULL, sweep TEXT NOT NULL,
        retries INTEGER NOT NULL, has_sequel INTEGER NOT NULL, work_bytes INTEGER NOT NULL,
        directory BLOB NOT NULL, stdout BLOB NOT NULL, stderr BLOB NOT NULL,
        shared INTEGER NOT NULL, device INTEGER NOT NULL, mount INTEGER NOT NULL,
        inode INTEGER NOT NULL);
      CREATE TABLE works (
        number INTEGER PRIMARY KEY, argv BLOB NOT NULL, environment BLOB NOT NULL,
        script_shell BLOB NOT NULL, script BLOB NOT NULL, umask INTEGER NOT NULL,
        limit_ms INTEGER NOT NULL, sequel BLOB NOT NULL, home BLOB NOT NULL);
      CREATE TABLE tasks (
        number INTEGER NOT NULL, ordinal INTEGER NOT NULL, label TEXT NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, host TEXT NOT NULL, epoch INTEGER NOT NULL,
        status INTEGER NOT NULL, attempts INTEGER NOT NULL, run_ms INTEGER NOT NULL,
        cpu_us INTEGER NOT NULL, peak_bytes INTEGER NOT NULL,
        PRIMARY KEY (number, ordinal)) WITHOUT ROWID;
      """,
          """
      ALTER TABLE plans ADD memory_bytes INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD exclusive INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD limit_ms INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD ranks INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD priority INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD preemptible INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE plans ADD requirements TEXT NOT NULL DEFAULT '';
      ALTER TABLE plans ADD checkpoint_signal TEXT NOT NULL DEFAULT '';
      ALTER TABLE plans ADD checkpoint_ms INTEGER NOT NULL DEFAULT 0;
      UPDATE plans SET limit_ms = works.limit_ms FROM works WHERE works.number = plans.number;
      ALTER TABLE works DROP limit_ms;
      ALTER TABLE tasks ADD excused INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE tasks ADD shares TEXT NOT NULL DEFAULT '';
      """,
          """
          ALTER TABLE works ADD open_mode TEXT NOT NULL DEFAULT 'AUTOMATIC';
          ALTER TABLE works ADD requeue TEXT NOT NULL DEFAULT 'ALLOWED';
          ALTER TABLE works ADD local_ranks INTEGER NOT NULL DEFAULT 0;
          """,
          """
          ALTER TABLE jobs ADD files TEXT NOT NULL DEFAULT 'shared';
          """,
          """
          ALTER TABLE jobs ADD slot_ms INTEGER NOT NULL DEFAULT 0;
          UPDATE jobs SET slot_ms = run_ms WHERE NOT detached;
          UPDATE jobs SET slot_ms = (
            SELECT CAST(total(tasks.run_ms * slots * max(ranks, 1)) AS INTEGER) FROM plans JOIN tasks USING (number)
            WHERE number = jobs.number AND label != 'then') WHERE detached;
          ALTER TABLE jobs ADD needs TEXT NOT NULL DEFAULT 'ALL';
          ALTER TABLE jobs ADD if_unmet TEXT NOT NULL DEFAULT 'CANCEL';
          ALTER TABLE jobs ADD begin_ms INTEGER NOT NULL DEFAULT 0;
          ALTER TABLE jobs ADD cancelled_tasks BLOB NOT NULL DEFAULT x'';
          CREATE INDEX detached_by_end ON jobs (ended_ms) WHERE detached;
          ALTER TABLE plans ADD items TEXT NOT NULL DEFAULT '';
          ALTER TABLE plans ADD min_hosts INTEGER NOT NULL DEFAULT 1;
          ALTER TABLE plans ADD max_hosts INTEGER NOT NULL DEFAULT 10000;
          ALTER TABLE plans ADD ranks_per_host INTEGER NOT NULL DEFAULT 10000;
          ALTER TABLE plans ADD rank_memory_bytes INTEGER NOT NULL DEFAULT 0;
          ALTER TABLE plans ADD warning_signal INTEGER;
          ALTER TABLE plans ADD warning_target TEXT;
          ALTER TABLE plans ADD warning_ms INTEGER;
          ALTER TABLE plans ADD skipped BLOB NOT NULL DEFAULT x'';
          ALTER TABLE works ADD stdin BLOB NOT NULL DEFAULT x'';
          ALTER TABLE works ADD export BLOB NOT NULL DEFAULT x'414c4c';
          ALTER TABLE works ADD argument_bytes INTEGER NOT NULL DEFAULT 0;
          CREATE TABLE arguments (
            number INTEGER NOT NULL, position INTEGER NOT NULL, word BLOB NOT NULL,
            PRIMARY KEY (number, position)) WITHOUT ROWID;
          CREATE TRIGGER delete_arguments AFTER DELETE ON works
            BEGIN DELETE FROM arguments WHERE number = old.number; END;
          ALTER TABLE tasks ADD started_ms INTEGER NOT NULL DEFAULT 0;
          ALTER TABLE tasks ADD ending TEXT;
          CREATE TABLE parts (
            number INTEGER NOT NULL, position INTEGER NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL,
            hosts TEXT NOT NULL, slots INTEGER NOT NULL, queue TEXT NOT NULL, sweep TEXT NOT NULL,
            retries INTEGER NOT NULL, after TEXT NOT NULL, memory_bytes INTEGER NOT NULL,
            exclusive INTEGER NOT NULL, limit_ms INTEGER NOT NULL, ranks INTEGER NOT NULL,
            priority INTEGER NOT NULL, preemptible INTEGER NOT NULL, requirements TEXT NOT NULL,
            checkpoint_signal TEXT NOT NULL, checkpoint_ms INTEGER NOT NULL, items TEXT NOT NULL,
            min_hosts INTEGER NOT NULL, max_hosts INTEGER NOT NULL, ranks_per_host INTEGER NOT NULL,
            rank_memory_bytes INTEGER NOT NULL, warning_signal INTEGER, warning_target TEXT,
            warning_ms INTEGER, PRIMARY KEY (number, position)) WITHOUT ROWID;
          CREATE TABLE slurm_jobs (
            number INTEGER PRIMARY KEY, first_id INTEGER, ids INTEGER NOT NULL, name BLOB NOT NULL,
            uid INTEGER NOT NULL, command BLOB NOT NULL, directory BLOB NOT NULL, tasks INTEGER NOT NULL,
            cpus_per_task INTEGER NOT NULL, tasks_per_node INTEGER NOT NULL, gpus_per_task INTEGER NOT NULL,
            cpu_memory_bytes INTEGER NOT NULL, "partition" TEXT, account TEXT, qos TEXT, comment TEXT);
          CREATE INDEX slurm_jobs_by_id ON slurm_jobs (first_id);
          """,
          "CREATE TABLE origins (number INTEGER PRIMARY KEY, origin BLOB NOT NULL);",
          """
          ALTER TABLE jobs ADD target TEXT NOT NULL DEFAULT '';
          ALTER TABLE jobs ADD build INTEGER;
          CREATE INDEX jobs_by_build ON jobs (build, ended_ms) WHERE build IS NOT NULL;
          CREATE INDEX failed_jobs_by_end ON jobs (ended_ms) WHERE state = 'failed';
          CREATE TABLE attempts (
            number INTEGER NOT NULL, ordinal INTEGER NOT NULL, attempt INTEGER NOT NULL,
            host TEXT NOT NULL, label TEXT NOT NULL, state TEXT NOT NULL, status INTEGER NOT NULL,
            reason TEXT NOT NULL, started_ms INTEGER NOT NULL, ended_ms INTEGER NOT NULL,
            PRIMARY KEY (number, ordinal, attempt, host)) WITHOUT ROWID;
          INSERT INTO attempts
            SELECT number, 0, attempts, host, '', state, status, reason, submitted_ms + wait_ms, ended_ms
            FROM jobs WHERE NOT detached AND ended_ms IS NOT NULL AND (attempts > 0 OR state = 'failed')
              AND host NOT LIKE '%,%' AND host NOT LIKE '%[%';
          INSERT INTO attempts
            SELECT number, ordinal, attempts, host, label, state, status, reason, started_ms, started_ms + run_ms
            FROM tasks WHERE started_ms > 0 AND state IN ('finished', 'failed');
          CREATE INDEX attempts_by_end ON attempts (ended_ms, started_ms);
          CREATE INDEX failed_attempts_by_end ON attempts (ended_ms) WHERE state = 'failed';
          CREATE TABLE builds (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL, command TEXT NOT NULL, user TEXT NOT NULL,
            directory TEXT NOT NULL, state TEXT NOT NULL, status INTEGER NOT NULL, reason TEXT NOT NULL,
            started_ms INTEGER NOT NULL, ended_ms INTEGER NOT NULL, position INTEGER NOT NULL,
            jobs INTEGER NOT NULL, finished INTEGER NOT NULL, failed INTEGER NOT NULL,
            cancelled INTEGER NOT NULL, last_time INTEGER NOT NULL, kept_home TEXT NOT NULL,
            critical_path TEXT NOT NULL);
          CREATE INDEX builds_by_position ON builds (position);
          """);

  private Schema() {}

  /** Applies all outstanding migrations in one transaction. */
  static void migrate(Sql sql, List<String> migrations) throws SQLException {
    int version = sql.list("PRAGMA user_version", row -> row.getInt(1)).get(0);
    if (version > migrations.size()) {
      throw new SQLException(
          "it is of version " + version + ", from a later release; install that again");
    }
    if (version < migrations.size()) {
      sql.transaction(
          () -> {
            for (String migration : migrations.subList(version, migrations.size())) {
              sql.script(migration);
            }
            sql.script("PRAGMA user_version = " + migrations.size());
          });
    }
  }
}
