package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Works out which hosts could take a job, and explains why the job waits or is refused. */
public final class Feasibility {
  private static final int MAX_HOSTS_EXPLAINED = 20;

  private final Membership membership;
  private final SharedDirectories sharedDirectories;
  private final Clock clock;

  public Feasibility(Membership membership, SharedDirectories sharedDirectories, Clock clock) {
    this.membership = membership;
    this.sharedDirectories = sharedDirectories;
    this.clock = clock;
  }

  /** Returns why no listed host could ever take such a job, or null if one might. */
  public @Nullable String whyNever(Constraints constraints) {
    for (String host : constraints.hosts()) {
      if (membership.find(host) == null) {
        return "unknown host "
            + Text.quote(host)
            + "; jobd.hosts lists "
            + names(membership.peers().stream());
      }
    }
    for (Peer peer : membership.peers()) {
      if (mightTake(peer, constraints)) {
        return constraints.resources().ranks() > 0 && !constraints.isRank()
            ? whyTooManyRanks(constraints)
            : null;
      }
    }
    String unheard = names(allowed(constraints).filter(peer -> peer.record() == null));
    return whyNoHostQualifies(constraints)
        + (unheard.isEmpty() ? "" : " (not heard from: " + unheard + ")");
  }

  /**
   * Returns whether a host might ever take the job. A host with no record yet counts if no dial to
   * it has failed, if the job names it, or if the job asks for nothing special.
   */
  private static boolean mightTake(Peer peer, Constraints constraints) {
    if (!constraints.allows(peer.name())) {
      return false;
    }
    ResourceRequest resources = constraints.resources();
    boolean asksNothingSpecial =
        resources.cpus() == 1
            && resources.memoryBytes() == 0
            && resources.ranks() == 0
            && resources.items().isEmpty()
            && resources.requirements().isEmpty();
    return peer.record() != null
        ? peer.capacity(constraints) > 0
        : peer.failedDials() == 0
            || !constraints.hosts().isEmpty()
            || (asksNothingSpecial && JobTypes.BUILT_IN.contains(constraints.type()));
  }

  private @Nullable String whyTooManyRanks(Constraints constraints) {
    long maxRanks = maxRanks(constraints, peer -> true);
    int minHosts = constraints.resources().rankRules().minHosts();
    long hosts = membership.peers().stream().filter(peer -> mightTake(peer, constraints)).count();
    if (hosts < minHosts) {
      return "the job needs "
          + minHosts
          + " hosts, and only "
          + hosts
          + " could take it; ask for fewer, or see `jobctl hosts`";
    }
    return maxRanks >= constraints.resources().ranks()
        ? null
        : "-n "
            + constraints.resources().ranks()
            + " is more than the "
            + maxRanks
            + " that the hosts have slots for; ask for fewer, or see `jobctl slots`";
  }

  /**
   * Returns why too few hosts see a multi-host job's directory, or null if that is not what stops
   * the job.
   */
  public @Nullable String whyTooFewSee(Constraints constraints) {
    Predicate<Peer> sees = peer -> sharedDirectories.firstInvisible(peer, constraints) == null;
    return maxRanks(constraints, sees) >= constraints.resources().ranks()
            || whyTooManyRanks(constraints) != null
            || allowed(constraints).anyMatch(peer -> peer.record() == null)
        ? null
        : "too few hosts see its directory: "
            + describeHosts(allowed(constraints).filter(sees.negate()), constraints);
  }

  private long maxRanks(Constraints constraints, Predicate<Peer> usable) {
    RankRules rules = constraints.resources().rankRules();
    List<Integer> largestFirst =
        membership.peers().stream()
            .filter(peer -> mightTake(peer, constraints) && usable.test(peer))
            .map(
                peer ->
                    peer.record() == null
                        ? rules.perHost()
                        : RankLayout.maxRanks(peer, constraints))
            .sorted(Comparator.reverseOrder())
            .toList();
    return largestFirst.size() < rules.minHosts()
        ? 0
        : largestFirst.stream().limit(rules.maxHosts()).mapToLong(ranks -> ranks).sum();
  }

