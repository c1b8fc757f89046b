package org.jobd.daemon.view.tree;

import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.text.Bytes;

/** The job has done something that a view cannot do faithfully. */
public final class ViewExitException extends Exception {
  private static final long serialVersionUID = 1;

  private final ViewExit.Cause exitCause;
  private final String path;

  public ViewExitException(ViewExit.Cause cause, String path) {
    super(null, null, false, false);
    this.exitCause = cause;
    this.path = path;
  }

  public String path() {
    return path;
  }

  public ViewExit exit() {
    return new ViewExit(exitCause, new Bytes(path).toString());
  }
}
