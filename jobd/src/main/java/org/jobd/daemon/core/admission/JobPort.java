package org.jobd.daemon.core.admission;

import java.util.function.Consumer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * A handle for sending messages to one job, wherever it runs. The core does not use it; it is
 * declared here so that adapters need not depend on each other.
 */
public interface JobPort {
  /** Does nothing once the job has ended. */
  void send(ToJob message);

  /** Runs jobs on this host. */
  interface LocalRunner {
    /** The listener is not called before this returns, nor after the job's last message. */
    RunningJob start(Allocation allocation, Launch launch, Consumer<FromJob> listener);

    /** Like {@link #start}, for a job that is to run in a view of its caller's files. */
    RunningJob startInView(
        Allocation allocation, ToJob.StartInView start, Consumer<FromJob> listener);

    /** The listener is told a {@link FromJob.Probed}, or some other last message if that failed. */
    void probeDirectory(ToJob.ProbeDirectory probe, Consumer<FromJob> listener);
  }

  /** A job on this host. */
  interface RunningJob extends JobPort {
    /** Renews the job's lease from a time at which the submitter is known to have heard us. */
    void renew(long stampMillis);

    /** Stops or resumes taking messages from the job. */
    void pause(boolean paused);
  }

  /** Starts jobs on other hosts for callers on this host. */
  interface RemoteRunner {
    /**
     * Returns whether a host may run commands as the user here, and so may see the user's files.
     */
    boolean mayRunCommandsAs(String host, String user);

    /** Must be called in the turn of the event loop that the grant arrived in. */
    JobPort start(Grant grant, ToJob start, Consumer<FromJob> listener);
  }
}