  private String whyNoHostQualifies(Constraints constraints) {
    Set<String> known = new TreeSet<>(JobTypes.BUILT_IN);
    known.add(JobTypes.LOCAL);
    membership.peers().stream()
        .map(peer -> peer.record())
        .filter(Objects::nonNull)
        .forEach(record -> known.addAll(record.types().keySet()));
    if (!known.contains(constraints.type())) {
      return "unknown job type "
          + Text.quote(constraints.type())
          + "; use one of "
          + Text.abbreviateList(known)
          + ", or add it to a host's jobd.conf";
    }
    return "no host can run this "
        + constraints.type()
        + " job: "
        + describeHosts(allowed(constraints).filter(peer -> peer.record() != null), constraints)
        + "; ask for less, or see their jobd.conf and jobd.hosts";
  }

  /** Why no host sees a job's directories, and whether all lack the working directory itself. */
  record Unshared(String reason, boolean workingDirectory) {}

  /** Returns null unless every host that might take such a job is known not to see its files. */
  @Nullable Unshared unshared(Constraints constraints) {
    List<Peer> hosts =
        membership.peers().stream().filter(peer -> mightTake(peer, constraints)).toList();
    // A detached job is not given up while some host has yet to send its record.
    if (hosts.isEmpty()
        || (constraints.detached() && allowed(constraints).anyMatch(peer -> peer.record() == null))
        || hosts.stream()
            .anyMatch(peer -> sharedDirectories.firstInvisible(peer, constraints) == null)) {
      return null;
    }
    Directory working = constraints.directories().get(0);
    return new Unshared(
        describeHosts(hosts.stream(), constraints),
        hosts.stream()
            .allMatch(peer -> working.equals(sharedDirectories.firstInvisible(peer, constraints))));
  }

  /**
   * Returns why only this host can take the job, or null unless no other candidate sees the working
   * directory. The job's other directories are ignored, since they say nothing about the rest of a
   * build.
   */
  @Nullable String whyOnlyThisHost(Constraints constraints) {
    Constraints working =
        constraints.withDirectories(constraints.directories().stream().limit(1).toList());
    List<Peer> others =
        candidatesIgnoringDirectories(working).filter(peer -> !peer.isOwn()).toList();
    if (others.isEmpty()
        || others.stream()
            .anyMatch(peer -> sharedDirectories.firstInvisible(peer, working) == null)) {
      return null;
    }
    return describeHost(others.get(0), working)
        + (others.size() > 1 ? ", and nor does any other host" : "");
  }

  /**
   * Returns why a host is known not to take jobs now, or null. A host that is being dialled for the
   * first time does not count as absent.
   */
  @Nullable String whyAbsent(String host) {
    Peer peer = membership.find(host);
    long now = clock.millis();
    return peer == null || peer.isUp(now) || (peer.record() == null && peer.failedDials() == 0)
        ? null
        : Text.word(peer.state(now)) + " (" + peer.reason(now) + ")";
  }

  /**
   * Returns the hosts where the job has failed, and those that lack its expected memory. At least
   * one host that could take the job is always left.
   */
  Set<String> hostsToSkip(Constraints constraints) {
    Set<String> avoided = avoids(constraints) ? constraints.avoided() : Set.of();
    if (constraints.expectedMemoryBytes() == 0) {
      return avoided;
    }
    List<Peer> others =
        candidates(constraints).filter(peer -> !avoided.contains(peer.name())).toList();
    long mostBytes = others.stream().mapToLong(Feasibility::memoryForJobs).max().orElse(0);
    // If none has enough, the job may use all those that have nearly the most.
    long neededBytes =
        constraints.expectedMemoryBytes() <= mostBytes
            ? constraints.expectedMemoryBytes()
            : mostBytes - mostBytes / 8;
    Set<String> skipped = new HashSet<>(avoided);
    others.stream()
        .filter(peer -> memoryForJobs(peer) < neededBytes)
        .forEach(peer -> skipped.add(peer.name()));
    return skipped;
  }

