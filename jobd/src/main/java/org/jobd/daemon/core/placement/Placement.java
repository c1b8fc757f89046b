package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.jobd.daemon.core.cluster.HostLoss;
import org.jobd.daemon.core.cluster.Link;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/** Finds a host for each job that this host keeps, and reports refusals and lost hosts. */
public final class Placement {

  private final Membership membership;
  private final Clock clock;
  private final TicketIssuer tickets;
  private final EarlyStarts earlyStarts;
  private final Feasibility feasibility;
  private final SharedDirectories sharedDirectories;
  private final MountProbe mountProbe;
  private final Map<Constraints, RequestClass> requestClasses = new LinkedHashMap<>();
  private final Set<PlacementRequest> running = new LinkedHashSet<>();
  private long submissionCount;

  public Placement(
      Membership membership,
      SharedDirectories sharedDirectories,
      Feasibility feasibility,
      Clock clock,
      Random random,
      Network network) {
    this.membership = membership;
    this.clock = clock;
    this.sharedDirectories = sharedDirectories;
    this.mountProbe = new MountProbe(membership, sharedDirectories, clock, random, network);
    this.earlyStarts = new EarlyStarts(sharedDirectories, clock, network, running::add);
    this.tickets =
        new TicketIssuer(membership, sharedDirectories, earlyStarts, clock, random, network);
    this.feasibility = feasibility;
  }

  public void submit(PlacementRequest request) {
    String whyNever =
        request.constraints.detached() ? null : feasibility.whyNever(request.constraints);
    if (whyNever != null) {
      request.listener.refused(whyNever);
      return;
    }
    request.order = ++submissionCount;
    request.submittedMillis = Math.min(request.submittedMillis, clock.millis());
    enqueue(request);
  }

  /** Forgets a job that has ended, or that its caller no longer wants. */
  public void remove(PlacementRequest request) {
    boolean probing = !mountProbe.isIdle();
    mountProbe.requestRemoved(request);
    if (running.contains(request)) {
      PlacementRequest.Placed placed = requireNonNull(request.placed);
      placed.link().noteJobLasted(clock.millis() - placed.sinceMillis());
      unplace(request);
    } else {
      RequestClass requestClass = requestClasses.get(request.constraints);
      if (requestClass != null && requestClass.waiting.remove(request)) {
        plan(requestClass);
      }
    }
    if (probing) {
      planAfterProbeStep(request);
    }
  }

  private void unplace(PlacementRequest request) {
    running.remove(request);
    earlyStarts.left(request);
  }

  /**
   * An early start must be carried out before the next message is handled. Nothing does that for
   * attached jobs after an event of a detached task, so they then wait for the next tick.
   */
  private void planAfterProbeStep(PlacementRequest request) {
    for (RequestClass requestClass : new ArrayList<>(requestClasses.values())) {
      if (requestClass.constraints().detached() || !request.constraints.detached()) {
        plan(requestClass);
      }
    }
  }

  /** The host that gave the grant could not start the job, which keeps its place in the queue. */
  public void requeue(
      PlacementRequest request, FromJob.NotStarted refusal, Constraints constraints) {
    boolean recalled = request.startedEarly && refusal.cause() == FromJob.StartFailure.LEASE;
    if (!recalled) {
      learnFromRefusal(requireNonNull(request.placed).peer(), request.constraints, refusal);
    }
    unplace(request);
    request.placed = null;
    request.constraints = constraints;
    enqueue(request);
  }

  /** Records why a host did not start a job, so that the next ticket takes that into account. */
  public void learnFromRefusal(Peer peer, Constraints constraints, FromJob.NotStarted refusal) {
    switch (refusal.cause()) {
      case USER -> peer.refuseUser(constraints.userAtOrigin(), refusal.reason(), clock.millis());
      case DIRECTORY -> sharedDirectories.invalidate(peer, constraints);
      default -> peer.avoid(clock.millis(), "cannot start jobs: " + refusal.reason());
    }
  }

  public int listedHosts() {
    return membership.peers().size();
  }

  /**
   * Returns the other hosts that would take such a job, whether or not they see its directories.
   */
  public List<String> otherCandidates(Constraints constraints) {
    return feasibility
        .candidatesIgnoringDirectories(constraints)
        .filter(peer -> !peer.isOwn())
        .map(peer -> peer.name())
        .toList();
  }

  /** Returns the other hosts that can make views for this host's jobs. */
  public List<String> viewHosts() {
    HostRecord own = membership.ownStatus().record();
    List<String> hosts = new ArrayList<>();
    for (Peer peer : membership.peers()) {
      HostRecord record = peer.record();
      if (own != null && record != null && !peer.isOwn() && record.views().serves(own.views())) {
        hosts.add(peer.name());
      }
    }
    return hosts;
  }

