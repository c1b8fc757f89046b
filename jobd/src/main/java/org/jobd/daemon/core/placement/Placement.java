package org.jobd.daemon.core.placement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import org.jobd.daemon.core.cluster.HostLoss;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Roster;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.resource.Shipping;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/** Finds a host for each job submitted here, and says when one is refused or lost. */
public final class Placement {

  private final Roster roster;
  private final Clock clock;
  private final Tickets tickets;
  private final Prospects prospects;
  private final Sharing sharing;
  private final Inquiries inquiries;
  private final Map<Needs, Lane> lanes = new LinkedHashMap<>();
  private final Set<Job> running = new LinkedHashSet<>();
  private long submitted;

  public Placement(
      Roster roster,
      Sharing sharing,
      Prospects prospects,
      Clock clock,
      Random random,
      Network network) {
    this.roster = roster;
    this.clock = clock;
    this.sharing = sharing;
    this.inquiries = new Inquiries(roster, sharing, clock, random, network);
    this.tickets = new Tickets(roster, sharing, clock, random, network);
    this.prospects = prospects;
  }

  public void submit(Job job) {
    String never = job.needs.detached() ? null : prospects.whyNever(job.needs);
    if (never != null) {
      job.listener.refused(never);
      return;
    }
    job.order = ++submitted;
    job.submittedMillis = Math.min(job.submittedMillis, clock.millis());
    enqueue(job);
  }

  /** Forgets a job that has ended, or that its caller no longer wants. */
  public void remove(Job job) {
    boolean inquiring = !inquiries.idle();
    inquiries.left(job);
    if (!running.remove(job)) {
      Lane lane = lanes.get(job.needs);
      if (lane != null && lane.waiting.remove(job)) {
        plan(lane);
      }
    }
    if (inquiring) {
      plan();
    }
  }

  /** The host that gave the grant could not start the job, which keeps its place in the queue. */
  public void requeue(Job job, FromJob.NotStarted refusal, Needs needs) {
    heed(requireNonNull(job.placed).peer(), job.needs, refusal);
    running.remove(job);
    job.placed = null;
    job.needs = needs;
    enqueue(job);
  }

  /** Learns from a job that a host did not start. */
  public void heed(Peer peer, Needs needs, FromJob.NotStarted refusal) {
    switch (refusal.obstacle()) {
      case USER -> peer.bar(needs.user(), refusal.reason(), clock.millis());
      case DIRECTORY -> sharing.doubt(peer, needs);
      default -> peer.avoid(clock.millis(), "cannot start jobs: " + refusal.reason());
    }
  }

  public int listedHosts() {
    return roster.peers().size();
  }

  /**
   * Returns the other hosts that would take such a job, whether or not they see its directories.
   */
  public List<String> otherCandidates(Needs needs) {
    return prospects
        .offering(needs)
        .filter(peer -> !peer.isOwn())
        .map(peer -> peer.name())
        .toList();
  }

  /** A job's launcher has placed or removed a token, unless the trouble says why not. */
  public void tokenDone(Job job, String trouble) {
    inquiries.tokenDone(job, trouble);
    plan();
  }

  public void seen(Peer peer, ToSubmitter.Seen seen) {
    inquiries.seen(peer, seen);
    plan();
  }

  /** Returns why a job has only this host to run on, if unshared directories are the reason. */
  public @Nullable String whyAlone(Needs needs) {
    return prospects.whyAlone(needs);
  }

  /** Returns why a host is known not to take jobs now, or null if it may. */
  public @Nullable String whyAbsent(String host) {
    return prospects.whyAbsent(host);
  }

  /** Returns why no listed host could ever take such a job, or null if one might. */
  public @Nullable String whyNever(Needs needs) {
    return prospects.whyNever(needs);
  }

  public String whyWaiting(Needs needs) {
    return prospects.whyWaiting(needs);
  }

  /** Returns whether no attached job runs or waits. */
  public boolean idle() {
    return running.isEmpty() && lanes.keySet().stream().allMatch(Needs::detached);
  }

  /** Returns lines that say where a job has been placed, and why not elsewhere. */
  public List<String> explain(Job job) {
    return prospects.explain(job, requireNonNull(job.placed));
  }

  private void enqueue(Job job) {
    Lane lane = lanes.computeIfAbsent(job.needs, Lane::new);
    lane.waiting.add(job);
    plan(lane);
  }

  public void answered(Peer peer, ToSubmitter.Answer answer) {
    Lane.Stub stub = tickets.find(peer, answer.ticket());
    if (stub == null) {
      return;
    }
    switch (answer.verdict()) {
      case QUEUED -> stub.lane.stand(stub);
      case EVICTABLE -> {
        // A host that has come free in the meantime is better.
        plan(stub.lane);
        if (tickets.find(peer, stub.id) != null) {
          tickets.insist(stub);
        }
      }
      case REFUSED -> {
        tickets.forget(stub);
        peer.avoid(clock.millis(), "refused a job");
      }
      case GRANTED -> granted(stub, answer.leaseMillis());
    }
    plan(stub.lane);
  }

  private void granted(Lane.Stub stub, long leaseMillis) {
    List<Directory> checks = sharing.checks(stub.peer, stub.lane.needs());
    if (checks == null) {
      tickets.withdraw(stub);
      return;
    }
    tickets.forget(stub);
    Job job = requireNonNull(stub.lane.waiting.pollFirst(), "an empty lane has no tickets");
    job.placed =
        new Job.Placed(stub.peer, requireNonNull(stub.peer.link()), leaseMillis, clock.millis());
    if (!job.needs.detached()) {
      running.add(job);
    }
    job.listener.granted(
        new Grant(
            stub.peer.name(), stub.id, checks, sharing.cachesNames(stub.peer, job.needs, checks)));
  }

