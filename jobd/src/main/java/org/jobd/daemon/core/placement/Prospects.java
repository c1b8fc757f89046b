package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Roster;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.resource.Terms;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Judges a job's chances against the roster, and puts them in words for its caller. */
public final class Prospects {
  private static final int MOST_HOSTS_EXPLAINED = 20;

  private final Roster roster;
  private final Sharing sharing;
  private final Clock clock;

  public Prospects(Roster roster, Sharing sharing, Clock clock) {
    this.roster = roster;
    this.sharing = sharing;
    this.clock = clock;
  }

  /** Returns why no listed host could ever take such a job, or null if one might. */
  public @Nullable String whyNever(Needs needs) {
    for (String host : needs.hosts()) {
      if (roster.find(host) == null) {
        return "unknown host "
            + Text.quote(host)
            + "; jobd.hosts lists "
            + names(roster.peers().stream());
      }
    }
    for (Peer peer : roster.peers()) {
      if (mightTake(peer, needs)) {
        return needs.terms().ranks() > 0 && !needs.isRank() ? whyTooWide(needs) : null;
      }
    }
    String unheard = names(allowed(needs).filter(peer -> peer.record() == null));
    return whyNoneOffers(needs) + (unheard.isEmpty() ? "" : " (not heard from: " + unheard + ")");
  }

  /** A host that we have never heard from is given the benefit of the doubt, within reason. */
  private static boolean mightTake(Peer peer, Needs needs) {
    if (!needs.allows(peer.name())) {
      return false;
    }
    Terms terms = needs.terms();
    boolean modest =
        terms.cpus() == 1
            && terms.memoryBytes() == 0
            && terms.ranks() == 0
            && terms.requirements().isEmpty();
    return peer.record() != null
        ? peer.capacity(needs) > 0
        : peer.failedDials() == 0
            || !needs.hosts().isEmpty()
            || (modest && JobTypes.BUILT_IN.contains(needs.type()));
  }

  private @Nullable String whyTooWide(Needs needs) {
    long most = mostRanks(needs, peer -> true);
    return most >= needs.terms().ranks()
        ? null
        : "-n "
            + needs.terms().ranks()
            + " is more than the "
            + most
            + " that the hosts have slots for; ask for fewer, or see `jobctl slots`";
  }

  /** Returns null unless it is the directory that leaves too few hosts for a job's ranks. */
  public @Nullable String whyTooFewSee(Needs needs) {
    Predicate<Peer> sees = peer -> sharing.unseen(peer, needs) == null;
    return mostRanks(needs, sees) >= needs.terms().ranks()
            || whyTooWide(needs) != null
            || allowed(needs).anyMatch(peer -> peer.record() == null)
        ? null
        : "too few hosts see its directory: "
            + verdicts(allowed(needs).filter(sees.negate()), needs);
  }

  private long mostRanks(Needs needs, Predicate<Peer> usable) {
    return roster.peers().stream()
        .filter(peer -> mightTake(peer, needs) && usable.test(peer))
        .mapToLong(peer -> peer.record() == null ? Terms.MAX_RANKS : Spread.capacity(peer, needs))
        .sum();
  }

  private String whyNoneOffers(Needs needs) {
    Set<String> known = new TreeSet<>(JobTypes.BUILT_IN);
    known.add(JobTypes.LOCAL);
    roster.peers().stream()
        .map(peer -> peer.record())
        .filter(Objects::nonNull)
        .forEach(record -> known.addAll(record.types().keySet()));
    if (!known.contains(needs.type())) {
      return "unknown job type "
          + Text.quote(needs.type())
          + "; use one of "
          + Text.some(known)
          + ", or add it to a host's jobd.conf";
    }
    return "no host can run this "
        + needs.type()
        + " job: "
        + verdicts(allowed(needs).filter(peer -> peer.record() != null), needs)
        + "; ask for less, or see their jobd.conf and jobd.hosts";
  }

  /** Why no host will do, and whether that is for want of the working directory itself. */
  record Unshared(String reason, boolean workingDirectory) {}