  /** Returns for each host what is known of whether it sees such a job's working directory. */
  public Map<String, HostSurvey.Sharing> sharing(Constraints constraints) {
    Map<String, HostSurvey.Sharing> byHost = new LinkedHashMap<>();
    membership
        .peers()
        .forEach(peer -> byHost.put(peer.name(), sharedDirectories.sharing(peer, constraints)));
    return byHost;
  }

  /** Returns this host as the origin of a job, with what it knows of the job's directory. */
  public JobOrigin origin(Constraints constraints) {
    return sharedDirectories.origin(
        membership.peers().stream()
            .sorted(
                Comparator.<Peer>comparingInt(
                    peer -> peer.isOwn() ? 0 : constraints.allows(peer.name()) ? 1 : 2))
            .toList(),
        constraints);
  }

  /** Has the other hosts asked again about a job's directories, as a refused start would. */
  public void forgetSharing(Constraints constraints) {
    membership.peers().stream()
        .filter(peer -> !peer.isOwn())
        .forEach(peer -> sharedDirectories.invalidate(peer, constraints));
  }

  public Optional<String> whyUserRefused(String host, String user) {
    return Optional.ofNullable(membership.find(host)).map(peer -> peer.whyUserRefused(user));
  }

  /** Returns whether some host could start such a job now. */
  public boolean hasRoom(Constraints constraints) {
    for (Peer peer : membership.linkedPeers()) {
      if (peer.looksFree(constraints)) {
        RequestClass known = requestClasses.get(constraints);
        return tickets.hasRoom(
            known != null ? known : new RequestClass(constraints),
            feasibility.hostsToSkip(constraints));
      }
    }
    return false;
  }

  /**
   * Returns how many jobs keep all the slots busy of the hosts that could take such a job. A host
   * that is sent commands ahead counts twice.
   */
  public int places(Constraints constraints) {
    int places = 0;
    for (Peer peer : feasibility.candidates(constraints).toList()) {
      Link link = peer.link();
      places +=
          requireNonNull(peer.record()).slots() * (link != null && link.isSlowForItsJobs() ? 2 : 1);
    }
    return places;
  }

  /**
   * Has this host's jobs treat the best free slot as taken, until the returned action is run. The
   * slot's host is not told, and may give it to another submitter.
   */
  public Runnable reserveBestSlot(Constraints constraints) {
    return feasibility
        .candidates(constraints)
        .filter(peer -> peer.looksFree(constraints))
        .reduce((best, peer) -> peer.isBetterThan(best) ? peer : best)
        .map(peer -> reserveSlot(peer, constraints.type()))
        .orElse(() -> {});
  }

  /** Like {@link #reserveBestSlot}, for the slot that a placed request is about to leave. */
  public Runnable reserveSlotOf(PlacementRequest request) {
    return reserveSlot(requireNonNull(request.placed).peer(), request.constraints.type());
  }

  private static Runnable reserveSlot(Peer peer, String type) {
    peer.countPendingSlots(type, 1);
    return () -> peer.countPendingSlots(type, -1);
  }

  /** Returns whether this host could start such a job now. */
  public boolean hasRoomHere(Constraints constraints) {
    Peer own = membership.find(membership.self());
    return own != null
        && own.isCandidate(constraints, clock.millis())
        && own.looksFree(constraints);
  }

  /** A job's launcher has placed or removed a token, unless the error says why not. */
  public void tokenDone(PlacementRequest request, Optional<String> error) {
    mountProbe.tokenDone(request, error);
    planAfterProbeStep(request);
  }

  public void probeAnswered(Peer peer, ToSubmitter.ProbeResult result) {
    mountProbe.answered(peer, result);
    plan();
  }

  /** Returns why a job has only this host to run on, if unshared directories are the reason. */
  public @Nullable String whyOnlyThisHost(Constraints constraints) {
    return feasibility.whyOnlyThisHost(constraints);
  }

  /** Returns why a host is known not to take jobs now, or null if it may. */
  public @Nullable String whyAbsent(String host) {
    return feasibility.whyAbsent(host);
  }

  /** Returns why no listed host could ever take such a job, or null if one might. */
  public @Nullable String whyNever(Constraints constraints) {
    return feasibility.whyNever(constraints);
  }

  public String whyWaiting(Constraints constraints) {
    return feasibility.whyWaiting(constraints);
  }

