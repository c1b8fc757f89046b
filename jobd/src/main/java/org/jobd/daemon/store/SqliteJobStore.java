package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The event loop's asynchronous interface to jobs.db. A dedicated thread runs one round at a time:
 * it commits all pending writes with one sync, and then serves the requests that waited for that
 * commit.
 */
public final class SqliteJobStore implements JobStore, AttachedJobs.History {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /**
   * How long a detached job's change, and an attached job's history, may wait to be batched with
   * other writes.
   */
  private static final long RESULT_DELAY_MILLIS = 50;

  private static final long HISTORY_DELAY_MILLIS = 3000;
  private static final long RETRY_MILLIS = 2000;
  private static final int HISTORY_BATCH_SIZE = 2000;
  private static final int MAX_REQUESTS = 20_000;

  /** Runs on the store's thread, and returns the action to run on the event loop afterwards. */
  private interface Operation {
    Runnable run(Database database) throws IOException, SQLException;
  }

  /**
   * A request that is served after the next commit: a read, or just a wait for the commit.
   *
   * @param needsCommit whether the request fails if the commit does, even though the file can be
   *     read
   */
  private record StoreRequest(Operation operation, Consumer<String> failed, boolean needsCommit) {}

  private final EventLoop loop;
  private final Path file;
  private final JobNumbers numbers;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(command -> EventLoop.daemonThread("store", command));
  private final Map<JobStatus.State, Long> endedCounts = new EnumMap<>(JobStatus.State.class);
  private Consumer<List<SavedJob>> restore = unused -> {};
  private PendingWrites pending = new PendingWrites();
  private List<StoreRequest> requests = new ArrayList<>();
  private @Nullable PendingWrites committing;
  private EventLoop.@Nullable Timer timer;
  private long dueMillis = Long.MAX_VALUE;
  private Optional<String> error = Optional.empty();
  private boolean loaded;
  private Optional<Long> nextSlurmId = Optional.empty();

  /** Why this daemon may no longer use the file, or null while it may. */
  private volatile @Nullable String disabledReason;

  /** Only the store's thread touches this. */
  private @Nullable Database database;

  public SqliteJobStore(EventLoop loop, Path state, JobNumbers numbers) {
    this.loop = loop;
    this.file = state.resolve("jobs.db");
    this.numbers = numbers;
  }

  /**
   * Passes the unfinished jobs to the callback as soon as they can be read. SQLite is loaded only
   * if the file exists.
   */
  public void open(Consumer<List<SavedJob>> restorer) {
    restore = restorer;
    loaded = !Files.exists(file);
    if (loaded) {
      restorer.accept(List.of());
    } else {
      commitWithin(0);
    }
  }

  /**
   * Calls back with empty once the unfinished jobs have been restored, or with the error that
   * prevents it.
   */
  public void whenLoaded(Consumer<Optional<String>> done) {
    if (loaded) {
      done.accept(Optional.empty());
    } else {
      add(
          new StoreRequest(
              unused -> () -> done.accept(Optional.empty()),
              why -> done.accept(Optional.of(why)),
              false));
    }
  }

  /**
   * Fails all further reads and writes with this reason, since the file may belong to another
   * daemon.
   */
  public void disable(String reason) {
    disabledReason = reason;
  }

  @Override
  public Optional<String> error() {
    return error;
  }

  /** Returns how many jobs have ended since the daemon started, by final state. */
  public Map<JobStatus.State, Long> endedCounts() {
    return Map.copyOf(endedCounts);
  }

  @Override
  public void put(JobStatus job, JobControls controls) {
    if (job.state().hasEnded()) {
      endedCounts.merge(job.state(), 1L, Long::sum);
    }
    pending.jobs.put(job.number(), new PendingWrites.JobRow(job, controls));
    commitWithin(RESULT_DELAY_MILLIS);
  }

  @Override
  public void put(long job, TaskStatus task) {
    pending.tasks.put(new PendingWrites.TaskKey(job, task.ordinal()), task);
    commitWithin(RESULT_DELAY_MILLIS);
  }

