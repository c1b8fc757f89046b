package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Roster;
import org.jobd.daemon.core.cluster.Sights;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Needs;

/**
 * Finds out which hosts see a directory, while the jobs that need it wait.
 *
 * <p>The hosts first say what they have at its path, which is often enough. If it is not, a waiting
 * job's launcher writes a token there, the hosts look for it, and the launcher removes it again
 * before any of those jobs can start and see it.
 */
final class Inquiries {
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
    final Job scribe;
    final Map<Long, Peer> asked = new HashMap<>();
    final List<Peer> undecided = new ArrayList<>();
    String token = "";
    Step step = Step.LOOKING;
    long deadlineMillis;

    Inquiry(Directory directory, Job scribe) {
      this.directory = directory;
      this.scribe = scribe;
    }

    String user() {
      return scribe.needs.user();
    }
  }

  private final Roster roster;
  private final Sharing sharing;
  private final Clock clock;
  private final Random random;
  private final Network network;

  /** One at a time on each mount, since its proof will spare the others theirs. */
  private final Map<Subject, Inquiry> byMount = new LinkedHashMap<>();

  private long looks;

  Inquiries(Roster roster, Sharing sharing, Clock clock, Random random, Network network) {
    this.roster = roster;
    this.sharing = sharing;
    this.clock = clock;
    this.random = random;
    this.network = network;
  }

  /** Returns whether all is known that the lane needs. If not, an inquiry is under way. */
  boolean settled(Lane lane) {
    for (Directory directory : lane.needs().directories()) {
      Inquiry current = byMount.get(new Subject(lane.needs().user(), directory));
      List<Peer> unasked = toAsk(lane.needs(), directory);
      if (current == null && !unasked.isEmpty()) {
        Inquiry inquiry =
            new Inquiry(
                directory,
                lane.waiting.stream()
                    .filter(job -> !job.stuck)
                    .findFirst()
                    .orElse(lane.waiting.first()));
        byMount.put(new Subject(lane.needs().user(), directory), inquiry);
        ask(inquiry, Step.LOOKING, unasked);
      }
      if (!unasked.isEmpty() || (current != null && current.directory.equals(directory))) {
        return false;
      }
    }
    return true;
  }

  private List<Peer> toAsk(Needs needs, Directory directory) {
    long now = clock.millis();
    List<Peer> unasked = new ArrayList<>();
    for (Peer peer : roster.peers()) {
      if (peer.linked()
          && peer.isCandidate(needs, now)
          && !peer.isAvoided(now)
          && sharing.view(peer, needs.user(), directory) == Sights.Open.UNKNOWN
          && sharing.unseen(peer, needs) == null) {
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
    peer.sights(inquiry.user())
        .noteCaching(seen.identity(), seen.cachesNames() && !seen.declared());
    if (seen.barred()) {
      peer.bar(inquiry.user(), seen.trouble(), now);
    } else if (!seen.trouble().isEmpty()) {
      peer.sights(inquiry.user())
          .find(directory, new Sights.Blind(seen.trouble().toLowerCase(Locale.ROOT)), now);
    } else if (seen.declared() || sharing.isDeclared(directory.path())) {
      peer.sights(inquiry.user()).find(directory, new Sights.Sees(seen.identity()), now);
    } else if (inquiry.step == Step.SEEKING) {
      peer.sights(inquiry.user()).prove(directory, seen.identity(), seen.hasToken(), now);
    } else if (!peer.sights(inquiry.user()).recognize(directory, seen.identity(), now)) {
      inquiry.undecided.add(peer);
    }
  }

  /** A launcher has placed or removed its token, or says why it could not. */
  void tokenDone(Job job, String trouble) {
    for (Inquiry inquiry : List.copyOf(byMount.values())) {
      if (inquiry.scribe != job) {
        continue;
      }
      if (inquiry.step == Step.PLACING && trouble.isEmpty()) {
        ask(inquiry, Step.SEEKING, List.copyOf(inquiry.undecided));
      } else if (inquiry.step == Step.PLACING || inquiry.step == Step.REMOVING) {
        Sights.Blind unproved =
            new Sights.Blind(
                "no file can be written there to prove it: "
                    + trouble.toLowerCase(Locale.ROOT)
                    + "; list it as shared in jobd.conf");
        inquiry.undecided.forEach(
            peer -> peer.sights(inquiry.user()).find(inquiry.directory, unproved, clock.millis()));
        end(inquiry);
      }
    }
  }

  /** The job is no longer there to hold a token. Another will take over. */
  void left(Job job) {
    if (!byMount.isEmpty()) {
      byMount.values().stream()
          .filter(inquiry -> inquiry.scribe == job)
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
          .forEach(peer -> peer.sights(inquiry.user()).silent(inquiry.directory, now));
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
