package org.jobd.daemon.attached;

import java.nio.file.Path;
import org.jobd.daemon.compile.Toolchains;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.launcher.Builds;
import org.jobd.daemon.transfer.LinkSpeeds;
import org.jobd.daemon.transfer.Transfer;

/**
 * The services and limits that all attached jobs of a daemon share.
 *
 * @param localCpus one permit for each CPU, for jobs that run without a slot as children of their
 *     launchers
 */
public record JobResources(
    EventLoop loop,
    Node node,
    JobPort.RemoteRunner remote,
    Builds builds,
    Toolchains toolchains,
    Transfer.Resources transfers,
    Throttle localCpus) {
  /** The memory for all jobs' output together, beyond each job's small initial window. */
  private static final long OUTPUT_BYTES = 16 << 20;

  public JobResources(EventLoop loop, Node node, JobPort.RemoteRunner remote, Path socket) {
    this(
        loop,
        node,
        remote,
        new Builds(node.admission(), node.attached(), socket),
        new Toolchains(loop, node, remote),
        new Transfer.Resources(new MemoryBudget(OUTPUT_BYTES), new LinkSpeeds()),
        new Throttle(Runtime.getRuntime().availableProcessors()));
  }

  MemoryBudget outputBudget() {
    return transfers.memory();
  }
}
