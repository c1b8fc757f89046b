package org.jobd.daemon.view.tree;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jobd.daemon.fuse.Attributes;
import org.jobd.daemon.fuse.FileSystem;
import org.jobd.jsh.job.FileChange;
import org.jobd.jsh.job.ViewExit;
import org.jspecify.annotations.Nullable;

/**
 * The files of one job's view. The tree starts as the caller's root alone, and grows as the job
 * looks names up. Changes stay in it. A change that could not be made faithfully on the caller's
 * host later is refused, and the job must then leave the view.
 */
public final class ViewTree {
  /** jobd-view mounts the executing host's own over these. mount.c has the same list. */
  private static final Set<String> HOST_DIRECTORIES = Set.of("/proc", "/sys");

  private static final Set<String> HOST_DEVICES =
      Set.of("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty");

  /** The C library reads the files under /etc itself if it cannot reach nscd. */
  private static final Set<String> NSCD_SOCKETS =
      Set.of("/run/nscd/socket", "/var/run/nscd/socket");

  /** A generous guess at the memory of one name, beyond its path. */
  private static final int NAME_BYTES = 400;

  private static final int STICKY = 01000;

  /** The caller's user and group, which the job has too. */
  public record Owner(int uid, int gid) {}

  private final long firstId;
  private final Owner owner;
  private final ViewLimits limits;
  private final Predicate<ViewNode.Origin> isShareable;
  private final ReadSet readSet = new ReadSet();
  private final Map<Long, ViewNode> nodes = new HashMap<>();
  private final Map<List<Long>, ViewFile> hardLinks = new HashMap<>();
  private final ViewDirectory root;
  private final long startNanos;
  private long lastNanos;
  private int changedNames;

  /**
   * Creates a tree whose own nodes have ids from {@code firstId} up.
   *
   * @param isShareable says which of the caller's files the job is not expected to change
   */
  public ViewTree(
      long firstId,
      Owner owner,
      CallerEntry rootEntry,
      ViewLimits limits,
      Predicate<ViewNode.Origin> isShareable) {
    this.firstId = firstId;
    this.owner = owner;
    this.limits = limits;
    this.isShareable = isShareable;
    this.root = add(new ViewDirectory(firstId, new ViewNode.Origin("/", rootEntry)));
    this.startNanos = now();
  }

  /** Returns whether a view shows the executing host's own file at this path. */
  public static boolean isHostPath(String path) {
    return HOST_DEVICES.contains(path)
        || HOST_DIRECTORIES.contains(path)
        || path.startsWith("/proc/")
        || path.startsWith("/sys/");
  }

  public ViewDirectory root() {
    return root;
  }

  public Owner owner() {
    return owner;
  }

  public ReadSet readSet() {
    return readSet;
  }

  public @Nullable ViewNode node(long id) {
    return nodes.get(id);
  }

  public Attributes attributes(ViewNode node) {
    CallerEntry entry = node.origin == null ? null : node.origin.entry();
    // The job's namespace has only its own user, so every other id shows as nobody's.
    int other = entry != null && entry.showsAsForeign() ? 1 : 0;
    boolean unchanged = entry != null && entry.modifiedNanos() == node.modifiedNanos;
    return new Attributes(
        node.inode(),
        node.mode,
        node.links,
        owner.uid + other,
        owner.gid + other,
        node.size(),
        node.modifiedNanos,
        entry != null && unchanged ? entry.changedNanos() : node.modifiedNanos);
  }

  /**
   * Looks a name up as far as that is possible without the caller's files.
   *
   * @return the path to ask the caller about, in which case {@link #found} must follow
   */
  public Optional<String> lookUp(ViewDirectory directory, String name) throws IOException {
    if (directory.children.containsKey(name)) {
      return Optional.empty();
    }
    String path =
        directory.callerPath == null ? "" : ViewDirectory.join(directory.callerPath, name);
    limits.takeMemory(NAME_BYTES + 2L * path.length());
    ViewNode node = null;
    if (HOST_DIRECTORIES.contains(path)) {
      node = add(new ViewDirectory(nextId(), 0, CallerEntry.DIRECTORY | 0555, startNanos, null));
    } else if (HOST_DEVICES.contains(path)) {
      node = add(new ViewFile(nextId(), 0, CallerEntry.REGULAR | 0666, startNanos, ""));
    } else if (directory.origin != null && !NSCD_SOCKETS.contains(path)) {
      return Optional.of(path);
    } else if (directory.origin == null && directory.callerPath != null) {
      readSet.add(path, CallerEntry.ABSENT);
    }
    directory.children.put(name, new ViewDirectory.Child(node));
    return Optional.empty();
  }

