package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.MountCache;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;

/**
 * Finds out which hosts see a directory, while the jobs that need it wait.
 *
 * <p>The hosts first report which directory they have at that path, which is often enough.
 * Otherwise a waiting job's launcher writes a token (an empty file with a random name) there, and
 * the hosts look for the token. The launcher removes the token before any of the waiting jobs can
 * start and see it.
 */
final class MountProbe {
  private enum Step {
    COMPARING,
    WRITING_TOKEN,
    FINDING_TOKEN,
    REMOVING_TOKEN
  }

  private record UserMount(String userAtOrigin, Directory.Identity mount) {
    UserMount(String userAtOrigin, Directory directory) {
      this(userAtOrigin, directory.identity().mountOnly());
    }
  }

  private static final class ActiveProbe {
    final Directory directory;
    final PlacementRequest tokenHolder;
    final Map<Long, Peer> asked = new HashMap<>();
    final List<Peer> undecided = new ArrayList<>();
    String token = "";
    Step step = Step.COMPARING;
    long deadlineMillis;

    ActiveProbe(Directory directory, PlacementRequest tokenHolder) {
      this.directory = directory;
      this.tokenHolder = tokenHolder;
    }

    String userAtOrigin() {
      return tokenHolder.constraints.userAtOrigin();
    }
  }

  private final Membership membership;
  private final SharedDirectories sharedDirectories;
  private final Clock clock;
  private final Random random;
  private final Network network;

  /**
   * One probe at a time per user and mount, since its proof usually settles the mount's other
   * directories too.
   */
  private final Map<UserMount, ActiveProbe> byMount = new LinkedHashMap<>();

  private long lastProbeId;

  MountProbe(
      Membership membership,
      SharedDirectories sharedDirectories,
      Clock clock,
      Random random,
      Network network) {
    this.membership = membership;
    this.sharedDirectories = sharedDirectories;
    this.clock = clock;
    this.random = random;
    this.network = network;
  }

  /**
   * Returns whether it is known which hosts see the class's directories. If not, a probe is under
   * way when this returns.
   */
  boolean isSettled(RequestClass requestClass) {
    for (Directory directory : requestClass.constraints().directories()) {
      ActiveProbe current =
          byMount.get(new UserMount(requestClass.constraints().userAtOrigin(), directory));
      List<Peer> unasked = toAsk(requestClass.constraints(), directory);
      if (current == null && !unasked.isEmpty()) {
        ActiveProbe probe =
            new ActiveProbe(
                directory,
                requestClass.waiting.stream()
                    .filter(request -> !request.missedTokenDeadline)
                    .findFirst()
                    .orElse(requestClass.waiting.first()));
        byMount.put(new UserMount(requestClass.constraints().userAtOrigin(), directory), probe);
        ask(probe, Step.COMPARING, unasked);
      }
      if (!unasked.isEmpty() || (current != null && current.directory.equals(directory))) {
        return false;
      }
    }
    return true;
  }

  private List<Peer> toAsk(Constraints constraints, Directory directory) {
    long now = clock.millis();
    List<Peer> unasked = new ArrayList<>();
    for (Peer peer : membership.peers()) {
      if (peer.isLinked()
          && peer.isCandidate(constraints, now)
          && !peer.isAvoided(now)
          && sharedDirectories.visibility(peer, constraints, directory)
              == MountCache.Undecided.UNKNOWN
          && sharedDirectories.firstInvisible(peer, constraints) == null) {
        unasked.add(peer);
      }
    }
    return unasked;
  }

  private void ask(ActiveProbe probe, Step step, List<Peer> peers) {
    begin(probe, step);
    for (Peer peer : peers) {
      if (peer.isLinked()) {
        probe.asked.put(++lastProbeId, peer);
        network.send(
            peer.name(),
            new ToExecutor.ProbeDirectory(
                lastProbeId,
                probe.tokenHolder.constraints.user(),
                probe.directory.path(),
                probe.token));
      }
    }
    probe.undecided.clear();
    advance(probe);
  }

  void answered(Peer peer, ToSubmitter.ProbeResult result) {
    peer.probeAnswered();
    for (ActiveProbe probe : byMount.values()) {
      if (probe.asked.remove(result.probeId(), peer)) {
        recordResult(probe, peer, result);
        advance(probe);
        return;
      }
    }
  }

