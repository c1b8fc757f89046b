package org.jobd.daemon.stream;

import java.nio.ByteBuffer;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.wire.FromJob;

/**
 * Connects a launcher's stdin, stdout and stderr to the tasks of its job. A task is identified by
 * its name.
 */
public interface JobStreams {
  /** Returns the memory budget for output in transit from the hosts. */
  MemoryBudget outputBudget();

  /** Starts sending stdin to a command that has begun to run. */
  void attach(String task, JobPort command);

  /** Starts showing stdin to a command in a view, without consuming any of it. */
  default void attachPeeking(JobPort command) {}

  /** Returns whether a command in a view that has read so much has seen the true stdin. */
  default boolean isPeekEnough(long readBytes) {
    return true;
  }

  /** Called when the task's attempt is over. Another attempt may follow. */
  void detach(String task);

  /** Accepts a piece of stdin from the launcher. */
  void input(ByteBuffer piece);

  /** Reports how many bytes of stdin the task's command has taken in total. */
  void inputTaken(String task, long bytes);

  /** Returns whether another attempt could be given the same stdin. */
  default boolean canRepeatInput() {
    return false;
  }

  /** The callback runs once the piece has stopped counting against the task's output window. */
  void output(String task, FromJob.Output piece, Runnable delivered);

  /** Positions stdin where the finished command stopped reading, as far as that is possible. */
  default void seekInput(long readBytes) {}

  default void taskEnded(String task) {}

  /** Prints a message from jsh itself on stderr. */
  void printDiagnostic(String message);

  /** Called when all tasks have ended. The callback runs once no output is held back. */
  default void flush(Runnable flushed) {
    flushed.run();
  }

  default void close() {}
}
