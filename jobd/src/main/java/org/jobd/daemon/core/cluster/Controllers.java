package org.jobd.daemon.core.cluster;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.text.Text;

/**
 * What this host knows of the controllers: whom jobd.conf lists, and what each has last said.
 *
 * <p>Usually all belong to one queue. But a queue that is no longer listed still has its jobs, so
 * every queue that has been heard of can be asked about them.
 */
public final class Controllers {
  /**
   * A controller's last word.
   *
   * @param isCurrent whether the controller still answers
   */
  public record Report(ReplicaState state, boolean isCurrent) {}

  private record Heard(ReplicaState state, Link link) {}

  private final Membership membership;
  private final Clock clock;
  private final Map<String, Heard> heard = new TreeMap<>();
  private Set<String> listed = Set.of();
  private Runnable listener = () -> {};

  public Controllers(Membership membership, Clock clock) {
    this.membership = membership;
    this.clock = clock;
  }

  public void configure(Set<String> hosts) {
    if (!hosts.equals(listed)) {
      listed = Collections.unmodifiableSet(new TreeSet<>(hosts));
      membership.pin(listed);
    }
  }

  /** The listener is told when a controller has said something. It must not call the core. */
  public void setListener(Runnable onNews) {
    listener = onNews;
  }

  public Set<String> listed() {
    return listed;
  }

  /** Takes a host's word on its link. No state means that it has ceased to be a controller. */
  public void learn(Peer peer, Optional<ReplicaState> state) {
    heard.remove(peer.name());
    state
        .filter(said -> said.self().host().equals(peer.name()))
        .ifPresent(said -> heard.put(peer.name(), new Heard(said, requireNonNull(peer.link()))));
    listener.run();
  }

  /** A controller speaks first on each new link, so a word from an older link is void by then. */
  public Map<String, Report> reports() {
    Map<String, Report> reports = new TreeMap<>();
    heard.forEach(
        (host, last) -> {
          Peer peer = membership.find(host);
          if (peer != null && (peer.link() == last.link || !peer.isLinked())) {
            reports.put(host, new Report(last.state, peer.isAnswering(clock.millis())));
          }
        });
    return reports;
  }

  /** Returns the queues that may have jobs. An empty id is for listed controllers with no queue. */
  public List<OptionalLong> queues() {
    if (heard.isEmpty() && listed.isEmpty()) {
      return List.of();
    }
    Stream<OptionalLong> others =
        reports().values().stream()
            .flatMap(report -> report.state.group().stream())
            .map(group -> OptionalLong.of(group.queue()));
    Stream<OptionalLong> own =
        listed.isEmpty()
            ? Stream.empty()
            : Stream.of(listedQueues().stream().mapToLong(id -> id).findFirst());
    return Stream.concat(own, others).distinct().toList();
  }

  private List<Long> listedQueues() {
    return reports().values().stream()
        .filter(report -> listed.contains(report.state.self().host()))
        .flatMap(report -> report.state.group().stream())
        .map(ReplicaState.Group::queue)
        .distinct()
        .toList();
  }

  /** Returns the way to one of the {@link #queues}. */
  public QueueRoute route(OptionalLong queue) {
    if (queue.isEmpty()) {
      return listedQueues().isEmpty()
          ? routeBeforeFounding()
          : route(OptionalLong.of(listedQueues().get(0)));
    }
    Optional<ReplicaState> leader = leaderOf(queue.getAsLong());
    if (leader.isPresent()) {
      return new QueueRoute.Leader(leader.get().self().host());
    }
    List<ReplicaState.Member> voters =
        groupOf(queue.getAsLong()).map(ReplicaState.Group::voters).orElse(List.of());
    List<String> absences = voters.stream().map(this::whyAbsent).flatMap(Optional::stream).toList();
    return 2 * absences.size() < voters.size()
        ? new QueueRoute.Electing(
            "the controllers have elected no leader that this host can reach; see `jobctl hosts` on each")
        : noMajority(absences);
  }

  private static QueueRoute noMajority(List<String> absences) {
    return new QueueRoute.Unavailable(
        "the controllers have no majority: "
            + String.join(", ", absences)
            + "; bring them back, and try again");
  }

  private QueueRoute routeBeforeFounding() {
    Optional<String> disagreement = disagreements().findFirst();
    List<String> absences = listed.stream().map(this::whyAbsent).flatMap(Optional::stream).toList();
    if (disagreement.isPresent()) {
      return new QueueRoute.Unavailable(disagreement.get());
    } else if (absences.isEmpty()) {
      return new QueueRoute.Electing(
          "the controllers have yet to hear from each other; see `jobctl hosts` on each");
    }
    return 2 * absences.size() >= listed.size()
        ? noMajority(absences)
        : new QueueRoute.Unavailable(
            "a new queue needs all its controllers once, and "
                + String.join(", ", absences)
                + "; bring them up, and try again");
  }

