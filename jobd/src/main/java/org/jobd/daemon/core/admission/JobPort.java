package org.jobd.daemon.core.admission;

import java.util.function.Consumer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/** The way to one job, wherever it runs. The core only names it, so that adapters can meet. */
public interface JobPort {
  /** Does nothing once the job has ended. */
  void send(ToJob message);

  /** Runs jobs on this host. */
  interface Runner {
    /** The listener hears nothing before this returns, and nothing after a last message. */
    RunningJob start(Allocation allocation, Launch launch, Consumer<FromJob> listener);

    /**
     * The listener is told a {@link FromJob.ProbeResult}, or some other last message if that
     * failed.
     */
    void probeDirectory(ToJob.ProbeDirectory probe, Consumer<FromJob> listener);
  }

  /** A job on this host. */
  interface RunningJob extends JobPort {
    /** Renews its lease from a time at which the submitter is known to have heard us. */
    void renew(long stampMillis);

    /** Stops or resumes taking messages from the job. */
    void pause(boolean paused);
  }

  /** Reaches other hosts on behalf of callers here. */
  interface Remote {
    /** Uses a grant, which must be done in the turn that it arrived in. */
    JobPort start(Grant grant, Launch launch, Consumer<FromJob> listener);
  }
}
