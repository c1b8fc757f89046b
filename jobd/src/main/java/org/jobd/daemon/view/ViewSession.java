package org.jobd.daemon.view;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jobd.daemon.view.cache.ContentStore;
import org.jobd.daemon.view.tree.ChangeSet;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewLimits;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.daemon.view.tree.ViewTree;
import org.jobd.jsh.job.FileChange;
import org.jobd.jsh.job.ViewChanges;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job's view, from before the job starts until its changes have been sent. Its methods are
 * called under its mount's lock.
 */
final class ViewSession {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int ID_BITS = 24;

  /** Leaves room for both in one frame. */
  private static final int MAX_LIST_BYTES = 4 << 20;

  /** A request of the kernel that may have to wait for the caller. */
  interface Retry {
    /** Returns the action that tries the request again. The session's end does so too. */
    Runnable park();
  }

  final long number;
  final CallerClient caller;
  final NameResolver names;

  /** Completes with the caller's ids once the job may start, or is cancelled if it never may. */
  final CompletableFuture<ViewTree.Owner> ready = new CompletableFuture<>();

  private final ViewMount mount;
  private final ViewOptions options;
  private final ViewLimits limits;
  private final Consumer<FromJob> submitter;
  private final Runnable onClose;
  private final Set<Runnable> parked = new LinkedHashSet<>();
  private final List<ContentStore.Key> secrets = new ArrayList<>();
  private @Nullable ViewTree tree;
  private long movedBytes;
  private boolean closed;

  /** The session calls both callbacks under the lock, so they must only post to the event loop. */
  ViewSession(
      long number,
      ViewMount mount,
      ToJob.StartInView start,
      ViewLimits limits,
      Consumer<FromJob> submitter,
      Runnable onClose) {
    this.number = number;
    this.mount = mount;
    this.options = start.options();
    this.limits = limits;
    this.submitter = submitter;
    this.onClose = onClose;
    this.caller = new CallerClient(submitter);
    this.names = new NameResolver(this, mount.names, start.launch(), options);
  }

  /** Returns the FUSE id of the root of the session with this number. */
  static long firstId(long number) {
    return number << ID_BITS;
  }

  static long numberOf(long id) {
    return id >>> ID_BITS;
  }

  void begin() {
    boolean everything = mount.add(this) || options.refresh();
    names.prefetch(
        everything,
        start -> {
          if (everything) {
            mount.namesChecked();
          }
          tree =
              new ViewTree(
                  firstId(number), start.owner(), start.root(), limits, names::isShareable);
          ready.complete(start.owner());
        });
  }

  /** Returns null before the job may start, and once the session has ended. */
  @Nullable ViewTree tree() {
    return tree;
  }

  /** Runs a step. If it fails, the job leaves its view, and false is returned. */
  boolean attempt(ViewStep step) {
    if (closed) {
      return false;
    }
    try {
      step.run();
      return true;
    } catch (ViewExitException e) {
      if (e.exit().cause() == ViewExit.Cause.CACHED_FILE) {
        mount.names.expectChange(e.path());
      }
      leave(e.exit());
    } catch (IOException | MalformedFrameException e) {
      leave(
          new ViewExit(
              ViewExit.Cause.VIEW_ERROR, String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT)));
    } catch (RuntimeException e) {
      LOG.error("internal error; please report it", e);
      leave(new ViewExit(ViewExit.Cause.VIEW_ERROR, "an internal error; see jobd's log there"));
    }
    return false;
  }

  Retry retryLater(Runnable request) {
    return () -> {
      parked.add(request);
      return () -> {
        parked.remove(request);
        request.run();
      };
    };
  }

  /** Returns whether the job may be held up by its view, and so is not to be taken for idle. */
  boolean isWaiting() {
    return caller.isWaiting() || mount.isDownloading();
  }

  ContentStore.Writer beginStoring(ViewNode.Origin file) throws ViewExitException, IOException {
    ContentStore.Key key = mount.key(file.entry());
    if (file.entry().isSecret()) {
      secrets.add(key);
    }
    movedBytes += names.isInWorkingDirectory(file.path()) ? file.entry().size() : 0;
    return mount.store.create(key, file.path(), file.entry().size(), file.entry().isSecret());
  }

  void store(ViewNode.Origin file, ByteBuffer content) throws ViewExitException, IOException {
    if (!mount.store.has(mount.key(file.entry()))) {
      try (ContentStore.Writer writer = beginStoring(file)) {
        writer.append(content);
        writer.finish();
      }
    }
  }

  /** Has the caller confirm the guesses so far, so that a job with a wrong one stops early. */
  void confirmGuesses() {
    SortedMap<String, Long> unchecked = tree == null ? null : tree.readSet().takeUnchecked();
    if (unchecked != null && !unchecked.isEmpty()) {
      names.confirm(unchecked, () -> {});
    }
  }

  /** Has the caller confirm every name again, since the job may be waiting for one to change. */
  void confirmAll() {
    if (tree != null) {
      names.confirm(tree.readSet().all(), () -> {});
    }
  }

  /** The job's last process has ended. */
  void jobEnded(boolean succeeded) throws ViewExitException, IOException {
    ViewTree files = requireNonNull(tree);
    if (!succeeded && !options.commitFailure()) {
      // If a wrong guess has caused the failure, the job deserves another view.
      names.confirm(files.readSet().all(), this::close);
      return;
    }
    ChangeSet changeSet = new ChangeSet(files, names.target());
    ViewChanges changes =
        new ViewChanges(
            CallerClient.encode(NameResolver.questions(files.readSet().all())), changeSet.steps());
    long stepBytes = 0;
    for (FileChange step : changes.changes()) {
      stepBytes += 32 + step.path().latin1().length() + step.other().latin1().length();
      step.changedPath().ifPresent(path -> mount.names.changed(path.latin1()));
    }
    if (Math.max(stepBytes, changes.readSet().latin1().length()) > MAX_LIST_BYTES) {
      throw new ViewExitException(ViewExit.Cause.TOO_LARGE, "the list of its files");
    }
    movedBytes += changeSet.staged().stream().mapToLong(file -> file.content().size()).sum();
    new Staging(
            caller,
            changeSet.staged(),
            () -> {
              submitter.accept(new FromJob.ViewDone(changes, movedBytes));
              close();
            })
        .sendPieces();
  }

  void leave(ViewExit exit) {
    if (!closed) {
      submitter.accept(new FromJob.LeftView(exit));
      close();
    }
  }

  /** Every request of the job is answered now, or even KILL could not end it. */
  void close() {
    if (closed) {
      return;
    }
    closed = true;
    ViewTree files = tree;
    tree = null;
    ready.cancel(false);
    onClose.run();
    List.copyOf(parked).forEach(Runnable::run);
    try {
      mount.remove(this);
      if (files != null) {
        files.close();
      }
      for (ContentStore.Key secret : secrets) {
        mount.store.remove(secret);
      }
    } catch (IOException e) {
      LOG.warn("cannot clear a view's files away: {}", e.toString());
    }
  }
}