  private static long memoryForJobs(Peer peer) {
    return requireNonNull(peer.record()).load().memoryForJobsBytes();
  }

  private boolean avoids(Constraints constraints) {
    return !constraints.avoided().isEmpty() && anyUntried(constraints);
  }

  private boolean anyUntried(Constraints constraints) {
    return candidates(constraints).anyMatch(peer -> !constraints.avoided().contains(peer.name()));
  }

  /**
   * Returns whether a host where the job has not failed can take it, or is still being reached for
   * the first time.
   */
  boolean anyWorthWaitingFor(Constraints constraints) {
    return anyUntried(constraints)
        || allowed(constraints)
            .anyMatch(
                peer ->
                    peer.record() == null && peer.failedDials() == 0 && peer.hasPermanentLink());
  }

  boolean anyUp(Constraints constraints) {
    return candidates(constraints).findAny().isPresent();
  }

  /** Returns when a host that is up, and could take such a job, last gave a sign of life. */
  long lastHeardUp(Constraints constraints) {
    return candidates(constraints)
        .mapToLong(peer -> peer.link() == null ? clock.millis() : peer.link().heardMillis())
        .max()
        .orElse(Long.MIN_VALUE);
  }

  String whyNoHostIsUp(Constraints constraints) {
    return "no host is up to take this job: "
        + describeHosts(
            membership.peers().stream().filter(peer -> mightTake(peer, constraints)), constraints)
        + "; see `jobctl hosts`";
  }

  public String whyWaiting(Constraints constraints) {
    return "waiting " + whatIsAwaited(constraints);
  }

  /** Returns words to follow "waiting", such as "for memory". */
  public String whatIsAwaited(Constraints constraints) {
    if (!anyUp(constraints)) {
      return "for a host: " + describeHosts(constraints);
    }
    if (avoids(constraints)) {
      return "for a slot on another host than "
          + Text.abbreviateList(new TreeSet<>(constraints.avoided()))
          + ", where it failed";
    }
    if (constraints.slots() == 0 && !constraints.queue().isEmpty()) {
      return "for its turn in queue " + constraints.queue();
    }
    if (candidates(constraints)
        .allMatch(peer -> lacksMemory(requireNonNull(peer.record()), constraints))) {
      return "for memory";
    }
    List<Optional<String>> lacking =
        candidates(constraints)
            .map(peer -> requireNonNull(peer.record()).lackingResource(constraints))
            .toList();
    if (lacking.stream().allMatch(Optional::isPresent)) {
      return "for a free " + lacking.get(0).orElseThrow();
    }
    if (constraints.expectedMemoryBytes() > 0
        && candidates(constraints).anyMatch(peer -> peer.looksFree(constraints))) {
      return "for memory: it took about "
          + Text.size(constraints.expectedMemoryBytes())
          + " last time";
    }
    if (constraints.queue().isEmpty()
        && constraints.slots() > 0
        && candidates(constraints).anyMatch(peer -> peer.looksFree(constraints))) {
      return "behind a larger job that slots are kept for; only a short --time may pass it";
    }
    String type =
        candidates(constraints)
                .anyMatch(peer -> lacksOnlyType(requireNonNull(peer.record()), constraints))
            ? " of type " + constraints.type()
            : "";
    return "for "
        + (constraints.resources().exclusive()
            ? "a whole host"
            : constraints.slots() > 1
                ? constraints.slots() + " slots" + type + " on one host"
                : "a slot" + type)
        + (constraints.queue().isEmpty() ? "" : ", or its turn in queue " + constraints.queue());
  }

  private static boolean lacksOnlyType(HostRecord host, Constraints constraints) {
    HostRecord.TypeUse use = host.types().get(constraints.type());
    return use != null
        && use.slots() - use.usedSlots() < constraints.slots()
        && host.slots() - host.usedSlots() >= constraints.slots();
  }