  private void recordResult(ActiveProbe probe, Peer peer, ToSubmitter.ProbeResult result) {
    Directory directory = probe.directory;
    long now = clock.millis();
    peer.mountCache(probe.userAtOrigin())
        .noteCaching(result.identity(), result.cachesNames() && !result.declared());
    ToSubmitter.ProbeResult.Failure failure = result.failure().orElse(null);
    if (failure != null && failure.kind() == ToSubmitter.ProbeResult.Failure.Kind.USER_REFUSED) {
      peer.refuseUser(probe.userAtOrigin(), failure.message(), now);
    } else if (failure != null) {
      peer.mountCache(probe.userAtOrigin())
          .put(
              directory,
              new MountCache.NotVisible(failure.message().toLowerCase(Locale.ROOT)),
              now);
    } else if (result.declared()
        || sharedDirectories.isDeclaredFor(probe.tokenHolder.constraints, directory)) {
      peer.mountCache(probe.userAtOrigin())
          .put(directory, new MountCache.Visible(result.identity()), now);
    } else if (probe.step == Step.FINDING_TOKEN) {
      peer.mountCache(probe.userAtOrigin())
          .recordProof(directory, result.identity(), result.hasToken(), now);
    } else if (!peer.mountCache(probe.userAtOrigin())
        .applyProof(directory, result.identity(), now)) {
      probe.undecided.add(peer);
    }
  }

  /** A launcher has placed or removed its token, unless the error says why not. */
  void tokenDone(PlacementRequest request, Optional<String> error) {
    for (ActiveProbe probe : List.copyOf(byMount.values())) {
      if (probe.tokenHolder != request) {
        continue;
      }
      if (probe.step == Step.WRITING_TOKEN && error.isEmpty()) {
        ask(probe, Step.FINDING_TOKEN, List.copyOf(probe.undecided));
      } else if (probe.step == Step.WRITING_TOKEN || probe.step == Step.REMOVING_TOKEN) {
        MountCache.NotVisible unproved =
            new MountCache.NotVisible(
                "no file can be written there to prove it: "
                    + error.orElse("").toLowerCase(Locale.ROOT)
                    + "; list it as shared in jobd.conf");
        probe.undecided.forEach(
            peer ->
                peer.mountCache(probe.userAtOrigin())
                    .put(probe.directory, unproved, clock.millis()));
        end(probe);
      }
    }
  }

  /** Abandons the probes whose token this request holds. Another request will start them again. */
  void requestRemoved(PlacementRequest request) {
    if (!byMount.isEmpty()) {
      byMount.values().stream()
          .filter(probe -> probe.tokenHolder == request)
          .toList()
          .forEach(this::abandon);
    }
  }

  boolean isIdle() {
    return byMount.isEmpty();
  }

  void tick() {
    long now = clock.millis();
    for (ActiveProbe probe : List.copyOf(byMount.values())) {
      if (now < probe.deadlineMillis) {
        continue;
      }
      probe
          .asked
          .values()
          .forEach(peer -> peer.mountCache(probe.userAtOrigin()).markSilent(probe.directory, now));
      probe.asked.clear();
      if (probe.step == Step.COMPARING || probe.step == Step.FINDING_TOKEN) {
        advance(probe);
      } else {
        // The launcher is stuck. The next probe uses another request's launcher, if there is one.
        abandon(probe);
        probe.tokenHolder.missedTokenDeadline = true;
      }
    }
  }

  private void advance(ActiveProbe probe) {
    if (!probe.asked.isEmpty()) {
      return;
    }
    if (probe.step == Step.FINDING_TOKEN) {
      begin(probe, Step.REMOVING_TOKEN);
      probe.tokenHolder.listener.removeToken();
    } else if (probe.undecided.isEmpty()) {
      end(probe);
    } else if (!probe.tokenHolder.listener.canPlaceToken()) {
      postpone(probe);
    } else {
      begin(probe, Step.WRITING_TOKEN);
      probe.token = ".jobd-" + Long.toHexString(random.nextLong());
      probe.tokenHolder.listener.placeToken(probe.directory, probe.token);
    }
  }

  /** With nobody to write a token, all that is known is what the submitting host once found. */
  private void postpone(ActiveProbe probe) {
    Set<String> notSharing =
        probe.tokenHolder.constraints.origin().map(JobOrigin::notSharing).orElse(Set.of());
    for (Peer peer : probe.undecided) {
      peer.mountCache(probe.userAtOrigin())
          .put(
              probe.directory,
              notSharing.contains(peer.name())
                  ? new MountCache.NotVisible("it did not when the job was submitted")
                  : MountCache.Undecided.UNPROVABLE,
              clock.millis());
    }
    end(probe);
  }

  private void begin(ActiveProbe probe, Step step) {
    probe.step = step;
    probe.deadlineMillis = clock.millis() + Timing.PROBE_TIMEOUT_MILLIS;
  }

  private void abandon(ActiveProbe probe) {
    if (probe.step == Step.WRITING_TOKEN || probe.step == Step.FINDING_TOKEN) {
      probe.tokenHolder.listener.removeToken();
    }
    end(probe);
  }

  private void end(ActiveProbe probe) {
    byMount.remove(new UserMount(probe.userAtOrigin(), probe.directory));
  }
}
