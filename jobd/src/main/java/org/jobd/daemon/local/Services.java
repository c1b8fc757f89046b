package org.jobd.daemon.local;

import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.cli.Cluster;

/** What clients of the socket are served with. */
public record Services(
    EventLoop loop,
    Node node,
    JobPort.Remote remote,
    Cluster cluster,
    Roll roll,
    Lifecycle lifecycle) {
  /** Ends the daemon. */
  public interface Lifecycle {
    /**
     * Takes no new jobs, and ends once no attached one is left; or, if {@code now}, kills them all.
     */
    void stop(boolean now);
  }
}
