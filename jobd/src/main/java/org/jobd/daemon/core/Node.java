package org.jobd.daemon.core;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.jobd.daemon.core.admission.Admission;
import org.jobd.daemon.core.admission.Capacity;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.admission.DetachedRuns;
import org.jobd.daemon.core.admission.Workstation;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.daemon.core.build.Learning;
import org.jobd.daemon.core.build.Profiles;
import org.jobd.daemon.core.cluster.Controllers;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.placement.Feasibility;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.SharedDirectories;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.HostConfig;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;

/**
 * The root of the core: one host's whole scheduling state. As a submitting host it uses {@link
 * Membership}, {@link Placement}, {@link AttachedJobs} and {@link Batch}; as an executing host it
 * uses {@link Admission} and {@link DetachedRuns}. The two halves talk only over a link, as two
 * hosts would.
 */
public final class Node {
  private final Clock clock;
  private final Network network;
  private final Membership membership;
  private final Placement placement;
  private final Admission admission;
  private final SharedDirectories sharedDirectories;
  private final Profiles profiles = new Profiles();
  private final AttachedJobs attached;
  private final Batch batch;
  private final DetachedRuns detachedRuns;
  private final Workstation workstation;
  private final Feasibility feasibility;
  private final Controllers controllers;

  /** This host's own jobs, and after them the controllers' jobs while this host leads. */
  private List<Batch> batches;

  private Optional<ReplicaState> replicaState = Optional.empty();

  /** The interfaces through which the core acts on the outside world. */
  public record Ports(
      Network network, JobStore store, DetachedRunner runner, AttachedJobs.History history) {}

  private long lastTickMillis;

  /** The boot number must be higher than that of this host's earlier daemons. */
  public Node(
      String name,
      long boot,
      HostConfig config,
      LoadSample sample,
      Clock clock,
      Random random,
      Ports ports) {
    this.clock = clock;
    this.network = ports.network;
    this.membership = new Membership(name, clock, network);
    this.sharedDirectories = new SharedDirectories(name, clock, network::cachesNames);
    this.controllers = new Controllers(membership, clock);
    this.feasibility = new Feasibility(membership, sharedDirectories, clock);
    this.placement =
        new Placement(membership, sharedDirectories, feasibility, clock, random, network);
    this.admission = new Admission(new Capacity(name, boot, config, sample, clock), clock, network);
    this.attached =
        new AttachedJobs(
            name, placement, new Learning(profiles, membership, network), clock, ports.history);
    this.batch =
        new Batch(
            membership, placement, feasibility, Optional.empty(), ports.store, network, clock);
    this.batches = List.of(batch);
    this.detachedRuns =
        new DetachedRuns(admission, network, ports.runner, clock, attached::signalSteps);
    this.workstation = new Workstation(name, clock, admission, detachedRuns, network);
    this.lastTickMillis = clock.millis();
    membership.addListener(placement.linkListener());
    configure(config);
  }

  /**
   * Returns whether an exception was thrown while the core was handling an event. The core's state
   * may then be half changed and cannot be trusted, so the daemon must exit.
   */
  public static boolean wasThrownInCore(Throwable bug) {
    String core = Node.class.getPackageName() + ".";
    return Arrays.stream(bug.getStackTrace())
        .anyMatch(frame -> frame.getClassName().startsWith(core));
  }

  public Membership membership() {
    return membership;
  }

  public Placement placement() {
    return placement;
  }

  public Admission admission() {
    return admission;
  }

  public String name() {
    return membership.self();
  }

  public AttachedJobs attached() {
    return attached;
  }

  public Profiles profiles() {
    return profiles;
  }

  public Batch batch() {
    return batch;
  }

  public DetachedRuns detachedRuns() {
    return detachedRuns;
  }

  public Workstation workstation() {
    return workstation;
  }

  public Controllers controllers() {
    return controllers;
  }

  /** Begins to keep the controllers' jobs. The batch does nothing until it has been restored. */
  public Batch lead(QueueTerm term, JobStore store) {
    resign();
    Batch led =
        new Batch(membership, placement, feasibility, Optional.of(term), store, network, clock);
    batches = List.of(batch, led);
    return led;
  }

  /** Stops keeping the controllers' jobs, if this host does. */
  public void resign() {
    batches.stream().skip(1).forEach(Batch::close);
    batches = List.of(batch);
  }

