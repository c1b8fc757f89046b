package org.jobd.daemon.view;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jobd.daemon.fuse.DescriptorSocket;
import org.jobd.daemon.fuse.FileSystem;
import org.jobd.daemon.fuse.FuseServer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Worker;
import org.jobd.daemon.view.cache.ContentStore;
import org.jobd.daemon.view.cache.NameCache;
import org.jobd.daemon.view.tree.CallerEntry;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.daemon.view.tree.ViewTree;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What all jobs of one user from one host share: the FUSE mount, in which each job has a folder,
 * and the caches of that caller's files. This object is the lock for all of that and for its
 * sessions.
 */
final class ViewMount {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int MAX_QUEUED_STEPS = 100_000;

  /**
   * The kernel drops a file's cached content with its last name. So the folders of this many jobs
   * are left in place after the jobs, and the next compile finds the compiler in memory.
   */
  private static final int KEPT_FOLDERS = 16;

  /** After a pause this long a new build has probably begun, and files may have been edited. */
  private static final long PAUSE_MILLIS = 1000;

  final NameCache names = new NameCache();
  final ContentStore store;

  /** Held while the mount is being made, which the first of several jobs does for all. */
  final Object mounting = new Object();

  private final Path folder;
  private final Worker worker = new Worker("view", MAX_QUEUED_STEPS);
  private final Map<Long, ViewSession> sessions = new LinkedHashMap<>();
  private final Map<Long, Download> downloads = new HashMap<>();
  private final Queue<Long> endedFolders = new ArrayDeque<>();

  /** The user and mount namespaces. Closing them unmounts the file system. */
  private List<Integer> namespaces = List.of();

  private @Nullable FuseServer server;

  /** The only ids that the namespaces have. */
  private ViewTree.@Nullable Owner owner;

  private long lastEndMillis = Long.MIN_VALUE / 2;
  private boolean namesChecked;

  ViewMount(ContentStore store, Path folder) {
    this.store = store;
    this.folder = folder;
  }

  /** Runs the action under the lock, on the mount's own thread. Any thread may call it. */
  void execute(Runnable action) {
    if (!worker.offer(() -> runLocked(action))) {
      LOG.warn("a view is too far behind; is the disk of the state folder stalled?");
    }
  }

  synchronized void runLocked(Runnable action) {
    action.run();
  }

  /**
   * Returns the namespaces for a job with these ids; none if a mount has to be made. A caller's
   * group changes with newgrp.
   */
  synchronized List<Integer> namespacesFor(ViewTree.Owner ids) throws IOException {
    if (!ids.equals(owner)) {
      if (sessions.values().stream()
          .map(ViewSession::tree)
          .anyMatch(tree -> tree != null && tree.owner().equals(owner))) {
        throw new IOException("other jobs of yours are running there with another group");
      }
      close();
      owner = ids;
    }
    return namespaces;
  }

  /** Takes over the two namespaces and the FUSE descriptor of a new mount. */
  synchronized void mounted(List<Integer> descriptors) {
    namespaces = descriptors.subList(0, 2);
    FuseServer started = new FuseServer(descriptors.get(2), this);
    server = started;
    EventLoop.daemonThread(
            "fuse",
            () -> {
              try {
                started.serve(new ViewFileSystem(this));
              } finally {
                unmount(started);
              }
            })
        .start();
  }

  /** Ends the mount once its jobs have ended. A later job makes a new one. */
  void close() {
    unmount(server);
  }

  private synchronized void unmount(@Nullable FuseServer ended) {
    if (ended == server) {
      namespaces.forEach(DescriptorSocket::closeDescriptor);
      namespaces = List.of();
      server = null;
    }
  }

  /** Adds a session. Returns whether the cached names may be too old to guess from. */
  boolean add(ViewSession session) {
    namesChecked &= !sessions.isEmpty() || EventLoop.millis() - lastEndMillis < PAUSE_MILLIS;
    sessions.put(session.number, session);
    return !namesChecked;
  }

  void namesChecked() {
    namesChecked = true;
  }

  void remove(ViewSession session) throws IOException {
    sessions.remove(session.number);
    lastEndMillis = EventLoop.millis();
    endedFolders.add(session.number);
    FuseServer serving = server;
    if (endedFolders.size() > KEPT_FOLDERS && serving != null) {
      String oldest = endedFolders.remove().toString();
      worker.offer(() -> serving.forget(FileSystem.ROOT, oldest));
    }
    // Each waiting read is tried again: it fails if it was that job's, or finds another job to ask.
    List<Runnable> reads = new ArrayList<>();
    List<Download> aborted =
        downloads.values().stream().filter(download -> download.isThrough(session)).toList();
    for (Download download : downloads.values()) {
      reads.addAll(download.waiting);
      download.waiting.clear();
    }
    downloads.values().removeAll(aborted);
    reads.forEach(Runnable::run);
    for (Download download : aborted) {
      download.abort();
    }
  }

  @Nullable ViewSession session(long number) {
    return sessions.get(number);
  }

  Collection<ViewSession> sessions() {
    return sessions.values();
  }

  ContentStore.Key key(CallerEntry entry) {
    return new ContentStore.Key(folder, entry.version());
  }

  /** Fetches a file unless another job is fetching it, and then runs the action. */
  void download(ViewSession session, ViewNode.Origin file, Runnable then)
      throws ViewExitException, IOException {
    long version = file.entry().version();
    Download download = downloads.get(version);
    if (download == null) {
      download =
          new Download(
              session,
              file,
              session.beginStoring(file),
              () -> requireNonNull(downloads.remove(version)).waiting.forEach(Runnable::run));
      downloads.put(version, download);
      download.requestPieces();
    }
    download.waiting.add(then);
  }

  boolean isDownloading() {
    return !downloads.isEmpty();
  }
}