  /** Returns null unless every host that might take such a job is known not to see its files. */
  @Nullable Unshared unshared(Needs needs) {
    List<Peer> hosts = roster.peers().stream().filter(peer -> mightTake(peer, needs)).toList();
    // A detached job is not given up while some host has yet to say what it offers.
    if (hosts.isEmpty()
        || (needs.detached() && allowed(needs).anyMatch(peer -> peer.record() == null))
        || hosts.stream().anyMatch(peer -> sharing.unseen(peer, needs) == null)) {
      return null;
    }
    Directory working = needs.directories().get(0);
    return new Unshared(
        verdicts(hosts.stream(), needs),
        hosts.stream().allMatch(peer -> working.equals(sharing.unseen(peer, needs))));
  }

  /** Only the working directory counts. A job with other files elsewhere is one among many. */
  @Nullable String whyAlone(Needs needs) {
    Needs working = needs.seeing(needs.directories().stream().limit(1).toList());
    List<Peer> others = offering(working).filter(peer -> !peer.isOwn()).toList();
    if (others.isEmpty()
        || others.stream().anyMatch(peer -> sharing.unseen(peer, working) == null)) {
      return null;
    }
    return verdict(others.get(0), working)
        + (others.size() > 1 ? ", and nor does any other host" : "");
  }

  /** One that is being reached for the first time is not absent yet. */
  @Nullable String whyAbsent(String host) {
    Peer peer = roster.find(host);
    long now = clock.millis();
    return peer == null || peer.isUp(now) || (peer.record() == null && peer.failedDials() == 0)
        ? null
        : Text.word(peer.state(now)) + " (" + peer.reason(now) + ")";
  }

  /**
   * Returns the hosts to leave aside: those where the job has failed, as long as another could take
   * it.
   */
  Set<String> passedOver(Needs needs) {
    return !needs.avoided().isEmpty() && anyUntried(needs) ? needs.avoided() : Set.of();
  }

  private boolean anyUntried(Needs needs) {
    return candidates(needs).anyMatch(peer -> !needs.avoided().contains(peer.name()));
  }

  /**
   * Returns whether a host where the job has not failed can take it, or is still being reached for
   * the first time.
   */
  boolean anyWorthWaitingFor(Needs needs) {
    return anyUntried(needs)
        || allowed(needs)
            .anyMatch(
                peer ->
                    peer.record() == null && peer.failedDials() == 0 && peer.hasPermanentLink());
  }

  boolean anyUp(Needs needs) {
    return candidates(needs).findAny().isPresent();
  }

  /** Returns when a host that is up, and could take such a job, last gave a sign of life. */
  long lastHeardUp(Needs needs) {
    return candidates(needs)
        .mapToLong(peer -> peer.link() == null ? clock.millis() : peer.link().heardMillis())
        .max()
        .orElse(Long.MIN_VALUE);
  }

  String whyStranded(Needs needs) {
    return "no host is up to take this job: "
        + verdicts(roster.peers().stream().filter(peer -> mightTake(peer, needs)), needs)
        + "; see `jobctl hosts`";
  }

  public String whyWaiting(Needs needs) {
    if (!anyUp(needs)) {
      return "waiting for a host: " + verdicts(needs);
    }
    if (!passedOver(needs).isEmpty()) {
      return "waiting for a slot on another host than "
          + Text.some(new TreeSet<>(needs.avoided()))
          + ", where it failed";
    }
    if (needs.slots() == 0 && !needs.queue().isEmpty()) {
      return "waiting for its turn in queue " + needs.queue();
    }
    if (candidates(needs).allMatch(peer -> lacksMemory(requireNonNull(peer.record()), needs))) {
      return "waiting for memory";
    }
    if (needs.queue().isEmpty()
        && needs.slots() > 0
        && candidates(needs).anyMatch(peer -> peer.looksFree(needs))) {
      return "waiting behind a larger job that slots are kept for; only a short --time may pass it";
    }
    String type =
        candidates(needs).anyMatch(peer -> lacksOnlyType(requireNonNull(peer.record()), needs))
            ? " of type " + needs.type()
            : "";
    return "waiting for "
        + (needs.terms().exclusive()
            ? "a whole host"
            : needs.slots() > 1
                ? needs.slots() + " slots" + type + " on one host"
                : "a slot" + type)
        + (needs.queue().isEmpty() ? "" : ", or its turn in queue " + needs.queue());
  }

