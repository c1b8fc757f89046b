package org.jobd.daemon.transfer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * The submitting host's side of a job's views. It passes each view's queries to the launcher and
 * the answers back, and holds the job's output until the view's changes have been committed.
 */
public final class ViewRelay {
  private final MemoryBudget memory;
  private final Launcher launcher;

  /** For each query that the launcher has yet to answer, the view that asked. */
  private final Queue<View> askers = new ArrayDeque<>();

  private @Nullable View committing;

  public ViewRelay(MemoryBudget memory, Launcher launcher) {
    this.memory = memory;
    this.launcher = launcher;
  }

  /** Begins to serve the view of one attempt. */
  public View open(JobPort command, Consumer<Event> events) {
    return new View(command, events);
  }

  public void answered(FromLauncher.ViewAnswer answer) {
    View asker = answer.last() ? askers.poll() : askers.peek();
    if (asker == null) {
      throw new MalformedFrameException("a view was answered unasked");
    }
    asker.unanswered -= answer.last() ? 1 : 0;
    asker.command.send(new ToJob.ViewAnswer(answer.last(), answer.data()));
  }

  public void committed(FromLauncher.ViewCommitted answer) {
    View view = committing;
    committing = null;
    if (view == null) {
      throw new MalformedFrameException("a view was committed unasked");
    }
    String path = answer.path().toString();
    if (answer.stale()) {
      view.leave(new ViewExit(ViewExit.Cause.STALE, path));
    } else if (answer.error().isPresent()) {
      String error = answer.error().get().toLowerCase(Locale.ROOT);
      view.leave(
          new ViewExit(ViewExit.Cause.COMMIT_ERROR, path.isEmpty() ? error : path + ": " + error));
    } else {
      view.events.accept(new Event.Committed());
    }
  }

  /** One attempt's view. */
  public final class View {
    private final JobPort command;
    private final Consumer<Event> events;
    private final HeldOutput output = new HeldOutput(memory, launcher);
    private FromJob.@Nullable ViewDone done;
    private int unanswered;
    private boolean mayHaveStagedFiles;

    private View(JobPort command, Consumer<Event> events) {
      this.command = command;
      this.events = events;
    }

    public void output(FromJob.Output piece, Runnable delivered) {
      if (output.tryAdd(piece)) {
        delivered.run();
      } else {
        leave(new ViewExit(ViewExit.Cause.OUTPUT));
      }
    }

    public void received(FromJob message) {
      if (message instanceof FromJob.ViewQuery query) {
        if (unanswered >= FromJob.ViewQuery.MAX_UNANSWERED) {
          throw new MalformedFrameException("a view sent too many queries at once");
        }
        mayHaveStagedFiles = true;
        ask(new ToLauncher.ViewQuery(query.data()));
      } else if (message instanceof FromJob.LeftView left) {
        leave(left.exit());
      } else if (message instanceof FromJob.ViewDone viewDone) {
        done = viewDone;
      }
    }

    private void ask(ToLauncher.ViewQuery query) {
      unanswered++;
      askers.add(this);
      launcher.order(query);
    }

    public void leave(ViewExit exit) {
      events.accept(new Event.LeftView(exit));
    }

    /** Returns the event for the command's end. */
    public Event exited(Result result) {
      return done == null || result.ending() == Result.Ending.ABANDONED
          ? new Event.Exited(result, false, Optional.empty())
          : new Event.ViewDone(
              result,
              done.changes().changes().stream()
                  .flatMap(change -> change.changedPath().stream())
                  .toList(),
              done.movedBytes());
    }

    public void commit() {
      committing = this;
      mayHaveStagedFiles = false;
      launcher.order(new ToLauncher.CommitView(requireNonNull(done).changes()));
    }

    public void showOutput() {
      output.show();
    }

    public void close() {
      output.close();
      if (mayHaveStagedFiles) {
        ask(ToLauncher.ViewQuery.discard());
      }
    }
  }
}
