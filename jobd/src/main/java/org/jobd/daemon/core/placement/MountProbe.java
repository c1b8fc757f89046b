package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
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

/**
 * Finds out which hosts see a directory, while the jobs that need it wait.
 *
 * <p>The hosts first say what they have at its path, which is often enough. If it is not, a waiting
 * job's launcher writes a token there, the hosts look for it, and the launcher removes it again
 * before any of those jobs can start and see it.
 */
final class MountProbe {
  private enum Step {
    LOOKING,
    PLACING,
    SEEKING,
    REMOVING
  }

  private record Subject(String user, Directory.Identity mount) {
    Subject(String user, Directory directory) {
      this(user, directory.identity().mountOnly());
    }
  }

  private static final class Inquiry {
    final Directory directory;
    final PlacementRequest scribe;
    final Map<Long, Peer> asked = new HashMap<>();
    final List<Peer> undecided = new ArrayList<>();
    String token = "";
    Step step = Step.LOOKING;
    long deadlineMillis;

    Inquiry(Directory directory, PlacementRequest scribe) {
      this.directory = directory;
      this.scribe = scribe;
    }

    String user() {
      return scribe.constraints.user();
    }
  }

  private final Membership membership;
  private final SharedDirectories sharedDirectories;
  private final Clock clock;
  private final Random random;
  private final Network network;

  /** One at a time on each mount, since its proof will spare the others theirs. */
  private final Map<Subject, Inquiry> byMount = new LinkedHashMap<>();

  private long looks;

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

  /** Returns whether all is known that the lane needs. If not, an inquiry is under way. */
  boolean settled(RequestClass requestClass) {
    for (Directory directory : requestClass.constraints().directories()) {
      Inquiry current = byMount.get(new Subject(requestClass.constraints().user(), directory));
      List<Peer> unasked = toAsk(requestClass.constraints(), directory);
      if (current == null && !unasked.isEmpty()) {
        Inquiry inquiry =
            new Inquiry(
                directory,
                requestClass.waiting.stream()
                    .filter(request -> !request.stuck)
                    .findFirst()
                    .orElse(requestClass.waiting.first()));
        byMount.put(new Subject(requestClass.constraints().user(), directory), inquiry);
        ask(inquiry, Step.LOOKING, unasked);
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
      if (peer.linked()
          && peer.isCandidate(constraints, now)
          && !peer.isAvoided(now)
          && sharedDirectories.view(peer, constraints.user(), directory) == MountCache.Open.UNKNOWN
          && sharedDirectories.unseen(peer, constraints) == null) {
        unasked.add(peer);
      }
    }
    return unasked;
  }

  private void ask(Inquiry inquiry, Step step, List<Peer> peers) {
    begin(inquiry, step);
    for (Peer peer : peers) {
      if (peer.linked()) {
        inquiry.asked.put(++looks, peer);
        network.send(
            peer.name(),
            new ToExecutor.Look(looks, inquiry.user(), inquiry.directory.path(), inquiry.token));
      }
    }
    inquiry.undecided.clear();
    advance(inquiry);
  }

  void seen(Peer peer, ToSubmitter.Seen seen) {
    peer.answered();
    for (Inquiry inquiry : byMount.values()) {
      if (inquiry.asked.remove(seen.look(), peer)) {
        judge(inquiry, peer, seen);
        advance(inquiry);
        return;
      }
    }
  }

  private void judge(Inquiry inquiry, Peer peer, ToSubmitter.Seen seen) {
    Directory directory = inquiry.directory;
    long now = clock.millis();
    peer.mountCache(inquiry.user())
        .noteCaching(seen.identity(), seen.cachesNames() && !seen.declared());
    ToSubmitter.Seen.Failure failure = seen.failure().orElse(null);
    if (failure != null && failure.kind() == ToSubmitter.Seen.Failure.Kind.USER_BARRED) {
      peer.bar(inquiry.user(), failure.message(), now);
    } else if (failure != null) {
      peer.mountCache(inquiry.user())
          .find(directory, new MountCache.Blind(failure.message().toLowerCase(Locale.ROOT)), now);
    } else if (seen.declared() || sharedDirectories.isDeclared(directory.path())) {
      peer.mountCache(inquiry.user()).find(directory, new MountCache.Sees(seen.identity()), now);
    } else if (inquiry.step == Step.SEEKING) {
      peer.mountCache(inquiry.user()).prove(directory, seen.identity(), seen.hasToken(), now);
    } else if (!peer.mountCache(inquiry.user()).recognize(directory, seen.identity(), now)) {
      inquiry.undecided.add(peer);
    }
  }

  /** A launcher has placed or removed its token, or says why it could not. */
  void tokenDone(PlacementRequest request, Optional<String> error) {
    for (Inquiry inquiry : List.copyOf(byMount.values())) {
      if (inquiry.scribe != request) {
        continue;
      }
      if (inquiry.step == Step.PLACING && error.isEmpty()) {
        ask(inquiry, Step.SEEKING, List.copyOf(inquiry.undecided));
      } else if (inquiry.step == Step.PLACING || inquiry.step == Step.REMOVING) {
        MountCache.Blind unproved =
            new MountCache.Blind(
                "no file can be written there to prove it: "
                    + error.orElse("").toLowerCase(Locale.ROOT)
                    + "; list it as shared in jobd.conf");
        inquiry.undecided.forEach(
            peer ->
                peer.mountCache(inquiry.user()).find(inquiry.directory, unproved, clock.millis()));
        end(inquiry);
      }
    }
  }

  /** The job is no longer there to hold a token. Another will take over. */
  void left(PlacementRequest request) {
    if (!byMount.isEmpty()) {
      byMount.values().stream()
          .filter(inquiry -> inquiry.scribe == request)
          .toList()
          .forEach(this::abandon);
    }
  }

  boolean idle() {
    return byMount.isEmpty();
  }

  void tick() {
    long now = clock.millis();
    for (Inquiry inquiry : List.copyOf(byMount.values())) {
      if (now < inquiry.deadlineMillis) {
        continue;
      }
      inquiry
          .asked
          .values()
          .forEach(peer -> peer.mountCache(inquiry.user()).silent(inquiry.directory, now));
      inquiry.asked.clear();
      if (inquiry.step == Step.LOOKING || inquiry.step == Step.SEEKING) {
        advance(inquiry);
      } else {
        // Its launcher is stuck. The next inquiry uses another's, if there is one.
        abandon(inquiry);
        inquiry.scribe.stuck = true;
      }
    }
  }

  private void advance(Inquiry inquiry) {
    if (!inquiry.asked.isEmpty()) {
      return;
    }
    if (inquiry.step == Step.SEEKING) {
      begin(inquiry, Step.REMOVING);
      inquiry.scribe.listener.removeToken();
    } else if (inquiry.undecided.isEmpty()) {
      end(inquiry);
    } else {
      begin(inquiry, Step.PLACING);
      inquiry.token = ".jobd-" + Long.toHexString(random.nextLong());
      inquiry.scribe.listener.placeToken(inquiry.directory, inquiry.token);
    }
  }

  private void begin(Inquiry inquiry, Step step) {
    inquiry.step = step;
    inquiry.deadlineMillis = clock.millis() + Timing.LOOK_MILLIS;
  }

  private void abandon(Inquiry inquiry) {
    if (inquiry.step == Step.PLACING || inquiry.step == Step.SEEKING) {
      inquiry.scribe.listener.removeToken();
    }
    end(inquiry);
  }

  private void end(Inquiry inquiry) {
    byMount.remove(new Subject(inquiry.user(), inquiry.directory));
  }
}
