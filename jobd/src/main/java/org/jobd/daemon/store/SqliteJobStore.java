package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/**
 * The event loop's asynchronous interface to a database of jobs: this host's jobs.db, or the
 * controllers' queue while this host leads them.
 */
public final class SqliteJobStore implements JobStore {

  /**
   * How long a detached job's change, and an attached job's history, may wait to be batched with
   * other writes.
   */
  private static final long RESULT_DELAY_MILLIS = 50;

  private static final long HISTORY_DELAY_MILLIS = 3000;

  private static final int HISTORY_BATCH_SIZE = 2000;

  /** The controllers' log, in one term of its leader. */
  public interface ReplicatedLog {
    /**
     * Blocks until a majority has the change and this controller has applied it.
     *
     * @throws IOException once the store has been abandoned
     */
    void commit(byte[] change) throws IOException;
  }

  private final EventLoop loop;
  private final Path file;
  private final StoreThread thread;
  private final Map<JobStatus.State, Long> endedCounts;
  private Optional<Long> nextSlurmId = Optional.empty();
  private long highestNumber;

  private SqliteJobStore(
      EventLoop loop,
      Path file,
      JobDatabase.Opener opener,
      Map<JobStatus.State, Long> endedCounts) {
    this.loop = loop;
    this.file = file;
    this.thread = new StoreThread(loop, file, opener);
    this.endedCounts = endedCounts;
  }

  /** Returns the store of the jobs that this host keeps for itself. */
  public static SqliteJobStore own(EventLoop loop, Path state) {
    Path file = state.resolve("jobs.db");
    return new SqliteJobStore(
        loop, file, () -> new Database(file), new EnumMap<>(JobStatus.State.class));
  }

  /** Returns a store of the controllers' jobs, whose ends are counted with this store's. */
  public SqliteJobStore replicated(Path copy, ReplicatedLog log) {
    return new SqliteJobStore(loop, copy, () -> new ReplicatedDatabase(copy, log), endedCounts);
  }

  /**
   * Passes the unfinished jobs to the callback as soon as they can be read. SQLite is loaded only
   * if the file exists.
   */
  public void open(Consumer<List<SavedJob>> restore) {
    if (!Files.exists(file)) {
      restore.accept(List.of());
      return;
    }
    thread.loadFirst(
        db -> {
          List<SavedJob> saved = db.unfinished();
          long highest = db.stored().highestNumber();
          Optional<Long> slurmId = db.stored().listings().nextSlurmId();
          return () -> {
            highestNumber = highest;
            nextSlurmId = slurmId;
            restore.accept(saved);
          };
        });
  }

  /**
   * Calls back with empty once the unfinished jobs have been restored, or with the error that
   * prevents it.
   */
  public void whenLoaded(Consumer<Optional<String>> done) {
    if (thread.isLoaded()) {
      done.accept(Optional.empty());
    } else {
      thread.add(
          new StoreThread.Request(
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
    thread.disable(reason);
  }

  /** Gives up a replicated store whose leader's term is over. */
  public void abandon(String reason) {
    thread.abandon(reason);
  }

  /** Commits the remaining changes. Call it after the event loop has ended. */
  public void close(long deadlineMillis) {
    thread.close(deadlineMillis);
  }

  @Override
  public Optional<String> error() {
    return thread.error();
  }

  /** Returns the highest job number that was stored when the file was loaded. */
  public long highestNumber() {
    return highestNumber;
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
    thread.pending().put(job, controls);
    thread.commitWithin(RESULT_DELAY_MILLIS);
  }

  @Override
  public void put(long job, TaskStatus task) {
    thread.pending().put(job, task);
    thread.commitWithin(RESULT_DELAY_MILLIS);
  }

  @Override
  public void put(long job, AttemptStatus attempt) {
    thread.pending().attempts.add(new PendingWrites.Attempt(job, attempt));
    thread.commitWithin(RESULT_DELAY_MILLIS);
  }

  /**
   * Answers a search as far as the database can, which leaves out the jobs and attempts that go on.
   */
  public void search(Search search, Consumer<Reply> answer) {
    thread.add(
        new StoreThread.Request(
            db -> {
              Reply reply =
                  Reply.of(db.stored().searches().find(search, System.currentTimeMillis()));
              return () -> answer.accept(reply);
            },
            why -> answer.accept(Reply.temporaryFailure(why)),
            false));
  }

  /** Returns this store as the history of attached jobs. */
  public AttachedJobs.History history(JobNumbers numbers) {
    return new AttachedJobs.History() {
      @Override
      public long nextNumber() {
        return numbers.next();
      }

      @Override
      public void add(JobStatus job, List<AttemptStatus> attempts, Optional<JobStatus> replaced) {
        replaced
            .filter(earlier -> earlier.state().hasEnded())
            .ifPresent(earlier -> endedCounts.merge(earlier.state(), -1L, Long::sum));
        if (job.state().hasEnded()) {
          endedCounts.merge(job.state(), 1L, Long::sum);
        }
        thread.pending().addHistory(job, attempts);
        // A crash must neither miss a job that it kills, nor count as killed one that had ended.
        boolean mayWait =
            job.state().hasEnded()
                && replaced.isEmpty()
                && thread.pending().history.size() < HISTORY_BATCH_SIZE;
        thread.commitWithin(mayWait ? HISTORY_DELAY_MILLIS : RESULT_DELAY_MILLIS);
      }

      @Override
      public void withdraw(long number) {
        thread.pending().withdraw(number);
        thread.commitWithin(RESULT_DELAY_MILLIS);
      }

      @Override
      public void put(BuildStatus build) {
        thread.pending().put(build);
        thread.commitWithin(
            build.state().hasEnded() && build.jobs().total() > 0
                ? RESULT_DELAY_MILLIS
                : HISTORY_DELAY_MILLIS);
      }
    };
  }

  /** Stores a new job. The callback gets the error, if any, in which case the job is not kept. */
  public void submit(JobStatus job, Submission submission, Consumer<Optional<String>> done) {
    if (thread.hasRoom()) {
      thread.pending().submissions.put(job.number(), submission);
      put(job, submission.controls());
    }
    commit(done);
  }

  /**
   * Commits at once. The callback gets the error, if any, in which case the changes are retried
   * later.
   */
  public void commit(Consumer<Optional<String>> done) {
    thread.add(
        new StoreThread.Request(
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
    thread.add(
        new StoreThread.Request(
            db -> {
              Optional<BatchCommand> command = db.stored().batchCommand(job, first, last);
              return () -> done.accept(command);
            },
            failed,
            true));
  }

  @Override
  public void afterCommit(Runnable action) {
    thread.pending().afterCommit.add(action);
    thread.commitWithin(RESULT_DELAY_MILLIS);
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
    JobStatus unwritten = thread.unwritten(number);
    if (unwritten != null && unwritten.state().hasEnded()) {
      loop.soon(() -> answer.accept(Reply.of(List.of(unwritten))));
    } else {
      read(db -> Reply.of(db.find(number).stream().toList()), answer);
    }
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
    thread.add(
        new StoreThread.Request(
            db -> {
              Reply reply = reader.read(db.stored().listings());
              return () -> answer.accept(reply);
            },
            why -> answer.accept(Reply.temporaryFailure(why)),
            false));
  }
}
