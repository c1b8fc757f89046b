package org.jobd.jsh.cli.jobctl;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToLauncher;

/**
 * Prints a detached job's output files. The caller's launcher reads the files, so they are read
 * with that user's permissions. Each pass over the tasks prints only what is new.
 */
final class LogReader {
  /**
   * An output file to print.
   *
   * @param host the host that wrote the file; empty if failing to read the file is not an error
   */
  private record LogFile(Bytes path, String host, int fd) {}

  private final Cluster cluster;
  private final Caller caller;
  private final JobId id;
  private final boolean follow;
  private final LogProgress progress;
  private final Queue<LogFile> pendingFiles = new ArrayDeque<>();
  private final Map<LogFile, String> readErrors = new LinkedHashMap<>();
  private final Set<Integer> seenRunning = new HashSet<>();

  /** Every task with a lower ordinal has ended and been printed in full. */
  private int firstIncompleteTask;

  private boolean jobEnded;

  /** Why the job's host did not answer the last query, if it did not. */
  private Optional<String> lastError = Optional.empty();

  LogReader(Cluster cluster, Caller caller, JobId id, boolean follow, LogProgress progress) {
    this.cluster = cluster;
    this.caller = caller;
    this.id = id;
    this.follow = follow;
    this.progress = progress;
    this.firstIncompleteTask = progress.firstTask();
  }

  /** Prints the output of the tasks from this ordinal on, fetching a page of tasks at a time. */
  void printTasksFrom(int first) {
    boolean firstPage = first == firstIncompleteTask;
    cluster.ask(
        id.host(),
        Query.forJob(Query.Verb.SHOW, caller.requester(), id).withCount(first),
        reply -> {
          if (follow && reply.isUnanswered()) {
            askAgain(reply, first);
            return;
          }
          lastError = Optional.empty();
          if (reply.failed() || reply.detail().isEmpty()) {
            Jobctl.fail(
                caller,
                reply.failed()
                    ? reply.error().orElseThrow()
                    : id + " is not a detached job, so its output went to its caller");
            return;
          }
          JobDetail job = reply.detail().get();
          jobEnded = job.hasSelectionEnded() && (firstPage || jobEnded);
          job.selectedTasks().forEach(task -> queueFiles(job, task));
          List<TaskStatus> tasks = job.tasks();
          printPendingFiles(
              tasks.size() == Query.MAX_ITEMS
                  ? () -> printTasksFrom(tasks.get(tasks.size() - 1).ordinal() + 1)
                  : () -> finishPass(reply.selected()));
        });
  }

  private void askAgain(Reply failure, int first) {
    if (!failure.error().equals(lastError)) {
      caller.printError("jobctl", failure.error().orElseThrow() + "; still waiting");
    }
    lastError = failure.error();
    caller.after(JobWaiter.RETRY_MILLIS, () -> printTasksFrom(first));
  }

  private void queueFiles(JobDetail job, TaskStatus task) {
    firstIncompleteTask += task.ordinal() == firstIncompleteTask && task.state().hasEnded() ? 1 : 0;

    Bytes stdout = job.path(job.outputs().stdout(), task.ordinal(), task.host());
    Bytes stderr = job.path(job.outputs().stderr(), task.ordinal(), task.host());
    // A task that has only just started may not yet have created or truncated its files.
    boolean justStarted =
        follow && task.state() == JobStatus.State.RUNNING && seenRunning.add(task.ordinal());
    String host =
        task.label().equals(TaskStatus.EPILOG) || (follow && !task.state().hasEnded())
            ? ""
            : task.host();
    if (task.attempts() > 0 && !justStarted) {
      pendingFiles.add(new LogFile(stdout, host, 1));
      if (!stderr.equals(stdout)) {
        pendingFiles.add(new LogFile(stderr, host, 2));
      }
    }
  }

  private void printPendingFiles(Runnable next) {
    LogFile logFile = pendingFiles.peek();
    if (logFile == null) {
      next.run();
      return;
    }
    caller.fetch(
        logFile.path,
        progress.offset(logFile.path),
        ToLauncher.Fetch.MAX_BYTES,
        chunk -> {
          int count = chunk.data().remaining();
          if (count > 0) {
            progress.print(logFile.path, logFile.fd, chunk.data());
          }
          if (chunk.error().isPresent()
              && !logFile.host.isEmpty()
              && readErrors.size() < Query.MAX_ITEMS) {
            readErrors.put(logFile, chunk.error().get().toLowerCase(Locale.ROOT));
          }
          if (count < ToLauncher.Fetch.MAX_BYTES) {
            pendingFiles.remove();
          }
          printPendingFiles(next);
        });
  }

  private void finishPass(JobStatus job) {
    if (follow && !jobEnded) {
      // The next daemon must come upon the unreadable files again, to print them at the end.
      if (readErrors.isEmpty()) {
        progress.advanceTo(firstIncompleteTask);
      }
      if (!caller.isGone()) {
        cluster.ask(Query.Verb.AWAIT, caller, id, this::beginPass);
      }
    } else if (readErrors.isEmpty()) {
      if (job.attempts() == 0) {
        caller.printError("jobctl", job.id() + " has not run: " + job.reason());
      }
      caller.exit(0);
    } else {
      readOnRemoteHost();
    }
  }

  private void beginPass(Reply awaited) {
    if (awaited.failed()) {
      // The pass will meet the same failure and report it, unless that is over.
      caller.after(JobWaiter.RETRY_MILLIS, () -> printTasksFrom(firstIncompleteTask));
    } else {
      printTasksFrom(firstIncompleteTask);
    }
  }

  /**
   * Prints the files that could not be read here, by running cat on the host that wrote them. Fails
   * if they are on several hosts.
   */
  private void readOnRemoteHost() {
    LogFile first = readErrors.keySet().iterator().next();
    if (readErrors.keySet().stream().allMatch(logFile -> logFile.host.equals(first.host))) {
      List<Bytes> argv =
          Stream.concat(
                  Stream.of(new Bytes("cat")),
                  readErrors.keySet().stream().map(LogFile::path).distinct())
              .toList();
      Launch.Streams streams =
          new Launch.Streams(
              Launch.StreamKind.DEV_NULL,
              Launch.StreamKind.PIPE,
              Launch.StreamKind.PIPE,
              TerminalSize.NONE);
      Launch launch =
          new Launch(
              new Program(argv, Environment.EMPTY, Bytes.EMPTY),
              0,
              0,
              streams,
              Launch.Location.of(new Bytes("/")));
      progress.stopBeingResumable();
      caller.run(Request.withNoSlot("jobctl log " + id, caller.user(), first.host, launch));
    } else {
      Jobctl.fail(
          caller,
          "cannot read "
              + first.path
              + " here ("
              + readErrors.get(first)
              + "), nor "
              + (readErrors.size() - 1)
              + " more; read them where they are, as with `jsh -H "
              + first.host
              + " -C / cat FILE`");
    }
  }
}
