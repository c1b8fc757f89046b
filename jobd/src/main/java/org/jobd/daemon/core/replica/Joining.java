package org.jobd.daemon.core.replica;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jobd.daemon.core.cluster.Controllers;
import org.jobd.daemon.core.protocol.ReplicaState;

/** The rules by which a controller with no queue comes by one. */
final class Joining {
  private Joining() {}

  /**
   * Returns the group to join: one that counts this controller as a member, or else a new one.
   *
   * <p>A controller with no files cannot tell a first start from a lost disk. So a new queue is
   * founded only when every listed controller has said that it has none. Each then founds the same
   * queue by itself, since the id and the members follow from what all have said.
   */
  static Optional<ReplicaState.Group> groupFor(
      ReplicaState self, Map<String, Controllers.Report> reports) {
    Map<String, ReplicaState> states = new TreeMap<>();
    reports.forEach((host, report) -> states.put(host, report.state()));
    states.put(self.self().host(), self);
    List<ReplicaState> listed =
        states.values().stream()
            .filter(state -> self.listed().contains(state.self().host()))
            .toList();
    boolean isNew =
        listed.size() == self.listed().size()
            && listed.stream()
                .allMatch(state -> state.listed().equals(self.listed()) && state.error().isEmpty())
            && states.values().stream()
                .noneMatch(
                    state -> state.group().isPresent() && state.listed().equals(self.listed()));
    if (isNew) {
      List<ReplicaState.Member> founders = listed.stream().map(ReplicaState::self).toList();
      long queue = founders.stream().mapToLong(ReplicaState.Member::incarnation).sum();
      return Optional.of(new ReplicaState.Group(queue, founders, 0, founders, founders));
    }
    return listed.stream()
        .flatMap(state -> state.group().stream())
        .filter(
            group ->
                group.members().contains(self.self()) || group.founders().contains(self.self()))
        .max(Comparator.comparingLong(ReplicaState.Group::index));
  }
}
