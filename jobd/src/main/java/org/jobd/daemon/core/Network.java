package org.jobd.daemon.core;

import java.util.function.Consumer;
import org.jobd.jsh.job.Work;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * The core's way to other hosts, and to its own, which is reached like any other. A link delivers
 * in order until it closes. No method may call back into the core before it returns.
 */
public interface Network {
  /** Opens a link. {@link Roster#linkOpened} or {@link Roster#linkClosed} must follow. */
  void dial(String host);

  /** Closes a link that we dialled, or stops dialling. No more events come from it. */
  void hangUp(String host);

  void send(String executor, ToExecutor message);

  void reply(String submitter, ToSubmitter message);

  /** Looks at a directory for a submitter, and replies with what was seen. */
  void look(String submitter, ToExecutor.Look look, boolean declared);

  /** Lets each of a submitter's jobs run for its lease again, counted from the stamp. */
  void renewLeases(String submitter, long stampMillis);

  /** Gives a submitter's attached jobs the lowest priority. */
  void lowerJobs(String submitter);

  /** Uses a grant for a detached task. Its link must still be the one that the grant came on. */
  void detach(Job.Grant grant, RunId run, Work.Start start);

  /** Has a supervisor of this host look at a directory. */
  void lookHere(ToJob.Look look, Consumer<FromJob> answer);
}
