package org.jobd.daemon.launcher;

import java.nio.ByteBuffer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** A running jsh or jobctl process, which carries out the daemon's orders. */
public interface Launcher extends Caller {
  /** The work that a launcher stays connected for, such as a job or a build. */
  interface Activity {
    void fromLauncher(FromLauncher message);

    void callerGone();
  }

  void order(ToLauncher order);

  /** The callback runs once all the data has been written to the launcher's socket. */
  void write(int fd, ByteBuffer data, @Nullable Runnable written);

  /** Sends the final order, and then hangs up. */
  void end(ToLauncher order);

  /** Has a command with no job die as a local one would, of a fatal signal or a broken pipe. */
  default void dieIfInterrupted(FromLauncher message) {
    if (message instanceof FromLauncher.OutputFailed) {
      end(new ToLauncher.Die(Signals.PIPE));
    } else if (message instanceof FromLauncher.Signal signal && Signals.isFatal(signal.number())) {
      end(new ToLauncher.Die(signal.number()));
    }
  }

  /**
   * Sends the final order of a job. If the job was interrupted, the launcher is not left waiting
   * long for the reader of its output.
   */
  void endJob(ToLauncher order, boolean interrupted);

  /** Hangs up once the launcher has been sent all its orders. */
  void hangUpWhenSent();

  /** Hangs up at once. A launcher that has forwarded a signal then drops its unwritten output. */
  void hangUp();
}