  /** Takes what the caller has at a name, or is guessed to have. */
  public void found(ViewDirectory directory, String name, String path, CallerEntry entry)
      throws ViewExitException {
    if (directory.children.containsKey(name)) {
      return;
    }
    if (!entry.isAbsent() && (entry.mode() == 0 || entry.isSpecial())) {
      throw new ViewExitException(
          entry.mode() == 0 ? ViewExit.Cause.DENIED : ViewExit.Cause.SPECIAL_FILE, path);
    }
    // git takes a file for edited if its ids are not those in the index, and a view shows no
    // others.
    if (path.endsWith("/.git/index")
        && !entry.isAbsent()
        && (!entry.isOwned() || entry.group() != owner.gid)) {
      throw new ViewExitException(ViewExit.Cause.OTHER_GROUP, path);
    }
    readSet.add(path, entry);
    directory.children.put(
        name,
        new ViewDirectory.Child(
            entry.isAbsent() ? null : nodeFor(new ViewNode.Origin(path, entry))));
  }

  private ViewNode nodeFor(ViewNode.Origin origin) {
    CallerEntry entry = origin.entry();
    if (entry.isDirectory()) {
      return add(new ViewDirectory(nextId(), origin));
    }
    return entry.links() == 1
        ? newFile(origin)
        : hardLinks.computeIfAbsent(List.of(entry.device(), entry.inode()), key -> newFile(origin));
  }

  private ViewFile newFile(ViewNode.Origin origin) {
    long sharedId = ViewFile.SHARED_ID | origin.entry().version();
    boolean shared =
        origin.entry().isRegular() && isShareable.test(origin) && !nodes.containsKey(sharedId);
    return add(new ViewFile(shared ? sharedId : nextId(), origin));
  }

  /** Takes the caller's listing of a directory. */
  public void listed(ViewDirectory directory, List<ViewDirectory.Listed> names) throws IOException {
    if (!directory.wasListed()) {
      limits.takeMemory((long) NAME_BYTES / 2 * names.size());
      directory.setListing(names);
    }
  }

  /**
   * A directory that the job has made is empty only if no other job has made it in the meantime.
   */
  public void willList(ViewDirectory directory) {
    if (directory.origin == null && directory.callerPath != null) {
      directory.mustBeNew = true;
      readSet.add(directory.callerPath, CallerEntry.ABSENT);
    }
  }

  /**
   * Lets another job make the same directory first, as many do with {@code mkdir -p}. The caller
   * must have confirmed its absence since this job began.
   */
  public void allowMerge(ViewDirectory made) {
    if (!made.mustBeNew) {
      made.newPath().ifPresent(readSet::remove);
    }
  }

  public ViewNode create(ViewDirectory directory, String name, int mode, String target)
      throws ViewExitException {
    requireWritable(directory);
    int type = mode & CallerEntry.TYPE_BITS;
    ViewNode node;
    if (type == CallerEntry.DIRECTORY) {
      node = makeDirectory(directory, name, mode | (directory.mode & CallerEntry.SET_GID));
    } else if (type == CallerEntry.REGULAR || type == CallerEntry.SYMLINK) {
      ViewFile file = add(new ViewFile(nextId(), directory.device, mode, now(), target));
      file.scratch = type == CallerEntry.REGULAR ? new ScratchFile(limits) : null;
      node = file;
    } else {
      throw new ViewExitException(ViewExit.Cause.SPECIAL_FILE, name);
    }
    put(directory, name, node);
    return node;
  }

  private ViewDirectory makeDirectory(ViewDirectory parent, String name, int mode) {
    boolean wasAbsent = requireNonNull(parent.children.get(name)).original == null;
    String path =
        parent.callerPath != null && wasAbsent ? ViewDirectory.join(parent.callerPath, name) : null;

    return add(new ViewDirectory(nextId(), parent.device, mode, now(), path));
  }

  public void link(ViewFile file, ViewDirectory directory, String name) throws ViewExitException {
    file.requirePrivate();
    requireWritable(directory);
    file.links++;
    put(directory, name, file);
  }

  /** A directory must be empty. */
  public void remove(ViewDirectory directory, String name) throws ViewExitException {
    ViewNode node = take(directory, name);
    node.links = node instanceof ViewDirectory ? 0 : node.links - 1;
  }

  /** Whatever has the new name must have been removed. */
  public void rename(ViewDirectory from, String name, ViewDirectory to, String toName)
      throws ViewExitException {
    requireWritable(to);
    ViewNode node = take(from, name);
    if (node instanceof ViewDirectory && node.origin != null) {
      throw new ViewExitException(ViewExit.Cause.MOVES_DIRECTORY, node.describe());
    }
    put(to, toName, node);
  }

