package org.jobd.daemon.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * The file that a path led to at one time. The kernel may give its number to a new file once it is
 * deleted, so it must be kept open for as long as this is used. The methods block.
 */
public final class Inode {
  private final Path path;
  private final Object key;

  public Inode(Path path) throws IOException {
    this.path = path;
    this.key = keyAt(path);
  }

  /**
   * Returns false if the path now leads to nothing, or to another file. Other errors are thrown.
   */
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
