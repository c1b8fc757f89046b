package org.jobd.daemon.local;

import java.util.function.Supplier;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.cli.Cluster;

/**
 * What clients of the socket are served with.
 *
 * @param jobIds gives an id that has never been used
 */
public record Services(
    EventLoop loop,
    Node node,
    JobPort.Remote remote,
    Cluster cluster,
    Supplier<String> jobIds,
    Lifecycle lifecycle) {
  /** Ends the daemon. */
  public interface Lifecycle {
    /** Takes no new jobs, and ends once none is left or, if {@code now}, at once. */
    void stop(boolean now);

    boolean stopping();
  }
}
