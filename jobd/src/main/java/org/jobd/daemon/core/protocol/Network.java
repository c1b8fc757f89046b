package org.jobd.daemon.core.protocol;

import java.util.function.Consumer;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The core's interface to all hosts, including this host, which is reached like any other. A link
 * delivers messages in order until it closes. No method may call back into the core before it
 * returns.
 */
public interface Network {
  /** Opens a link. {@code Membership.linkOpened} or {@code Membership.linkClosed} must follow. */
  void dial(String host);

  /** Closes a link that we dialled, or stops dialling. No more events come from it. */
  void hangUp(String host);

  void send(String executor, ToExecutor message);

  void reply(String submitter, ToSubmitter message);

  /** Examines a directory for a submitter, and replies with a {@link ToSubmitter.ProbeResult}. */
  void probeDirectory(String submitter, ToExecutor.ProbeDirectory probe, boolean declared);

  /** Renews the lease of each of a submitter's jobs, counting from the stamp. */
  void renewLeases(String submitter, long stampMillis);

  /** Gives a submitter's attached jobs the lowest priority. */
  void lowerPriority(String submitter);

  /**
   * Starts a detached task on a grant. The link that the grant came on must still be open.
   *
   * @param sent is called later, once the start message no longer takes up memory here
   */
  void startDetached(Grant grant, RunStart start, Runnable sent);

  /** Returns whether a submitter's link is busy with a large message, or with streams. */
  boolean isReceivingBulk(String submitter);

  /** Returns whether a directory of this host is on a network file system that caches names. */
  boolean cachesNames(Directory.Identity directory);

  /** Has a supervisor on a host write or remove a mount probe's token. */
  void orderToken(String host, ToJob.ProbeDirectory order, Consumer<FromJob> answer);
}
