package org.jobd.daemon.store;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jobd.daemon.core.batch.JobStore;

/** Where a {@link SqliteJobStore} keeps its jobs. The methods block, and one thread calls them. */
interface JobDatabase extends AutoCloseable {
  /** Opens the database, or opens it again after a failure. */
  interface Opener {
    JobDatabase open() throws IOException, SQLException;
  }

  /** Once this returns, the changes are durable and {@link #stored} shows them. */
  void commit(PendingWrites changes) throws IOException, SQLException;

  /** Returns the jobs that have not ended. */
  List<JobStore.SavedJob> unfinished() throws SQLException;

  StoredJobs stored();

  @Override
  void close() throws SQLException;
}
