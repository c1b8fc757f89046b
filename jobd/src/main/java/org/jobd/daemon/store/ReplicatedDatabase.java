package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.jobd.daemon.core.batch.JobStore;

/**
 * The controllers' jobs, as their leader uses them. A commit goes through the log, and reads come
 * from this controller's copy. Even a commit of nothing asks a majority, so no read that follows it
 * can miss the work of a later leader.
 */
final class ReplicatedDatabase implements JobDatabase {
  private final Sql sql;
  private final StoredJobs stored;
  private final SqliteJobStore.ReplicatedLog log;

  ReplicatedDatabase(Path file, SqliteJobStore.ReplicatedLog log) throws SQLException {
    this.sql = new Sql(file, true);
    this.stored = new StoredJobs(sql);
    this.log = log;
  }

  @Override
  public void commit(PendingWrites changes) throws IOException {
    stored.committed(changes);
    byte[] change = ChangeCodec.encode(changes);
    // Once committed, a change that cannot be read would stop every controller for good.
    var unused = ChangeCodec.decode(change);
    log.commit(change);
  }

  @Override
  public List<JobStore.SavedJob> unfinished() throws SQLException {
    return stored.unfinished();
  }

  @Override
  public StoredJobs stored() {
    return stored;
  }

  @Override
  public void close() throws SQLException {
    sql.close();
  }
}
