package org.jobd.daemon.launcher;

import java.nio.ByteBuffer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** A running jsh or jobctl, which does as it is told. */
public interface Launcher extends Caller {
  /** What a launcher stays connected for, such as a job or a build. */
  interface Activity {
    void fromLauncher(FromLauncher message);

    void callerGone();
  }

  void order(ToLauncher order);

  /** The callback runs once the data is all in the launcher's socket. */
  void write(int fd, ByteBuffer data, @Nullable Runnable written);

  /** Gives the last order, and hangs up once it has been sent. */
  void end(ToLauncher order);

  /**
   * Gives the last order of a job. One that was interrupted is not left to wait long for the reader
   * of its output.
   */
  void endJob(ToLauncher order, boolean interrupted);

  /** Hangs up once the launcher has been sent all its orders. */
  void finish();

  /**
   * Hangs up now. A launcher that has passed on a signal takes that as leave to drop its output.
   */
  void hangUp();
}
