package org.jobd.daemon.view.tree;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.job.FileChange;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.text.Bytes;
import org.jspecify.annotations.Nullable;

/** The steps that take the caller's files from what a job found to what it left in its view. */
public final class ChangeSet {
  private static final int OWNER_RIGHTS = 0700;
  private static final int SET_ID = 06000;

  /**
   * A file to send to the caller before the commit.
   *
   * @param directory where it waits under a temporary name, which is on its own file system
   */
  public record StagedFile(String directory, int mode, ScratchFile content) {}

  /** A name that is to get a file. */
  private record Put(
      FileChange.Action action, String path, ViewFile file, String stagingDirectory) {}

  private final ViewTree tree;
  private final List<Put> puts = new ArrayList<>();
  private final List<FileChange> removals = new ArrayList<>();
  private final List<FileChange> directories = new ArrayList<>();

  /** A path of each node that the job leaves, with directories after what is in them. */
  private final Map<ViewNode, String> paths = new LinkedHashMap<>();

  private final List<StagedFile> staged = new ArrayList<>();
  private final List<FileChange> steps = new ArrayList<>();
  private int temporaries;

  /**
   * Compares a finished job's tree with the caller's.
   *
   * @param target the file to put in place last, so that it is never newer than the job's other
   *     files
   */
  public ChangeSet(ViewTree tree, String target) throws ViewExitException {
    this.tree = tree;
    compare(tree.root(), "/", "/");
    // Only the names are compared, since the target's path may lead through a symbolic link.
    puts.sort(Comparator.comparing(put -> nameOf(put.path).equals(nameOf(target))));
    Map<ViewFile, Integer> stagedAs = stage();
    // A file that the job has moved is linked to before its old name is removed.
    Map<Put, Integer> heldAs = new HashMap<>();
    for (Put put : puts) {
      if (put.file.scratch == null && put.file.origin != null) {
        heldAs.put(put, hold(FileChange.Action.HOLD_LINK, put, put.file.origin.path()));
      }
    }
    removals.forEach(this::add);
    directories.forEach(this::add);
    Map<ViewFile, String> placed = new HashMap<>();
    for (Put put : puts) {
      String first = placed.putIfAbsent(put.file, put.path);
      Integer ready =
          first == null ? stagedAs.getOrDefault(put.file, heldAs.get(put)) : heldAs.get(put);
      int temporary =
          ready != null
              ? ready
              : first != null
                  ? hold(FileChange.Action.HOLD_LINK, put, first)
                  : hold(FileChange.Action.HOLD_SYMLINK, put, put.file.target);
      add(new FileChange(put.action, temporary, new Bytes(put.path), Bytes.EMPTY, 0));
    }
    setTimes();
    for (Map.Entry<ViewNode, String> entry : paths.entrySet()) {
      setMode(entry.getKey(), entry.getValue());
    }
  }

  private static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  public List<StagedFile> staged() {
    return staged;
  }

  public List<FileChange> steps() {
    return steps;
  }

  /** The staging directory is the nearest one that exists both before and after the commit. */
  private void compare(ViewDirectory directory, String path, String stagingDirectory)
      throws ViewExitException {
    for (Map.Entry<String, ViewDirectory.Child> entry : directory.children.entrySet()) {
      ViewNode original = entry.getValue().original;
      ViewNode current = entry.getValue().current;
      if ((original == null && current == null) || (original != null && original.origin == null)) {
        continue; // Nothing is there, or one of the executing host's own paths.
      }
      String childPath = ViewDirectory.join(path, entry.getKey());
      boolean replaces = original instanceof ViewFile && current instanceof ViewFile;
      if (original != null && original != current && !replaces) {
        remove(original, childPath, stagingDirectory);
      }
      if (current instanceof ViewDirectory inner) {
        if (inner != original) {
          makeDirectory(inner, childPath);
        }
        compare(inner, childPath, inner == original ? childPath : stagingDirectory);
      } else if (current instanceof ViewFile file && (file != original || file.scratch != null)) {
        if (file.scratch != null) {
          requireReplaceable(file, directory, path);
        }
        puts.add(
            new Put(
                action(replaces ? (ViewFile) original : null, childPath),
                childPath,
                file,
                stagingDirectory));
      }
      if (current != null) {
        paths.putIfAbsent(current, childPath);
      }
    }
  }

