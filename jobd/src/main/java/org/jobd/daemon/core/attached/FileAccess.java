package org.jobd.daemon.core.attached;

import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.status.JobStatus;

/** How one attempt at a job gets its files. */
public sealed interface FileAccess {
  /** The host sees the caller's own directories, and checks that as it starts the job. */
  record Shared() implements FileAccess {}

  /** The job runs in a directory of the executing host: that of {@code -C}, or the user's home. */
  record Named() implements FileAccess {}

  /** The host does not see the caller's directory, and the job runs in an empty, read-only one. */
  record Empty() implements FileAccess {}

  /** These files are copied to a scratch directory, and back from it. */
  record Scratch(TransferSpec.Files files) implements FileAccess {}

  /** The compile is preprocessed by its caller, and its object is copied back. */
  record Preprocessed() implements FileAccess {}

  /** The job sees the caller's files through a view, and its changes are committed afterwards. */
  record View(ViewOptions options) implements FileAccess {}

  /** Returns the name that listings have for this way. */
  default JobStatus.FileSource source() {
    return this instanceof View
        ? JobStatus.FileSource.VIEW
        : this instanceof Scratch
            ? JobStatus.FileSource.SCRATCH
            : this instanceof Preprocessed
                ? JobStatus.FileSource.PREPROCESSED
                : JobStatus.FileSource.SHARED;
  }

  /** Returns whether the attempt works on copies, and so has no effect until its files are kept. */
  default boolean isShipped() {
    return source() != JobStatus.FileSource.SHARED;
  }
}