  /**
   * Returns whether a file could be renamed or linked from one to the other on the caller's host.
   */
  public static boolean onOneFileSystem(ViewNode one, ViewNode other) {
    return one.device == other.device;
  }

  private ViewNode take(ViewDirectory directory, String name) throws ViewExitException {
    requireWritable(directory);
    ViewNode node = requireNonNull(directory.child(name));
    if ((directory.mode & STICKY) != 0 && !isOwned(directory) && !isOwned(node)) {
      throw new ViewExitException(ViewExit.Cause.DENIED, node.describe());
    }
    if (node instanceof ViewDirectory made) {
      willList(made); // It has left the place where it could be merged with another job's.
    }
    put(directory, name, null);
    return node;
  }

  private void put(ViewDirectory directory, String name, @Nullable ViewNode node)
      throws ViewExitException {
    if (++changedNames > FileChange.MAX_FILES) {
      throw new ViewExitException(ViewExit.Cause.TOO_LARGE, "the number of files that it changes");
    }
    directory.put(name, node, now());
  }

  public void write(ViewFile file, long offset, ByteBuffer data)
      throws ViewExitException, IOException {
    if (file.scratch == null) {
      file.requirePrivate();
      throw new ViewExitException(ViewExit.Cause.UPDATES_FILE, file.describe());
    }
    file.scratch.write(offset, data);
    touch(file, now());
  }

  public void setAttributes(ViewNode node, FileSystem.Change change)
      throws ViewExitException, IOException {
    requireChangeable(node);
    // jobd-view lets only the job's own ids through, and the caller's file may have another group.
    if (node.origin != null && (change.uid().isPresent() || change.gid().isPresent())) {
      throw new ViewExitException(ViewExit.Cause.DENIED, node.describe());
    }
    if (change.size().isPresent() && node instanceof ViewFile file) {
      resize(file, change.size().getAsLong());
    }
    change
        .mode()
        .ifPresent(mode -> node.mode = (node.mode & CallerEntry.TYPE_BITS) | (mode & 07777));
    change.modifiedNanos().ifPresent(nanos -> touch(node, change.toNow() ? now() : nanos));
  }

  private void resize(ViewFile file, long size) throws ViewExitException, IOException {
    if (file.scratch == null) {
      file.wasRead |= size > 0;
      file.requireUnread();
      if (!requireNonNull(file.origin).entry().isWritable()) {
        throw new ViewExitException(ViewExit.Cause.DENIED, file.describe());
      }
      file.scratch = new ScratchFile(limits);
    }
    file.scratch.resize(size);
    touch(file, now());
  }

  private static void touch(ViewNode node, long nanos) {
    node.modifiedNanos = nanos;
    node.timeChanged = true;
  }

  /**
   * New content reaches the caller as a new file, which would have neither the owner nor the links.
   */
  private static void requireChangeable(ViewNode node) throws ViewExitException {
    if (node instanceof ViewFile file) {
      file.requirePrivate();
      if (file.origin != null && file.origin.entry().links() > 1) {
        throw new ViewExitException(ViewExit.Cause.HARD_LINKS, file.describe());
      }
    }
    if (!isOwned(node)) {
      throw new ViewExitException(ViewExit.Cause.DENIED, node.describe());
    }
  }

  private static void requireWritable(ViewDirectory directory) throws ViewExitException {
    if (directory.origin != null && !directory.origin.entry().isWritable()) {
      throw new ViewExitException(ViewExit.Cause.DENIED, directory.describe());
    }
  }

  private static boolean isOwned(ViewNode node) {
    return node.origin == null || node.origin.entry().isOwned();
  }

  /** Returns whether a time is one that the job has taken from the clock. */
  boolean isDuringRun(long nanos) {
    return nanos >= startNanos && nanos <= now();
  }

  /** Each time is later than the one before, so that the order of the job's changes is known. */
  private long now() {
    Instant now = Instant.now();
    lastNanos = Math.max(lastNanos + 1, now.getEpochSecond() * 1_000_000_000 + now.getNano());
    return lastNanos;
  }

  private long nextId() {
    return firstId + nodes.size();
  }

  private <T extends ViewNode> T add(T node) {
    nodes.put(node.id, node);
    return node;
  }

  /** Frees the memory and the scratch space. */
  public void close() throws IOException {
    limits.releaseAll();
    for (ViewNode node : nodes.values()) {
      if (node instanceof ViewFile file && file.scratch != null) {
        file.scratch.close();
      }
    }
  }
}