  /** Tells every host the state of this host's copy of the queue, or that there is none. */
  public void publish(Optional<ReplicaState> state) {
    replicaState = state;
    admission
        .submitters()
        .forEach(host -> network.reply(host, new ToSubmitter.ReplicaReport(state)));
  }

  /** A host has dialled us. Any earlier link from that host must have been closed. */
  public void connected(String host) {
    if (replicaState.isPresent()) {
      network.reply(host, new ToSubmitter.ReplicaReport(replicaState));
    }
    admission.connected(host);
    membership.dialledBy(host);
  }

  public void configure(HostConfig config) {
    controllers.configure(config.controllers());
    membership.setLostAfter(config.lostAfterMillis());
    sharedDirectories.declare(config.shared());
    admission.configure(config);
    workstation.configure(config.idleForMillis());
  }

  /** Handles a message on a link that we dialled. */
  public void fromExecutor(String host, ToSubmitter message) {
    Peer peer = membership.markHeard(host);
    if (peer == null) {
      return;
    }
    boolean wasUsable = peer.isLinked() && peer.isAvailable(clock.millis());
    if (message instanceof ToSubmitter.TicketAnswer answer) {
      membership.learn(peer, answer.record());
      requireNonNull(peer.link()).noteLease(answer.lease(), clock.millis());
      placement.answered(peer, answer);
      if (answer.verdict() == ToSubmitter.Verdict.REFUSED) {
        batches.forEach(each -> each.dispatcher().refused(peer, answer.ticket()));
      }
    } else if (message instanceof ToSubmitter.OwnRecord ownRecord) {
      membership.learn(peer, ownRecord.record());
    } else if (message instanceof ToSubmitter.Records records) {
      membership.learn(peer, records);
    } else if (message instanceof ToSubmitter.ProbeResult result) {
      placement.probeAnswered(peer, result);
    } else if (message instanceof ToSubmitter.AboutRuns news) {
      batches.forEach(each -> each.dispatcher().handle(peer, news));
    } else if (message instanceof ToSubmitter.ReplicaReport report) {
      controllers.learn(peer, report.state());
    } else if (message instanceof ToSubmitter.Heartbeat heartbeat) {
      peer.sampleClock(heartbeat.wallMillis() - clock.wallMillis());
      requireNonNull(peer.link()).noteStamp(heartbeat.stampMillis(), clock.millis());
      if (heartbeat.wantsEcho()) {
        network.send(host, new ToExecutor.Echo(heartbeat.stampMillis()));
      }
    }
    if (wasUsable) {
      placement.planFor(peer);
    } else {
      placement.plan();
    }
    attached.advance();
    batches.forEach(Batch::advance);
  }

  /** Handles a message on a link that we accepted. */
  public void fromSubmitter(String host, ToExecutor message) {
    if (message instanceof ToExecutor.Ticket ticket) {
      admission.enqueue(host, ticket);
    } else if (message instanceof ToExecutor.Withdraw withdraw) {
      admission.withdraw(host, withdraw.ticket());
    } else if (message instanceof ToExecutor.AcceptEviction acceptance) {
      detachedRuns.evict(admission.makeRoomFor(host, acceptance.ticket()));
      admission.offerEviction();
    } else if (message instanceof ToExecutor.SpeedSample sample) {
      admission.updateSpeed(sample);
    } else if (message instanceof ToExecutor.KeepGrant keep) {
      admission.keepGrant(host, keep.ticket());
    } else if (message instanceof ToExecutor.Echo echo) {
      long stampMillis = Math.min(echo.stampMillis(), clock.millis());
      admission.echoed(host, stampMillis);
      network.renewLeases(host, stampMillis);
    } else if (message instanceof ToExecutor.ProbeDirectory probe) {
      network.probeDirectory(host, probe, sharedDirectories.isDeclared(probe.path()));
    } else if (message instanceof ToExecutor.AboutRuns aboutRuns) {
      detachedRuns.handle(host, aboutRuns);
    } else if (message instanceof ToExecutor.PullRecords pull) {
      network.reply(host, membership.recordsSince(pull.cursor()));
    }
  }

  public void tick() {
    long now = clock.millis();
    if (now - lastTickMillis > Timing.PAUSE_MILLIS) {
      membership.discountPause(now - lastTickMillis);
    }
    lastTickMillis = now;
    membership.tick();
    placement.tick();
    admission.tick();
    detachedRuns.tick();
    attached.tick();
    attached.advance();
    batches.forEach(Batch::tick);
    batches.forEach(Batch::advance);
  }
}
