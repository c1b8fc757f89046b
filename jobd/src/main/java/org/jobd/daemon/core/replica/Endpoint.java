package org.jobd.daemon.core.replica;

import io.microraft.RaftEndpoint;
import java.util.Collection;
import java.util.List;
import org.jobd.daemon.core.protocol.ReplicaState;

/** A member, as MicroRaft names it. */
record Endpoint(ReplicaState.Member member) implements RaftEndpoint {
  static List<RaftEndpoint> of(List<ReplicaState.Member> members) {
    return members.stream().<RaftEndpoint>map(Endpoint::new).toList();
  }

  static ReplicaState.Member member(RaftEndpoint endpoint) {
    return ((Endpoint) endpoint).member;
  }

  static List<ReplicaState.Member> members(Collection<RaftEndpoint> endpoints) {
    return endpoints.stream().map(Endpoint::member).toList();
  }

  @Override
  public Object getId() {
    return member;
  }
}