  @Override
  public long nextNumber() {
    return numbers.next();
  }

  @Override
  public void add(JobStatus job, Optional<JobStatus> replaced) {
    replaced.ifPresent(earlier -> endedCounts.merge(earlier.state(), -1L, Long::sum));
    endedCounts.merge(job.state(), 1L, Long::sum);
    pending.addHistory(job.number(), job);
    commitWithin(
        pending.history.size() < HISTORY_BATCH_SIZE ? HISTORY_DELAY_MILLIS : RESULT_DELAY_MILLIS);
  }

  /** Stores a new job. The callback gets the error, if any, in which case the job is not kept. */
  public void submit(JobStatus job, Submission submission, Consumer<Optional<String>> done) {
    if (requests.size() < MAX_REQUESTS) {
      pending.submissions.put(job.number(), submission);
      put(job, submission.controls());
    }
    commit(done);
  }

  /**
   * Commits at once. The callback gets the error, if any, in which case the changes are retried
   * later.
   */
  public void commit(Consumer<Optional<String>> done) {
    add(
        new StoreRequest(
            unused -> () -> done.accept(Optional.empty()),
            why -> done.accept(Optional.of(why)),
            true));
  }

  @Override
  public void commit(
      long job,
      int argumentPosition,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed) {
    readCommand(job, argumentPosition, argumentPosition, done, failed);
  }

  /** Reads a job's command with the arguments of all its tasks. */
  public void wholeCommand(
      long job, Consumer<Optional<BatchCommand>> done, Consumer<String> failed) {
    readCommand(job, 0, Integer.MAX_VALUE, done, failed);
  }

  private void readCommand(
      long job,
      int first,
      int last,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed) {
    add(
        new StoreRequest(
            db -> {
              Optional<BatchCommand> command = db.batchCommand(job, first, last);
              return () -> done.accept(command);
            },
            failed,
            true));
  }

  @Override
  public void afterCommit(Runnable action) {
    pending.afterCommit.add(action);
    commitWithin(RESULT_DELAY_MILLIS);
  }

  @Override
  public void ifKnown(long job, Runnable action) {
    detail(
        job,
        "",
        Query.NO_TASKS,
        reply -> {
          if (reply.detail().isPresent()) {
            action.run();
          }
        });
  }

  /** Answers with the job, or with an empty list if the job is unknown. */
  public void find(long number, Consumer<Reply> answer) {
    JobStatus unwritten = unwritten(number);
    if (unwritten != null && unwritten.state().hasEnded()) {
      loop.soon(() -> answer.accept(Reply.of(List.of(unwritten))));
    } else {
      read(db -> Reply.of(db.find(number).stream().toList()), answer);
    }
  }

  private @Nullable JobStatus unwritten(long number) {
    JobStatus newest = pending.find(number);
    return newest != null || committing == null ? newest : committing.find(number);
  }

  /** Answers with a detached job and a page of its tasks, or with nothing if there is none. */
  public void detail(long number, String task, int firstOrdinal, Consumer<Reply> answer) {
    read(
        db -> db.detail(number, task, firstOrdinal).map(Reply::of).orElse(Reply.of(List.of())),
        answer);
  }

  /** Like {@link #detail} with no tasks, for the job that has a Slurm id. */
  public void findSlurmId(long id, Consumer<Reply> answer) {
    read(
        db -> {
          Optional<Long> number = db.numberOfSlurmId(id);
          Optional<JobDetail> detail =
              number.isEmpty() ? Optional.empty() : db.detail(number.get(), "", Query.NO_TASKS);
          return detail.map(Reply::of).orElse(Reply.of(List.of()));
        },
        answer);
  }

  /** Returns the Slurm id after the last one that earlier daemons gave out. */
  public Optional<Long> nextSlurmId() {
    return nextSlurmId;
  }

