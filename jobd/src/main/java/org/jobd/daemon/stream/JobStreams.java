package org.jobd.daemon.stream;

import java.nio.ByteBuffer;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.wire.FromJob;

/**
 * Joins a launcher's stdin, stdout and stderr to the tasks of its job, which are known by their
 * hosts.
 */
public interface JobStreams {
  /** Returns the budget for output that is on its way from the hosts. */
  MemoryBudget outputBudget();

  /** A command runs, and is to be given stdin. */
  void attach(String host, JobPort command);

  /** That attempt is over, and another may follow. */
  void detach(String host);

  /** Takes a piece of stdin from the launcher. */
  void input(ByteBuffer piece);

  /** A command has taken so much of stdin in all. */
  void inputTaken(String host, long bytes);

  /** Returns whether another attempt could be given the same stdin. */
  default boolean canRepeatInput() {
    return false;
  }

  /** The callback runs once the piece takes no more room here. */
  void output(String host, FromJob.Output piece, Runnable delivered);

  /** Leaves stdin where the command that has ended stopped reading, as far as that can be done. */
  default void seekInput(long readBytes) {}

  default void taskEnded(String host) {}

  /** Prints a line of jsh's own. */
  void complain(String message);

  /** All tasks have ended. The callback runs once no output is held back any longer. */
  default void flush(Runnable flushed) {
    flushed.run();
  }

  default void close() {}
}