  /** Returns the way for a new job, which goes only to a leader that lists the same controllers. */
  public QueueRoute routeForNewJob() {
    if (listedQueues().size() > 1) {
      return new QueueRoute.Unavailable(
          "the controllers "
              + show(listed)
              + " keep different queues; let the jobs of all but one end, and remove `controller` from their state folders");
    }
    QueueRoute route = route(OptionalLong.empty());
    if (route instanceof QueueRoute.Leader leader) {
      return disagreement(leader.host()).<QueueRoute>map(QueueRoute.Unavailable::new).orElse(route);
    }
    return route;
  }

  /** Returns the leader with the highest term among those that answer. */
  public Optional<ReplicaState> leaderOf(long queue) {
    return reports().values().stream()
        .filter(
            report ->
                report.isCurrent
                    && report.state.role() == ReplicaState.Role.LEADER
                    && report.state.belongsTo(queue))
        .map(Report::state)
        .max(Comparator.comparingInt(ReplicaState::term));
  }

  private Optional<ReplicaState.Group> groupOf(long queue) {
    return reports().values().stream()
        .flatMap(report -> report.state.group().stream())
        .filter(group -> group.queue() == queue)
        .max(Comparator.comparingLong(ReplicaState.Group::index));
  }

  private Optional<String> whyAbsent(ReplicaState.Member member) {
    Report report = reports().get(member.host());
    return whyAbsent(member.host())
        .or(
            () ->
                report == null || report.state.self().equals(member)
                    ? Optional.empty()
                    : Optional.of(member.host() + " has lost its copy of the queue"));
  }

  /** A host that is being dialled for the first time does not count as absent. */
  private Optional<String> whyAbsent(String host) {
    Peer peer = membership.find(host);
    Report report = reports().get(host);
    long now = clock.millis();
    if (peer == null) {
      return Optional.of(host + " is not in jobd.hosts");
    } else if (!peer.isAnswering(now)) {
      return peer.record() == null && peer.failedDials() == 0
          ? Optional.empty()
          : Optional.of(host + " is " + Text.word(peer.state(now)) + " (" + peer.reason(now) + ")");
    }
    return report == null
        ? Optional.of(host + " is no controller")
        : report.state.error().map(error -> host + " has failed (" + error + ")");
  }

  private Stream<String> disagreements() {
    return listed.stream().map(this::disagreement).flatMap(Optional::stream);
  }

  private Optional<String> disagreement(String host) {
    Peer peer = membership.find(host);
    Report report = reports().get(host);
    if (peer == null
        || !peer.isAnswering(clock.millis())
        || (report != null && report.state.listed().equals(listed))) {
      return Optional.empty();
    }
    return Optional.of(
        "the lists of controllers differ: "
            + membership.self()
            + " has "
            + show(listed)
            + ", and "
            + host
            + (report == null ? " does not list itself" : " has " + show(report.state.listed()))
            + "; give every host the same `controllers` in jobd.conf");
  }

  private static String show(Set<String> hosts) {
    return new TreeSet<>(hosts).toString();
  }

  public QueueHealth health() {
    if (queues().isEmpty()) {
      return QueueHealth.NONE;
    }
    Map<String, QueueHealth.Controller> controllers = new TreeMap<>();
    Stream.concat(listed.stream(), reports().keySet().stream())
        .forEach(host -> controllers.put(host, describe(host)));
    List<String> problems = new ArrayList<>();
    QueueRoute route = listed.isEmpty() ? route(queues().get(0)) : routeForNewJob();
    if (route instanceof QueueRoute.Unavailable unavailable) {
      problems.add(unavailable.reason());
    } else if (route instanceof QueueRoute.Electing electing) {
      problems.add(electing.reason());
    } else {
      listed.forEach(
          host ->
              disagreement(host)
                  .or(
                      () ->
                          whyAbsent(host)
                              .map(
                                  why ->
                                      "the controller "
                                          + why
                                          + ", so the queue can survive one failure less; bring it back, or replace it"))
                  .ifPresent(problems::add));
    }
    return new QueueHealth(controllers, problems);
  }

  private QueueHealth.Controller describe(String host) {
    Report report = reports().get(host);
    Optional<ReplicaState> leader =
        queues().stream()
            .flatMapToLong(OptionalLong::stream)
            .mapToObj(this::leaderOf)
            .flatMap(Optional::stream)
            .filter(state -> state.self().host().equals(host) || state.lags().containsKey(host))
            .findFirst();
    OptionalLong lag =
        leader.stream().mapToLong(state -> state.lags().getOrDefault(host, 0L)).findFirst();
    if (report == null || !report.isCurrent || report.state.error().isPresent()) {
      return new QueueHealth.Controller(QueueHealth.Role.ABSENT, lag);
    }
    return new QueueHealth.Controller(
        report.state.role() == ReplicaState.Role.JOINING
            ? QueueHealth.Role.JOINING
            : leader.equals(Optional.of(report.state))
                ? QueueHealth.Role.LEADER
                : QueueHealth.Role.FOLLOWER,
        lag);
  }
}
