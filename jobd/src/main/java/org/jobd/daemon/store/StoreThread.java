package org.jobd.daemon.store;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.status.JobStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread behind a {@link SqliteJobStore}. It runs one round at a time: it commits all pending
 * writes with one sync, and then serves the requests that waited for that commit.
 */
final class StoreThread {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long RETRY_MILLIS = 2000;
  private static final int MAX_REQUESTS = 20_000;

  /** Runs on the store's thread, and returns the action to run on the event loop afterwards. */
  interface Operation {
    Runnable run(JobDatabase database) throws IOException, SQLException;
  }

  /**
   * A request that is served after the next commit: a read, or just a wait for the commit.
   *
   * @param needsCommit whether the request fails if the commit does, even though the file can be
   *     read
   */
  record Request(Operation operation, Consumer<String> failed, boolean needsCommit) {}

  private final EventLoop loop;
  private final Path file;
  private final JobDatabase.Opener opener;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(command -> EventLoop.daemonThread("store", command));
  private PendingWrites pending = new PendingWrites();
  private List<Request> requests = new ArrayList<>();
  private @Nullable PendingWrites committing;
  private EventLoop.@Nullable Timer timer;
  private long dueMillis = Long.MAX_VALUE;
  private Optional<String> error = Optional.empty();

  /** What must succeed before anything is written. */
  private Optional<Operation> load = Optional.empty();

  /** Why this daemon may no longer use the file, or null while it may. */
  private volatile @Nullable String disabledReason;

  /** Only the store's thread touches this. */
  private @Nullable JobDatabase database;

  StoreThread(EventLoop loop, Path file, JobDatabase.Opener opener) {
    this.loop = loop;
    this.file = file;
    this.opener = opener;
  }

  /** Has each round begin with the operation, until it has succeeded. */
  void loadFirst(Operation operation) {
    load =
        Optional.of(
            db -> {
              Runnable loaded = operation.run(db);
              return () -> {
                load = Optional.empty();
                loaded.run();
              };
            });
    commitWithin(0);
  }

  boolean isLoaded() {
    return load.isEmpty();
  }

  PendingWrites pending() {
    return pending;
  }

  /** Returns the newest state of a job that may not be on disk yet. */
  @Nullable JobStatus unwritten(long number) {
    JobStatus newest = pending.find(number);
    return newest != null || committing == null ? newest : committing.find(number);
  }

  Optional<String> error() {
    return error;
  }

  void disable(String reason) {
    disabledReason = reason;
  }

  boolean hasRoom() {
    return requests.size() < MAX_REQUESTS && !thread.isShutdown();
  }

  void add(Request request) {
    if (hasRoom()) {
      requests.add(request);
      commitWithin(0);
    } else {
      String reason =
          requireNonNullElse(disabledReason, "too many requests wait for " + file + "; try again");
      loop.soon(() -> request.failed.accept(reason));
    }
  }

  void commitWithin(long millis) {
    long due = EventLoop.millis() + (error.isEmpty() || millis == 0 ? millis : RETRY_MILLIS);
    if (due < dueMillis) {
      dueMillis = due;
      schedule();
    }
  }

  private void schedule() {
    if (timer != null) {
      timer.cancel();
    }
    timer =
        committing != null || dueMillis == Long.MAX_VALUE || thread.isShutdown()
            ? null
            : loop.after(dueMillis - EventLoop.millis(), this::startRound);
  }

  private void startRound() {
    PendingWrites changes = pending;
    List<Request> due = requests;
    Optional<Operation> first = load;
    committing = changes;
    pending = new PendingWrites();
    requests = new ArrayList<>();
    dueMillis = Long.MAX_VALUE;
    thread.execute(() -> runRound(first, changes, due));
  }

  private void runRound(Optional<Operation> first, PendingWrites changes, List<Request> due) {
    List<Runnable> results = new ArrayList<>();
    Optional<String> loadError = first.flatMap(operation -> attempt(operation, results));
    Optional<String> failure = loadError.or(() -> commit(changes));
    for (Request request : due) {
      Optional<String> why =
          loadError.isPresent() || (request.needsCommit && failure.isPresent())
              ? failure
              : attempt(request.operation, results);
      if (why.isPresent()) {
        results.add(() -> request.failed.accept(why.get()));
      }
    }
    loop.soon(() -> finishRound(changes, failure, results));
  }

  private Optional<String> commit(PendingWrites changes) {
    return attempt(
        db -> {
          db.commit(changes);
          return () -> {};
        },
        new ArrayList<>());
  }

  /**
   * Returns the error, if any. After an error the file is reopened, so repairing it needs no
   * restart.
   */
  private Optional<String> attempt(Operation operation, List<Runnable> results) {
    String refusal = disabledReason;
    if (refusal != null) {
      return Optional.of(refusal);
    }
    try {
      database = database != null ? database : opener.open();
      results.add(operation.run(database));
      return Optional.empty();
    } catch (IOException | SQLException | RuntimeException | LinkageError e) {
      closeDatabase();
      return Optional.of(
          Database.explain(
              file,
              e,
              "move it and "
                  + file.getFileName()
                  + "-wal away, and restore a copy if you have one"));
    }
  }

  private void finishRound(
      PendingWrites changes, Optional<String> failure, List<Runnable> results) {
    if (!failure.equals(error) && !thread.isShutdown()) {
      LOG.warn("{}", failure.orElse(file + " can be used again"));
    }
    error = failure;
    committing = null;
    if (failure.isEmpty()) {
      changes.afterCommit.forEach(loop::soon);
    } else {
      pending.mergeFailed(changes);
      commitWithin(RETRY_MILLIS);
    }
    results.forEach(loop::soon);
    schedule();
  }

  /** Drops the pending writes, and fails all requests with this reason. It does not block. */
  void abandon(String reason) {
    disable(reason);
    thread.execute(this::closeDatabase);
    thread.shutdown();
    schedule();
    requests.forEach(request -> loop.soon(() -> request.failed.accept(reason)));
    requests = new ArrayList<>();
  }

  /** Commits the remaining changes. Call it after the event loop has ended. */
  void close(long deadlineMillis) {
    PendingWrites last = new PendingWrites();
    last.mergeFailed(pending);
    if (committing != null) {
      last.mergeFailed(committing);
    }
    if (isLoaded()) {
      thread.execute(
          () -> {
            if (!last.isEmpty()) {
              var unused = commit(last);
            }
            closeDatabase();
          });
    }
    thread.shutdown();
    try {
      var unused =
          thread.awaitTermination(deadlineMillis - EventLoop.millis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void closeDatabase() {
    try {
      if (database != null) {
        database.close();
      }
    } catch (SQLException e) {
      LOG.debug("cannot close {}", file, e);
    }
    database = null;
  }
}