  /**
   * A host has said something. Only lanes that it now has room for need look again before the next
   * tick.
   */
  public void useRoom(Peer peer) {
    if (!lanes.isEmpty() && peer.hasFreeSlot()) {
      for (Lane lane : new ArrayList<>(lanes.values())) {
        if (lane.uncovered() > 0 && peer.looksFree(lane.needs())) {
          plan(lane);
        }
      }
    }
  }

  public void plan() {
    if (!lanes.isEmpty()) {
      for (Lane lane : new ArrayList<>(lanes.values())) {
        plan(lane);
      }
    }
  }

  private void plan(Lane lane) {
    if (!lane.waiting.isEmpty() && inquiries.settled(lane) && !turnedAwayInPieces(lane)) {
      tickets.plan(lane, prospects.passedOver(lane.needs()));
      if (lane.hasNoTickets()) {
        turnAwayIfUnshared(lane);
        refuseIfNever(lane);
        refuseThoseWithFallbacks(lane);
      }
    }
    tickets.trim(lane);
    if (lane.waiting.isEmpty()) {
      lanes.remove(lane.needs());
    }
  }

  private boolean turnedAwayInPieces(Lane lane) {
    Shipping shipping = lane.needs().shipping();
    if (!shipping.inPieces()
        || blindHosts(lane.needs()).stream().noneMatch(shipping.hosts()::contains)) {
      return false;
    }
    for (Job job; (job = lane.waiting.pollFirst()) != null; ) {
      job.listener.unshared("its compiles can go where it cannot", false);
    }
    return true;
  }

  /** Returns the hosts that could take such a job, but are known not to see its directories. */
  public List<String> blindHosts(Needs needs) {
    return prospects.blindHosts(needs.shipping(Shipping.NONE));
  }

  private void turnAwayIfUnshared(Lane lane) {
    Prospects.Unshared unshared = prospects.unshared(lane.needs());
    for (Job job; unshared != null && (job = lane.waiting.pollFirst()) != null; ) {
      job.listener.unshared(unshared.reason(), unshared.workingDirectory());
    }
  }

  public void tick() {
    long now = clock.millis();
    for (Job job : new ArrayList<>(running)) {
      Job.Placed placed = requireNonNull(job.placed);
      placed.link().markUsed(now);
      long silence = now - placed.link().heardMillis();
      // A job on this host has no lease to wait for: it is killed when its link closes.
      long lease =
          placed.peer().isOwn() && placed.peer().link() != placed.link() ? 0 : placed.leaseMillis();
      if (HostLoss.isCertain(silence, lease)
          || ((silence >= Timing.SUSPECT_MILLIS || placed.peer().link() != placed.link())
              && job.listener.mayRunTwice())) {
        lose(
            job,
            placed.peer().link() == placed.link()
                ? "it " + HostLoss.SILENT.words()
                : placed.peer().linkError());
      }
    }
    lanes.values().forEach(this::refuseStranded);
    inquiries.tick();
    tickets.tick();
    plan();
  }

  private void refuseIfNever(Lane lane) {
    String never = lane.needs().detached() ? null : prospects.whyNever(lane.needs());
    for (Job job; never != null && (job = lane.waiting.pollFirst()) != null; ) {
      job.listener.refused(never);
    }
  }

  private void refuseThoseWithFallbacks(Lane lane) {
    if (lane.needs().detached()
        || lane.waiting.isEmpty()
        || prospects.anyWorthWaitingFor(lane.needs())) {
      return;
    }
    for (Job job : lane.waiting.stream().filter(job -> job.listener.hasFallback()).toList()) {
      lane.waiting.remove(job);
      job.listener.refused(prospects.whyStranded(lane.needs()));
    }
  }

  private void refuseStranded(Lane lane) {
    if (lane.needs().detached()) {
      return;
    }
    refuseThoseWithFallbacks(lane);
    lane.hopeMillis = Math.max(lane.hopeMillis, prospects.lastHeardUp(lane.needs()));
    if (prospects.anyUp(lane.needs())) {
      return;
    }
    // Two ticks early, so that the caller knows within lost-after.
    long cutoff = clock.millis() - roster.lostAfterMillis() + 2 * Timing.TICK_MILLIS;
    while (!lane.waiting.isEmpty()
        && Math.max(lane.hopeMillis, lane.waiting.first().submittedMillis) <= cutoff) {
      requireNonNull(lane.waiting.pollFirst())
          .listener
          .refused(prospects.whyStranded(lane.needs()));
    }
  }

  private void lose(Job job, String cause) {
    running.remove(job);
    job.listener.lost(cause);
  }

  public Roster.Watcher watcher() {
    return new Roster.Watcher() {
      @Override
      public void linkClosed(Peer peer) {
        tickets.forgetAllAt(peer);
      }

      @Override
      public void linked(Peer peer, long boot) {
        for (Job job : new ArrayList<>(running)) {
          Job.Placed placed = requireNonNull(job.placed);
          if (placed.peer() == peer && !Objects.equals(placed.link().boot(), boot)) {
            lose(job, "its jobd restarted");
          }
        }
      }
    };
  }
}