  private static boolean lacksOnlyType(HostRecord host, Needs needs) {
    HostRecord.TypeUse use = host.types().get(needs.type());
    return use != null
        && use.slots() - use.running() < needs.slots()
        && host.slots() - host.running() >= needs.slots();
  }

  public String verdicts(Needs needs) {
    return verdicts(allowed(needs), needs);
  }

  List<String> explain(Job job, Job.Placed placed) {
    HostRecord record = requireNonNull(placed.peer().record());
    List<String> lines = new ArrayList<>();
    lines.add(
        "job "
            + job.id
            + " ("
            + job.needs.type()
            + ") runs on "
            + record.name()
            + " after "
            + (placed.sinceMillis() - job.submittedMillis)
            + " ms: "
            + (job.needs.hosts().size() == 1
                ? "the only host asked for"
                : "the least loaded host to have room")
            + ", with "
            + use(record));
    allowed(job.needs)
        .filter(peer -> peer != placed.peer())
        .limit(MOST_HOSTS_EXPLAINED)
        .forEach(peer -> lines.add("  " + verdict(peer, job.needs)));
    return lines;
  }

  private String verdicts(Stream<Peer> peers, Needs needs) {
    return Text.some(peers.map(peer -> verdict(peer, needs)).toList());
  }

  private String verdict(Peer peer, Needs needs) {
    long now = clock.millis();
    HostRecord record = peer.record();
    String bar = peer.whyBarred(needs.user());
    if (bar != null) {
      return peer.name() + " will not run jobs for " + needs.user() + " (" + bar + ")";
    }
    String never = record == null ? null : record.whyNever(needs);
    if (never != null) {
      return peer.name() + " " + never;
    }
    if (record == null || !peer.available(now)) {
      return peer.name() + " is " + Text.word(peer.state(now)) + " (" + peer.reason(now) + ")";
    }
    String obstacle =
        peer.whyNotNow(needs) != null ? peer.whyNotNow(needs) : sharing.obstacle(peer, needs);
    if (obstacle != null) {
      return peer.name() + " " + obstacle;
    }
    if (lacksMemory(record, needs)) {
      return peer.name()
          + " has only "
          + Text.size(record.load().memoryFreeBytes())
          + " of memory free";
    }
    return peer.name()
        + (peer.looksFree(needs) ? " has room too, with " : " is full, with ")
        + use(record);
  }

  private static boolean lacksMemory(HostRecord record, Needs needs) {
    return record.memoryFor(needs) > record.load().memoryFreeBytes();
  }

  private static String use(HostRecord record) {
    return String.format(
        Locale.ROOT,
        "%d of %d slots busy and load %.2f on %d CPUs",
        record.running(),
        record.slots(),
        record.load().average(),
        record.load().cpus());
  }

  private Stream<Peer> allowed(Needs needs) {
    return roster.peers().stream().filter(peer -> needs.allows(peer.name()));
  }

  /** Returns the hosts that would take such a job, once they had room. */
  public Stream<Peer> candidates(Needs needs) {
    return offering(needs).filter(peer -> sharing.obstacle(peer, needs) == null);
  }

  /** The same, whether or not they see its directories. */
  Stream<Peer> offering(Needs needs) {
    long now = clock.millis();
    return roster.peers().stream().filter(peer -> peer.isCandidate(needs, now));
  }

  private static String names(Stream<Peer> peers) {
    return Text.some(peers.map(peer -> peer.name()).toList());
  }

  List<String> blindHosts(Needs needs) {
    return offering(needs)
        .filter(peer -> sharing.unseen(peer, needs) != null)
        .map(peer -> peer.name())
        .toList();
  }
}
