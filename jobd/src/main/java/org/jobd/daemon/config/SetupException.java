package org.jobd.daemon.config;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jobd.jsh.text.Text;

/** An error that the user must fix. The message is one line, with cause and remedy. */
public final class SetupException extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean hasLocation;

  public SetupException(String message) {
    super(Text.printable(message));
    hasLocation = false;
  }

  SetupException(Path file, int line, String cause) {
    super(Text.printable(file + ":" + line + ": " + cause));
    hasLocation = true;
  }

  /** Returns an exception which says that an action, such as "read FILE", failed. */
  public static SetupException cannot(String action, IOException e) {
    String reason;
    if (e instanceof NoSuchFileException) {
      reason = "no such file or directory";
    } else if (e instanceof AccessDeniedException) {
      reason = "permission denied";
    } else if (e instanceof FileAlreadyExistsException) {
      reason = e.getMessage() + " is in the way";
    } else {
      reason =
          String.valueOf(
              e instanceof FileSystemException failed ? failed.getReason() : e.getMessage());
    }
    return new SetupException("cannot " + action + ": " + reason);
  }

  /**
   * Returns the line to print. A line that starts {@code FILE:LINE:} gets no prefix, so that
   * editors can parse it.
   */
  public String line() {
    return (hasLocation ? "" : "jobd: ") + getMessage();
  }
}
