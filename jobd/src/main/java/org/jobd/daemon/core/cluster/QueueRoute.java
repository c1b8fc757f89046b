package org.jobd.daemon.core.cluster;

/** How the queue of some controllers can be reached from here. */
public sealed interface QueueRoute {
  record Leader(String host) implements QueueRoute {}

  /** Enough controllers are up, so one should lead within seconds. */
  record Electing(String reason) implements QueueRoute {}

  /** Nothing will change until a host comes back, or someone mends a file. */
  record Unavailable(String reason) implements QueueRoute {}
}
