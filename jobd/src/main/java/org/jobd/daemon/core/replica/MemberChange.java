package org.jobd.daemon.core.replica;

import io.microraft.MembershipChangeMode;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ReplicaState;

/** One step that takes a queue's members towards the controllers that jobd.conf lists. */
record MemberChange(ReplicaState.Member member, MembershipChangeMode mode) {
  /** MicroRaft allows no more members without a vote. */
  private static final int MAX_LEARNERS = 2;

  /**
   * Returns a leader's next step. A new controller gets its vote only once it has caught up, and an
   * old one goes only after that, so no step leaves the queue less safe than it was.
   *
   * @param answering the states of the controllers that answer now, the leader's included
   */
  static Optional<MemberChange> next(
      ReplicaState leader,
      Map<String, ReplicaState> answering,
      Predicate<ReplicaState.Member> hasCaughtUp) {
    ReplicaState.Group group = leader.group().orElseThrow();
    Set<String> listed = leader.listed();
    List<ReplicaState.Member> learners =
        group.members().stream().filter(member -> !group.voters().contains(member)).toList();
    Optional<MemberChange> lost =
        step(
            group.members().stream().filter(member -> hasLostItsFiles(member, answering)),
            MembershipChangeMode.REMOVE_MEMBER);
    if (lost.isPresent() || !isAgreed(listed, group, answering)) {
      return lost;
    }
    Stream<ReplicaState.Member> newcomers =
        answering.values().stream()
            .filter(
                state ->
                    state.group().isEmpty()
                        && state.error().isEmpty()
                        && learners.size() < MAX_LEARNERS)
            .map(ReplicaState::self)
            .filter(
                member ->
                    listed.contains(member.host())
                        && !group.members().contains(member)
                        && !group.founders().contains(member));
    boolean allListedVote = hosts(group.voters()).containsAll(listed);
    Stream<ReplicaState.Member> retired =
        group.voters().stream()
            .filter(member -> allListedVote && !listed.contains(member.host()))
            .sorted(Comparator.comparing(leader.self()::equals));
    return step(
            learners.stream().filter(member -> !listed.contains(member.host())),
            MembershipChangeMode.REMOVE_MEMBER)
        .or(
            () ->
                step(
                    learners.stream().filter(hasCaughtUp),
                    MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER))
        .or(() -> step(newcomers, MembershipChangeMode.ADD_LEARNER))
        .or(() -> step(retired, MembershipChangeMode.REMOVE_MEMBER));
  }

  private static Optional<MemberChange> step(
      Stream<ReplicaState.Member> members, MembershipChangeMode mode) {
    return members.findFirst().map(member -> new MemberChange(member, mode));
  }

  private static boolean hasLostItsFiles(
      ReplicaState.Member member, Map<String, ReplicaState> answering) {
    ReplicaState state = answering.get(member.host());
    return state != null && state.error().isEmpty() && !state.self().equals(member);
  }

  /** An edit of one host's file, which may be a slip, must not change the members. */
  private static boolean isAgreed(
      Set<String> listed, ReplicaState.Group group, Map<String, ReplicaState> answering) {
    return 2 * listed.stream().filter(answering::containsKey).count() > listed.size()
        && Stream.concat(listed.stream(), hosts(group.members()).stream())
            .map(answering::get)
            .filter(Objects::nonNull)
            .allMatch(state -> state.listed().equals(listed));
  }

  static List<String> hosts(List<ReplicaState.Member> members) {
    return members.stream().map(ReplicaState.Member::host).toList();
  }
}
