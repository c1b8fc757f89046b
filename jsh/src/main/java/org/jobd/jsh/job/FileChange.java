package org.jobd.jsh.job;

import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;

/**
 * One step in making a view's changes on the caller's host. The launcher carries the steps out in
 * order, and undoes them all if one fails. Temporary files are numbered in the order of their
 * making: first the staged files, and then one for each step that holds or removes a file.
 *
 * @param temporary the temporary file to put at the path, for the actions that do so
 * @param other a second path, or a symbolic link's target; empty if the action has none
 * @param value a mode, or a time in nanoseconds since the Unix epoch
 */
public record FileChange(Action action, int temporary, Bytes path, Bytes other, long value) {
  /** The most files and directories that one job may change. */
  public static final int MAX_FILES = 10_000;

  /** The order is part of the protocol. */
  public enum Action {
    /** Make a temporary hard link to the other path, in the directory at the path. */
    HOLD_LINK,
    /** Make a temporary symbolic link, in the directory at the path. */
    HOLD_SYMLINK,
    /** Move the file to a temporary name in the other directory. */
    REMOVE,
    REMOVE_DIRECTORY,
    MAKE_DIRECTORY,
    /** Make the directory unless it exists, as {@code mkdir -p} does. */
    MERGE_DIRECTORY,
    /** Put the temporary file where there is none. */
    CREATE,
    /** Put the temporary file in place of an existing file. */
    REPLACE,
    /** Put the temporary file there, whether or not one exists. */
    OVERWRITE,
    SET_MODE,
    SET_TIME,
    /** Set the modification time to the present, by the file system's own clock. */
    TOUCH
  }

  public FileChange {
    if (!isPlain(path)
        || ((action == Action.HOLD_LINK || action == Action.REMOVE) && !isPlain(other))) {
      throw new IllegalArgumentException("a view's change names a path that no view has");
    }
  }

  public static FileChange of(Action action, String path, long value) {
    return new FileChange(action, 0, new Bytes(path), Bytes.EMPTY, value);
  }

  /** A view names each file by the one path that leads straight to it from the root. */
  private static boolean isPlain(Bytes path) {
    String text = path.latin1() + "/";
    return path.is("/")
        || (text.length() > 1
            && text.startsWith("/")
            && Stream.of("//", "/./", "/../", "\0").noneMatch(text::contains)
            && Stream.of("/proc/", "/sys/").noneMatch(text::startsWith));
  }

  /** Returns the path that no other job may commit to at the same time, if there is one. */
  public Optional<Bytes> changedPath() {
    return action == Action.HOLD_LINK || action == Action.HOLD_SYMLINK
        ? Optional.empty()
        : Optional.of(path);
  }
}
