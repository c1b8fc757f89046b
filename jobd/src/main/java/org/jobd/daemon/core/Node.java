package org.jobd.daemon.core;

import java.util.Arrays;
import java.util.Random;
import org.jobd.daemon.core.admission.Admission;
import org.jobd.daemon.core.admission.Capacity;
import org.jobd.daemon.core.admission.Custody;
import org.jobd.daemon.core.admission.Keeper;
import org.jobd.daemon.core.admission.Workstation;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.core.batch.Ledger;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Roster;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.Prospects;
import org.jobd.daemon.core.placement.Sharing;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Offer;
import org.jobd.daemon.model.Reading;
import org.jobd.daemon.model.Timing;

/**
 * One host's whole state. As a submitter it knows a {@link Roster}, does {@link Placement} and has
 * a {@link Batch}; as an executor it does {@link Admission} and has {@link Custody}. The two halves
 * talk only over a link, as other hosts do.
 */
public final class Node {
  private final Clock clock;
  private final Network network;
  private final Roster roster;
  private final Placement placement;
  private final Admission admission;
  private final Sharing sharing;
  private final AttachedJobs attached;
  private final Batch batch;
  private final Custody custody;
  private final Workstation workstation;

  /** The core's ways to have an effect. */
  public record Ports(
      Network network, Ledger ledger, Keeper keeper, AttachedJobs.History history) {}

  private long tickedMillis;

  /** The boot number must be higher than that of this host's earlier daemons. */
  public Node(
      String name,
      long boot,
      Offer offer,
      Reading reading,
      Clock clock,
      Random random,
      Ports ports) {
    this.clock = clock;
    this.network = ports.network;
    this.roster = new Roster(name, clock, network);
    this.sharing = new Sharing(name, clock, network::cachesNames);
    Prospects prospects = new Prospects(roster, sharing, clock);
    this.placement = new Placement(roster, sharing, prospects, clock, random, network);
    this.admission = new Admission(new Capacity(name, boot, offer, reading, clock), clock, network);
    this.attached = new AttachedJobs(name, placement, clock, ports.history);
    this.batch = new Batch(roster, placement, prospects, ports.ledger, network, clock);
    this.custody = new Custody(admission, network, ports.keeper);
    this.workstation = new Workstation(name, clock, admission, custody, network);
    this.tickedMillis = clock.millis();
    roster.watch(placement.watcher());
    configure(offer);
  }

  /**
   * Returns whether an exception was thrown while the core was handling an event. Its state may
   * then be half changed, and no promise could be kept with it, so the daemon must end.
   */
  public static boolean isInterruptedBy(RuntimeException bug) {
    String core = Node.class.getPackageName() + ".";
    return Arrays.stream(bug.getStackTrace())
        .anyMatch(frame -> frame.getClassName().startsWith(core));
  }

  public Roster roster() {
    return roster;
  }

  public Placement placement() {
    return placement;
  }

  public Admission admission() {
    return admission;
  }

  public String name() {
    return roster.self();
  }

  public AttachedJobs attached() {
    return attached;
  }

  public Batch batch() {
    return batch;
  }

  public Custody custody() {
    return custody;
  }

  public Workstation workstation() {
    return workstation;
  }

  public void configure(Offer offer) {
    roster.lostAfter(offer.lostAfterMillis());
    sharing.declare(offer.shared());
    admission.configure(offer);
    workstation.configure(offer.idleForMillis());
  }

  /** Handles a message on a link that we dialled. */
  public void fromExecutor(String host, ToSubmitter message) {
    Peer peer = roster.hear(host);
    if (peer == null) {
      return;
    }
    boolean wasUsable = peer.linked() && peer.available(clock.millis());
    if (message instanceof ToSubmitter.Answer answer) {
      roster.learn(peer, answer.record());
      placement.answered(peer, answer);
      if (answer.verdict() == ToSubmitter.Verdict.REFUSED) {
        batch.dispatch().refused(peer, answer.ticket());
      }
    } else if (message instanceof ToSubmitter.Report report) {
      roster.learn(peer, report.record());
    } else if (message instanceof ToSubmitter.Records records) {
      roster.learn(peer, records);
    } else if (message instanceof ToSubmitter.Seen seen) {
      placement.seen(peer, seen);
    } else if (message instanceof ToSubmitter.Inventory inventory) {
      batch.dispatch().inventory(peer, inventory);
    } else if (message instanceof ToSubmitter.Outcome outcome) {
      batch.dispatch().outcome(peer, outcome);
    } else if (message instanceof ToSubmitter.Beat beat) {
      peer.timeClock(beat.wallMillis() - clock.wallMillis());
      if (beat.wantsEcho()) {
        network.send(host, new ToExecutor.Echo(beat.stampMillis()));
      }
    }
    if (wasUsable) {
      placement.useRoom(peer);
    } else {
      placement.plan();
    }
    attached.advance();
    batch.advance();
  }

  /** Handles a message on a link that we accepted. */
  public void fromSubmitter(String host, ToExecutor message) {
    if (message instanceof ToExecutor.Ticket ticket) {
      admission.ticket(host, ticket);
    } else if (message instanceof ToExecutor.Withdraw withdraw) {
      admission.withdraw(host, withdraw.ticket());
    } else if (message instanceof ToExecutor.Insist insist) {
      custody.evict(admission.makeRoomFor(host, insist.ticket()));
      admission.offerEviction();
    } else if (message instanceof ToExecutor.Keep keep) {
      admission.keep(host, keep.ticket());
    } else if (message instanceof ToExecutor.Echo echo) {
      long stampMillis = Math.min(echo.stampMillis(), clock.millis());
      admission.echoed(host, stampMillis);
      network.renewLeases(host, stampMillis);
    } else if (message instanceof ToExecutor.Look look) {
      network.look(host, look, sharing.isDeclared(look.path()));
    } else if (message instanceof ToExecutor.TakeStock) {
      custody.list(host);
    } else if (message instanceof ToExecutor.Cancel cancel) {
      custody.cancel(new Keeper.Key(host, cancel.run()), cancel.evict());
    } else if (message instanceof ToExecutor.Collect collect) {
      custody.collect(new Keeper.Key(host, collect.run()));
    } else if (message instanceof ToExecutor.Pull pull) {
      network.reply(host, roster.since(pull.cursor()));
    }
  }

  public void tick() {
    long now = clock.millis();
    if (now - tickedMillis > Timing.PAUSE_MILLIS) {
      roster.forgive(now - tickedMillis);
    }
    tickedMillis = now;
    roster.tick();
    placement.tick();
    admission.tick();
    attached.advance();
    batch.tick();
    batch.advance();
  }
}
