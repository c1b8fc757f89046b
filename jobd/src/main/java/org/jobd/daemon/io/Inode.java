package org.jobd.daemon.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * The identity of the file that a path named at one time. The kernel may reuse a deleted file's
 * inode number, so the file must be kept open while this object is in use. The methods block.
 */
public final class Inode {
  private final Path path;
  private final Object key;

  public Inode(Path path) throws IOException {
    this.path = path;
    this.key = keyAt(path);
  }

  /** Returns false if the path names a different file, or no file. Other errors are thrown. */
  public boolean isAtItsPath() throws IOException {
    try {
      return key.equals(keyAt(path));
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private static Object keyAt(Path path) throws IOException {
    return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
  }
}