  /** Answers with the jobs that have ended, newest first. */
  public void history(Query query, Consumer<Reply> answer) {
    read(
        db ->
            Reply.of(
                db.history(
                    query.owner(), query.sinceMillis(), Math.min(query.count(), Query.MAX_ITEMS))),
        answer);
  }

  /** Answers with detached jobs and their tasks, newest first, until they are over a size. */
  public void account(Query query, long maxBytes, Consumer<Reply> answer) {
    read(
        db ->
            new Reply(
                Optional.empty(),
                Reply.ErrorKind.PERMANENT,
                List.of(),
                db.account(query.owner(), query.sinceMillis(), maxBytes),
                List.of()),
        answer);
  }

  public void usage(long sinceMillis, Consumer<Reply> answer) {
    read(
        db ->
            new Reply(
                Optional.empty(),
                Reply.ErrorKind.PERMANENT,
                List.of(),
                List.of(),
                db.usage(sinceMillis)),
        answer);
  }

  private interface ReplyReader {
    Reply read(Listings listings) throws SQLException;
  }

  private void read(ReplyReader reader, Consumer<Reply> answer) {
    add(
        new StoreRequest(
            db -> {
              Reply reply = reader.read(db.listings());
              return () -> answer.accept(reply);
            },
            why -> answer.accept(Reply.temporaryFailure(why)),
            false));
  }

  private void add(StoreRequest request) {
    if (requests.size() < MAX_REQUESTS) {
      requests.add(request);
      commitWithin(0);
    } else {
      loop.soon(() -> request.failed.accept("too many requests wait for " + file + "; try again"));
    }
  }

  private void commitWithin(long millis) {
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
        committing != null || dueMillis == Long.MAX_VALUE
            ? null
            : loop.after(dueMillis - EventLoop.millis(), this::startRound);
  }

  private void startRound() {
    PendingWrites changes = pending;
    List<StoreRequest> due = requests;
    boolean load = !loaded;
    committing = changes;
    pending = new PendingWrites();
    requests = new ArrayList<>();
    dueMillis = Long.MAX_VALUE;
    thread.execute(() -> runRound(changes, due, load));
  }

  private void runRound(PendingWrites changes, List<StoreRequest> due, boolean load) {
    List<Runnable> results = new ArrayList<>();
    Optional<String> loadError = load ? attempt(this::load, results) : Optional.empty();
    Optional<String> failure =
        loadError.isEmpty()
            ? attempt(
                db -> {
                  db.commit(changes);
                  return () -> {};
                },
                results)
            : loadError;
    for (StoreRequest request : due) {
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

  private Runnable load(Database db) throws SQLException {
    List<SavedJob> saved = db.unfinished();
    long highest = db.highestNumber();
    Optional<Long> slurmId = db.listings().nextSlurmId();
    return () -> {
      loaded = true;
      nextSlurmId = slurmId;
      numbers.skipPast(highest);
      restore.accept(saved);
    };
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
      database = database != null ? database : new Database(file);
      results.add(operation.run(database));
      return Optional.empty();
    } catch (IOException | SQLException | RuntimeException | LinkageError e) {
      closeDatabase();
      return Optional.of(explain(e));
    }
  }

  private String explain(Throwable e) {
    if (e instanceof Database.MovedException) {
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
        ? file
            + " is damaged, and has been left as it is; move it and jobs.db-wal away, and restore a copy if you have one"
        : "cannot use " + file + ": " + cause;
  }

  private void finishRound(
      PendingWrites changes, Optional<String> failure, List<Runnable> results) {
    if (!failure.equals(error)) {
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

  /** Commits the remaining changes. Call it after the event loop has ended. */
  public void close(long deadlineMillis) {
    PendingWrites last = new PendingWrites();
    last.mergeFailed(pending);
    if (committing != null) {
      last.mergeFailed(committing);
    }
    if (loaded) {
      thread.execute(
          () -> {
            if (!last.isEmpty()) {
              attempt(
                  db -> {
                    db.commit(last);
                    return () -> {};
                  },
                  new ArrayList<>());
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