  /** Returns whether no attached job runs or waits. */
  public boolean isIdle() {
    return running.isEmpty() && requestClasses.keySet().stream().allMatch(Constraints::detached);
  }

  /** Returns lines that say where a job has been placed, and why not elsewhere. */
  public List<String> explain(PlacementRequest request) {
    return feasibility.explain(request, requireNonNull(request.placed));
  }

  private void enqueue(PlacementRequest request) {
    RequestClass requestClass =
        requestClasses.computeIfAbsent(request.constraints, RequestClass::new);
    requestClass.waiting.add(request);
    plan(requestClass);
  }

  public void answered(Peer peer, ToSubmitter.TicketAnswer answer) {
    RequestClass.SentTicket ticket = tickets.find(peer, answer.ticket());
    if (ticket == null) {
      earlyStarts.answered(peer, answer);
      return;
    }
    requireNonNull(peer.link()).noteAnswerAfter(clock.millis() - ticket.sentMillis);
    switch (answer.verdict()) {
      case QUEUED -> ticket.requestClass.markQueued(ticket);
      case EVICTABLE -> {
        // A host that has come free in the meantime is better.
        plan(ticket.requestClass);
        if (tickets.find(peer, ticket.id) != null) {
          tickets.acceptEviction(ticket);
        }
      }
      case REFUSED -> {
        tickets.forget(ticket);
        peer.avoid(clock.millis(), "refused a job");
      }
      case GRANTED -> granted(ticket, answer.lease().millis());
    }
    plan(ticket.requestClass);
  }

  private void granted(RequestClass.SentTicket ticket, long leaseMillis) {
    Grant grant =
        sharedDirectories.grant(ticket.peer, ticket.id, ticket.requestClass.constraints());
    if (grant == null) {
      tickets.withdraw(ticket);
      return;
    }
    tickets.forget(ticket);
    PlacementRequest request =
        requireNonNull(ticket.requestClass.waiting.pollFirst(), "an empty class has no tickets");
    request.placed =
        new PlacementRequest.Placed(
            ticket.peer, requireNonNull(ticket.peer.link()), leaseMillis, clock.millis());
    if (!request.constraints.detached()) {
      running.add(request);
      earlyStarts.granted(request, grant);
    }
    request.listener.granted(grant);
  }

  /**
   * Plans only the request classes that this host now has room for, in its slots or for commands
   * that are sent ahead, after a message from it. The other classes can wait for the next tick.
   */
  public void planFor(Peer peer) {
    boolean sendsAhead = requireNonNull(peer.link()).isSlowForItsJobs();
    if (!requestClasses.isEmpty() && (sendsAhead || peer.hasFreeSlot())) {
      for (RequestClass requestClass : new ArrayList<>(requestClasses.values())) {
        if (requestClass.unservedRequests() > 0
            && (sendsAhead || peer.looksFree(requestClass.constraints()))) {
          plan(requestClass);
        }
      }
    }
  }

  public void plan() {
    if (!requestClasses.isEmpty()) {
      for (RequestClass requestClass : new ArrayList<>(requestClasses.values())) {
        plan(requestClass);
      }
    }
  }

  private void plan(RequestClass requestClass) {
    if (!requestClass.waiting.isEmpty()
        && mountProbe.isSettled(requestClass)
        && anyLeftAfterSurveys(requestClass)
        && !refusedForSplitting(requestClass)) {
      tickets.plan(requestClass, feasibility.hostsToSkip(requestClass.constraints()));
      if (requestClass.hasNoTickets() && !requestClass.waiting.isEmpty()) {
        refuseIfUnshared(requestClass);
        refuseIfNever(requestClass);
        refuseThoseWithFallbacks(requestClass);
      }
    }
    tickets.withdrawSurplus(requestClass);
    if (requestClass.waiting.isEmpty()) {
      requestClasses.remove(requestClass.constraints());
    }
  }

  /** Takes out the requests that only wanted to know who sees their directories. */
  private static boolean anyLeftAfterSurveys(RequestClass requestClass) {
    if (requestClass.constraints().detached() && requestClass.constraints().slots() == 0) {
      requestClass.waiting.removeIf(request -> request.listener.sharingKnown());
    }
    return !requestClass.waiting.isEmpty();
  }

  /** Turns away shell lines whose compiles, as jobs of their own, could use more hosts. */
  private boolean refusedForSplitting(RequestClass requestClass) {
    ShippingHosts shippingHosts = requestClass.constraints().shippingHosts();
    if (!shippingHosts.onlyCompiles()
        || hostsWithoutDirectories(requestClass.constraints()).stream()
            .noneMatch(shippingHosts.compilers()::contains)) {
      return false;
    }
    for (PlacementRequest request; (request = requestClass.waiting.pollFirst()) != null; ) {
      request.listener.unshared("its compiles can go where it cannot", false);
    }
    return true;
  }

