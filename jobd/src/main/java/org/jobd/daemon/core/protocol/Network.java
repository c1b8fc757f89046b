package org.jobd.daemon.core.protocol;

import java.util.function.Consumer;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The core's way to other hosts, and to its own, which is reached like any other. A link delivers
 * in order until it closes. No method may call back into the core before it returns.
 */
public interface Network {
  /** Opens a link. {@link Membership#linkOpened} or {@link Membership#linkClosed} must follow. */
  void dial(String host);

  /** Closes a link that we dialled, or stops dialling. No more events come from it. */
  void hangUp(String host);

  void send(String executor, ToExecutor message);

  void reply(String submitter, ToSubmitter message);

  /** Looks at a directory for a submitter, and replies with what was seen. */
  void probeDirectory(String submitter, ToExecutor.ProbeDirectory probe, boolean declared);

  /** Lets each of a submitter's jobs run for its lease again, counted from the stamp. */
  void renewLeases(String submitter, long stampMillis);

  /** Gives a submitter's attached jobs the lowest priority. */
  void lowerPriority(String submitter);

  /**
   * Uses a grant for a detached task. Its link must still be the one that the grant came on.
   *
   * @param sent runs on a later turn, once the start takes no more memory here
   */
  void startDetached(Grant grant, RunId run, BatchCommand.Start start, Runnable sent);

  /** Returns whether a submitter's link is busy with a large message, or with streams. */
  boolean isReceivingBulk(String submitter);

  /** Returns whether a directory of this host is on a network file system that caches names. */
  boolean cachesNames(Directory.Identity directory);

  /** Has a supervisor of this host look at a directory. */
  void probeHere(ToJob.ProbeDirectory probe, Consumer<FromJob> answer);
}