  public String describeHosts(Constraints constraints) {
    return describeHosts(allowed(constraints), constraints);
  }

  List<String> explain(PlacementRequest request, PlacementRequest.Placed placed) {
    HostRecord record = requireNonNull(placed.peer().record());
    List<String> lines = new ArrayList<>();
    lines.add(
        "job "
            + request.id
            + " ("
            + request.constraints.type()
            + ") runs on "
            + record.name()
            + " after "
            + (placed.sinceMillis() - request.submittedMillis)
            + " ms: "
            + (request.constraints.hosts().size() == 1
                ? "the only host asked for"
                : "the least loaded host to have room")
            + ", with "
            + describeUse(record));
    allowed(request.constraints)
        .filter(peer -> peer != placed.peer())
        .limit(MAX_HOSTS_EXPLAINED)
        .forEach(peer -> lines.add("  " + describeHost(peer, request.constraints)));
    return lines;
  }

  private String describeHosts(Stream<Peer> peers, Constraints constraints) {
    return Text.abbreviateList(peers.map(peer -> describeHost(peer, constraints)).toList());
  }

  private String describeHost(Peer peer, Constraints constraints) {
    long now = clock.millis();
    HostRecord record = peer.record();
    String userRefusal = peer.whyUserRefused(constraints.userAtOrigin());
    if (userRefusal != null) {
      return peer.name()
          + " will not run jobs for "
          + constraints.user()
          + " ("
          + userRefusal
          + ")";
    }
    String whyNever = record == null ? null : record.whyNever(constraints);
    if (whyNever != null) {
      return peer.name() + " " + whyNever;
    }
    if (record == null
        || !peer.isAvailable(now)
        || (record.ownerActive() && !peer.isOriginOf(constraints))) {
      return peer.name() + " is " + Text.word(peer.state(now)) + " (" + peer.reason(now) + ")";
    }
    String obstacle =
        peer.whyNotNow(constraints) != null
            ? peer.whyNotNow(constraints)
            : sharedDirectories.whyUnusable(peer, constraints);
    if (obstacle != null) {
      return peer.name() + " " + obstacle;
    }
    if (lacksMemory(record, constraints)) {
      return peer.name()
          + " has only "
          + Text.size(record.load().memoryFreeBytes())
          + " of memory free";
    }
    return peer.name()
        + (peer.looksFree(constraints) ? " has room too, with " : " is full, with ")
        + describeUse(record);
  }

  private static boolean lacksMemory(HostRecord record, Constraints constraints) {
    return record.memoryFor(constraints) > record.load().memoryFreeBytes();
  }

  private static String describeUse(HostRecord record) {
    return String.format(
        Locale.ROOT,
        "%d of %d slots busy and load %.2f on %d CPUs",
        record.usedSlots(),
        record.slots(),
        record.load().average(),
        record.load().cpus());
  }

  private Stream<Peer> allowed(Constraints constraints) {
    return membership.peers().stream().filter(peer -> constraints.allows(peer.name()));
  }

  /** Returns the hosts that would take such a job, once they had room. */
  public Stream<Peer> candidates(Constraints constraints) {
    return candidatesIgnoringDirectories(constraints)
        .filter(peer -> sharedDirectories.whyUnusable(peer, constraints) == null);
  }

  /** Like {@link #candidates}, but includes hosts that do not see the job's directories. */
  Stream<Peer> candidatesIgnoringDirectories(Constraints constraints) {
    long now = clock.millis();
    return membership.peers().stream().filter(peer -> peer.isCandidate(constraints, now));
  }

  private static String names(Stream<Peer> peers) {
    return Text.abbreviateList(peers.map(peer -> peer.name()).toList());
  }

  List<String> hostsWithoutDirectories(Constraints constraints) {
    return candidatesIgnoringDirectories(constraints)
        .filter(peer -> sharedDirectories.firstInvisible(peer, constraints) != null)
        .map(peer -> peer.name())
        .toList();
  }
}