  /** New content comes as a new file, which must get the group that the old one has. */
  private void requireReplaceable(ViewFile file, ViewDirectory directory, String directoryPath)
      throws ViewExitException {
    CallerEntry parent = directory.origin == null ? null : directory.origin.entry();
    if (parent != null && !parent.isWritable()) {
      throw new ViewExitException(ViewExit.Cause.DENIED, directoryPath);
    }
    int newGroup =
        parent != null && (parent.mode() & CallerEntry.SET_GID) != 0
            ? parent.group()
            : tree.owner().gid();
    if (file.origin != null && file.origin.entry().group() != newGroup) {
      throw new ViewExitException(ViewExit.Cause.OTHER_GROUP, file.describe());
    }
  }

  private FileChange.Action action(@Nullable ViewFile replaced, String path)
      throws ViewExitException {
    if (ReadSet.isPythonCache(path)) {
      tree.readSet().remove(path);
      return FileChange.Action.OVERWRITE;
    } else if (replaced == null) {
      return FileChange.Action.CREATE;
    }
    replaced.requireUnread();
    return FileChange.Action.REPLACE;
  }

  private void remove(ViewNode node, String path, String stagingDirectory) {
    if (node instanceof ViewDirectory directory) {
      directory.children.forEach(
          (name, child) -> {
            if (child.original != null) {
              remove(child.original, ViewDirectory.join(path, name), stagingDirectory);
            }
          });
      removals.add(FileChange.of(FileChange.Action.REMOVE_DIRECTORY, path, 0));
    } else {
      removals.add(
          new FileChange(
              FileChange.Action.REMOVE, 0, new Bytes(path), new Bytes(stagingDirectory), 0));
    }
  }

  private void makeDirectory(ViewDirectory directory, String path) {
    boolean merges = path.equals(directory.callerPath);
    directories.add(
        FileChange.of(
            merges ? FileChange.Action.MERGE_DIRECTORY : FileChange.Action.MAKE_DIRECTORY,
            path,
            (directory.mode & 07777) | OWNER_RIGHTS));
  }

  private Map<ViewFile, Integer> stage() {
    Map<ViewFile, Integer> numbers = new HashMap<>();
    for (Put put : puts) {
      if (put.file.scratch != null && numbers.putIfAbsent(put.file, temporaries) == null) {
        staged.add(new StagedFile(put.stagingDirectory, put.file.mode & 07777, put.file.scratch));
        temporaries++;
      }
    }
    return numbers;
  }

  private int hold(FileChange.Action action, Put put, String other) {
    add(new FileChange(action, 0, new Bytes(put.stagingDirectory), new Bytes(other), 0));
    return temporaries - 1;
  }

  private void add(FileChange step) {
    steps.add(step);
    temporaries +=
        step.changedPath().isEmpty() || step.action() == FileChange.Action.REMOVE ? 1 : 0;
  }

  /**
   * Times from this host's clock become the caller's present, in the same order. Others are kept.
   */
  private void setTimes() {
    paths.entrySet().stream()
        .filter(entry -> entry.getKey().timeChanged)
        .sorted(Comparator.comparingLong(entry -> entry.getKey().modifiedNanos))
        .forEach(
            entry -> {
              long nanos = entry.getKey().modifiedNanos;
              add(
                  FileChange.of(
                      tree.isDuringRun(nanos)
                          ? FileChange.Action.TOUCH
                          : FileChange.Action.SET_TIME,
                      entry.getValue(),
                      nanos));
            });
  }

  /** Most new files and directories have been made with their modes already. */
  private void setMode(ViewNode node, String path) throws ViewExitException {
    boolean isClosed = node instanceof ViewDirectory && (node.mode & OWNER_RIGHTS) != OWNER_RIGHTS;
    boolean needed;
    if (node instanceof ViewFile file && file.scratch != null) {
      needed = (node.mode & SET_ID) != 0; // Writing a file clears these bits.
    } else if (node.origin != null) {
      needed = node.mode != node.origin.entry().mode();
      if (needed && isClosed) {
        // The launcher could not remove its temporary files from it.
        throw new ViewExitException(ViewExit.Cause.DENIED, path);
      }
    } else {
      needed = isClosed;
    }
    if (needed) {
      add(FileChange.of(FileChange.Action.SET_MODE, path, node.mode & 07777));
    }
  }
}
