package org.jobd.jsh.api;

import java.io.IOException;

/** The cluster could not do as it was asked. The message gives cause and remedy. */
public final class JobdException extends IOException {
  private static final long serialVersionUID = 1;

  JobdException(String message) {
    super(message);
  }
}
