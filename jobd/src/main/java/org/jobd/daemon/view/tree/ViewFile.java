package org.jobd.daemon.view.tree;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.OptionalLong;
import org.jobd.jsh.job.ViewExit;
import org.jspecify.annotations.Nullable;

/** A regular file or a symbolic link. */
public final class ViewFile extends ViewNode {
  /** Marks the id of a file that all jobs share, so that the kernel caches its content once. */
  public static final long SHARED_ID = 1L << 62;

  /** That of a symbolic link; otherwise empty. */
  final String target;

  /** Null while the content is still the caller's, and for a symbolic link. */
  @Nullable ScratchFile scratch;

  /** The job has read the caller's content. That cannot be known of a shared file. */
  boolean wasRead;

  private OptionalLong lockOwner = OptionalLong.empty();

  ViewFile(long id, Origin origin) {
    super(id, origin);
    this.target = origin.entry().target();
  }

  ViewFile(long id, long device, int mode, long nowNanos, String target) {
    super(id, device, mode, nowNanos);
    this.target = target;
    this.timeChanged = true;
  }

  public String target() {
    return target;
  }

  public Optional<ScratchFile> scratch() {
    return Optional.ofNullable(scratch);
  }

  /** Notes that the job reads the caller's content, and returns where that is. */
  public Origin readOrigin() throws ViewExitException {
    Origin source = requireNonNull(origin);
    if (!source.entry().isReadable()) {
      throw new ViewExitException(ViewExit.Cause.DENIED, source.path());
    }
    wasRead = true;
    return source;
  }

  /**
   * A lock on the caller's content would have to be seen by the caller's other processes. A lock on
   * a new file excludes nobody, as long as only one of the job's processes ever asks. Nor does the
   * lock that gcc takes on the coverage notes that it overwrites.
   */
  public void lock(long owner) throws ViewExitException {
    requirePrivate();
    boolean isOwnFile = origin == null || (scratch != null && origin.path().endsWith(".gcno"));
    if (!isOwnFile || lockOwner.orElse(owner) != owner) {
      throw new ViewExitException(ViewExit.Cause.LOCK, describe());
    }
    lockOwner = OptionalLong.of(owner);
  }

  /** A change of a shared file would show in other jobs. */
  void requirePrivate() throws ViewExitException {
    if ((id & SHARED_ID) != 0) {
      throw new ViewExitException(ViewExit.Cause.CACHED_FILE, describe());
    }
  }

  /**
   * New content that may be computed from the old could undo a change that a job on the caller's
   * host makes at the same time, as when two jobs append to one log.
   */
  void requireUnread() throws ViewExitException {
    requirePrivate();
    if (wasRead) {
      throw new ViewExitException(ViewExit.Cause.UPDATES_FILE, describe());
    }
  }

  @Override
  long size() {
    return scratch != null
        ? scratch.size()
        : origin != null ? origin.entry().size() : target.length();
  }
}
