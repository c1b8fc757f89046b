package org.jobd.daemon.io;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;

/** Removes directory trees. */
public final class FileTrees {
  private FileTrees() {}

  /**
   * Does nothing if the tree does not exist. Another process may be removing it at the same time.
   */
  public static void remove(Path root) throws IOException {
    if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
      for (File child : Objects.requireNonNullElse(root.toFile().listFiles(), new File[0])) {
        remove(child.toPath());
      }
    }
    Files.deleteIfExists(root);
  }
}