  /** Returns the hosts that could take such a job, but are known not to see its directories. */
  public List<String> hostsWithoutDirectories(Constraints constraints) {
    return feasibility.hostsWithoutDirectories(
        constraints.withShippingHosts(ShippingHosts.ofViews(constraints.shippingHosts().views())));
  }

  private void refuseIfUnshared(RequestClass requestClass) {
    Feasibility.Unshared unshared = feasibility.unshared(requestClass.constraints());
    for (PlacementRequest request;
        unshared != null && (request = requestClass.waiting.pollFirst()) != null; ) {
      request.listener.unshared(unshared.reason(), unshared.workingDirectory());
    }
  }

  public void tick() {
    long now = clock.millis();
    for (PlacementRequest request : new ArrayList<>(running)) {
      PlacementRequest.Placed placed = requireNonNull(request.placed);
      placed.link().markUsed(now);
      long silentMillis = now - placed.link().heardMillis();
      // A job on this host has no lease to wait for: it is killed when its link closes.
      long leaseMillis =
          placed.peer().isOwn() && placed.peer().link() != placed.link() ? 0 : placed.leaseMillis();
      if (HostLoss.isCertain(silentMillis, leaseMillis)
          || ((silentMillis >= Timing.SUSPECT_MILLIS || placed.peer().link() != placed.link())
              && request.listener.mayRunTwice())) {
        lose(
            request,
            placed.peer().link() == placed.link()
                ? "it " + HostLoss.SILENT.text()
                : placed.peer().linkError());
      }
    }
    requestClasses.values().forEach(this::refuseIfNoHostIsUp);
    mountProbe.tick();
    tickets.tick();
    earlyStarts.tick();
    plan();
  }

  private void refuseIfNever(RequestClass requestClass) {
    String whyNever =
        requestClass.constraints().detached()
            ? null
            : feasibility.whyNever(requestClass.constraints());
    for (PlacementRequest request;
        whyNever != null && (request = requestClass.waiting.pollFirst()) != null; ) {
      request.listener.refused(whyNever);
    }
  }

  private void refuseThoseWithFallbacks(RequestClass requestClass) {
    if (requestClass.constraints().detached()
        || requestClass.waiting.isEmpty()
        || feasibility.anyWorthWaitingFor(requestClass.constraints())) {
      return;
    }
    for (PlacementRequest request :
        requestClass.waiting.stream().filter(request -> request.listener.hasFallback()).toList()) {
      requestClass.waiting.remove(request);
      request.listener.refused(feasibility.whyNoHostIsUp(requestClass.constraints()));
    }
  }

  private void refuseIfNoHostIsUp(RequestClass requestClass) {
    if (requestClass.constraints().detached()) {
      return;
    }
    refuseThoseWithFallbacks(requestClass);
    requestClass.candidateHeardMillis =
        Math.max(
            requestClass.candidateHeardMillis, feasibility.lastHeardUp(requestClass.constraints()));
    if (feasibility.anyUp(requestClass.constraints())) {
      return;
    }
    // Two ticks early, so that the caller knows within lost-after.
    long cutoffMillis = clock.millis() - membership.lostAfterMillis() + 2 * Timing.TICK_MILLIS;
    while (!requestClass.waiting.isEmpty()
        && Math.max(requestClass.candidateHeardMillis, requestClass.waiting.first().submittedMillis)
            <= cutoffMillis) {
      requireNonNull(requestClass.waiting.pollFirst())
          .listener
          .refused(feasibility.whyNoHostIsUp(requestClass.constraints()));
    }
  }

  private void lose(PlacementRequest request, String cause) {
    unplace(request);
    request.listener.lost(cause);
  }

  public Membership.LinkListener linkListener() {
    return new Membership.LinkListener() {
      @Override
      public void linkClosed(Peer peer) {
        tickets.forgetAllAt(peer);
        earlyStarts.linkClosed(peer);
      }

      @Override
      public void linked(Peer peer, long boot) {
        for (PlacementRequest request : new ArrayList<>(running)) {
          PlacementRequest.Placed placed = requireNonNull(request.placed);
          if (placed.peer() == peer && !Objects.equals(placed.link().boot(), boot)) {
            lose(request, "its jobd restarted");
          }
        }
      }
    };
  }
}
