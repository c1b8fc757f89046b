package org.jobd.daemon.core.cluster;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the hosts in jobd.hosts: which are alive, their latest records, and which to keep a link
 * to.
 *
 * <p>A host pushes its own record down every link that it accepted, which is enough in a small
 * cluster. In a cluster too large to link every pair, each host keeps permanent links to a random
 * few hosts, and gossips with some of them: it pulls the records that they have learned since it
 * last asked.
 */
public final class Membership {
  static final int MAX_LINKS = 256;
  public static final int PERMANENT_LINKS_IN_LARGE_CLUSTER = 32;

  /** Each change reaches a host once per partner, so many are costly and one is fragile. */
  static final int GOSSIP_PARTNERS = 4;

  /** Is told at once when a link comes up or closes. */
  public interface LinkListener {
    void linkClosed(Peer peer);

    /**
     * A link has brought its first record. A new boot number means that the daemon has restarted,
     * so its attached jobs are dead.
     */
    void linked(Peer peer, long boot);
  }

  private final String self;
  private final Clock clock;

  private final Network network;
  private final Map<String, Peer> byName = new HashMap<>();
  private List<Peer> peers = List.of();
  private List<Peer> permanentPeers = List.of();
  private final List<Peer> linkedPeers = new ArrayList<>();
  private final List<LinkListener> listeners = new ArrayList<>();
  private Set<String> pinned = Set.of();
  private long lostAfterMillis;
  private long changes;
  private long nextRoundMillis = Long.MIN_VALUE;

  public Membership(String self, Clock clock, Network network) {
    this.self = self;
    this.clock = clock;

    this.network = network;
  }

  /** Sets the hosts, in the order of jobd.hosts. The list must include this host. */
  public void setHosts(List<KnownHost> hosts) {
    Map<String, Peer> dropped = new HashMap<>(byName);
    List<Peer> listed = new ArrayList<>();
    for (KnownHost host : hosts) {
      dropped.remove(host.name());
      Peer peer = byName.computeIfAbsent(host.name(), name -> new Peer(host, name.equals(self)));
      if (!peer.listed.equals(host) && !host.name().equals(self)) {
        hangUp(peer, "its line in jobd.hosts changed");
      }
      peer.listed = host;
      listed.add(peer);
    }
    for (Peer peer : dropped.values()) {
      hangUp(peer, "no longer in jobd.hosts");
      byName.remove(peer.name);
    }
    peers = listed;
    choosePermanentPeers();
    tick();
  }

  /** Names the hosts to keep a link to at all times, however large the cluster is. */
  void pin(Set<String> hosts) {
    pinned = hosts;
    if (!peers.isEmpty()) {
      choosePermanentPeers();
    }
  }

  /** Returns whether the cluster is too large to link every pair of hosts. */
  public boolean isLarge() {
    return peers.size() > MAX_LINKS + 1;
  }

  private void choosePermanentPeers() {
    Set<Peer> chosen = new LinkedHashSet<>();
    if (isLarge()) {
      for (int ring = 0; chosen.size() < PERMANENT_LINKS_IN_LARGE_CLUSTER; ring++) {
        chosen.add(successor(ring, chosen));
      }
    } else {
      chosen.addAll(peers);
    }
    chosen.add(requireNonNull(byName.get(self)));
    pinned.stream().map(byName::get).filter(Objects::nonNull).forEach(chosen::add);
    permanentPeers = List.copyOf(chosen);
    peers.forEach(peer -> peer.permanentLink = chosen.contains(peer));
  }

  /**
   * Returns the next host after this one on a ring. Each ring puts all hosts in a different random
   * order, which every host computes alike. So links reach across the cluster, and each host
   * accepts about as many as it dials.
   */
  private Peer successor(int ring, Set<Peer> taken) {
    long own = position(self, ring);
    return peers.stream()
        .filter(peer -> !peer.name.equals(self) && !taken.contains(peer))
        .min(
            (one, other) ->
                Long.compareUnsigned(
                    position(one.name, ring) - own, position(other.name, ring) - own))
        .orElseThrow();
  }

  private static long position(String host, int ring) {
    return new SplittableRandom((long) host.hashCode() << 32 | ring).nextLong();
  }

  public List<HostStatus> statuses() {
    return peers.stream().map(this::status).toList();
  }

  public HostStatus ownStatus() {
    return status(requireNonNull(byName.get(self)));
  }

  private HostStatus status(Peer peer) {
    long now = clock.millis();
    return new HostStatus(
        peer.name,
        peer.own,
        peer.listed.address().toString(),
        peer.state(now),
        peer.reason(now),
        peer.record,
        peer.clockSkewMillis);
  }

  public void linkOpened(String host) {
    Peer peer = byName.get(host);
    if (peer != null) {
      peer.dialling = false;
      peer.link = new Link(clock.millis());
    }
  }

  /** A link has closed, or could not be opened. The reason is for people. */
  public void linkClosed(String host, String reason) {
    Peer peer = byName.get(host);
    if (peer != null) {
      unlink(peer, reason);
    }
  }

  /** A host has dialled us, so it is probably up: dials it back without waiting out the backoff. */
  public void dialledBy(String host) {
    Peer peer = byName.get(host);
    if (peer != null && peer.permanentLink) {
      peer.redialMillis = Long.MIN_VALUE;
      dial(peer);
    }
  }

  /** Notes a sign of life: a message not meant for the core, on a link that we dialled. */
  public void heard(String host) {
    markHeard(host);
  }

  public @Nullable Peer markHeard(String host) {
    Peer peer = byName.get(host);
    if (peer == null || peer.link == null) {
      return null;
    }
    peer.heardMillis = clock.millis();
    peer.link.heardMillis = peer.heardMillis;
    peer.link.overdue = false;
    return peer;
  }

  /** Stores a record from the host itself, which overrides any record that came by gossip. */
  public void learn(Peer peer, HostRecord record) {
    Link link = requireNonNull(peer.link);
    if (link.boot == null) {
      link.boot = record.boot();
      linkedPeers.add(peer);
      peer.forgetUsers();
      peer.failedDials = 0;
      listeners.forEach(listener -> listener.linked(peer, record.boot()));
    } else if (peer.record != null && !record.isNewerThan(peer.record)) {
      return;
    }
    store(peer, record, clock.millis());
  }

  public void learn(Peer partner, ToSubmitter.Records records) {
    requireNonNull(partner.link).gossipCursor = records.cursor();
    long now = clock.millis();
    for (ToSubmitter.RelayedRecord relayed : records.records()) {
      Peer peer = byName.get(relayed.record().name());
      if (peer == null || peer.isLinked() || relayed.ageMillis() >= Timing.RELAYED_RECORD_MILLIS) {
        continue;
      }
      if (peer.record == null
          || now - peer.recordMillis >= Timing.RELAYED_RECORD_MILLIS
          || relayed.record().isNewerThan(peer.record)) {
        store(peer, relayed.record(), now - relayed.ageMillis());
        if (!peer.permanentLink && peer.recordMillis > peer.redialMillis) {
          peer.failedDials = 0;
        }
      }
    }
  }

  private void store(Peer peer, HostRecord record, long millis) {
    HostRecord old = peer.record;
    if (old == null
        || old.boot() != record.boot()
        || old.gossipVersion() != record.gossipVersion()) {
      peer.changeNumber = ++changes;
    }
    peer.record = record;
    peer.recordMillis = millis;
  }

  public ToSubmitter.Records recordsSince(long cursor) {
    long now = clock.millis();
    List<ToSubmitter.RelayedRecord> changed = new ArrayList<>();
    for (Peer peer : peers) {
      if (peer.record != null && peer.changeNumber > cursor) {
        changed.add(new ToSubmitter.RelayedRecord(peer.record, now - peer.recordMillis));
      }
    }
    return new ToSubmitter.Records(changes, changed);
  }

  /** Opens a link for a query, if there is none. */
  public void openLink(String host) {
    Peer peer = byName.get(host);
    if (peer != null && peer.link == null) {
      openLink(peer);
    }
  }

  /** Opens a link for a job, unless too many are open. */
  public void openLink(Peer peer) {
    if (peers.stream().filter(other -> other.link != null || other.dialling).count() <= MAX_LINKS) {
      dial(peer);
    }
  }

  /** This daemon was paused for so long, so that time does not count as its peers' silence. */
  public void discountPause(long pauseMillis) {
    long now = clock.millis();
    for (Peer peer : peers) {
      if (peer.link != null) {
        peer.link.heardMillis = Math.min(now, peer.link.heardMillis + pauseMillis);
      }
    }
  }

  public void tick() {
    long now = clock.millis();
    for (Peer peer : peers) {
      peer.expireUserRefusals(now);
      Link link = peer.link;
      if (link == null) {
        if (peer.permanentLink) {
          dial(peer);
        }
      } else if (!peer.own
          && now - link.heardMillis >= Math.max(lostAfterMillis, Timing.SUSPECT_MILLIS)) {
        hangUp(peer, "silent for over " + (now - link.heardMillis) / 1000 + " s");
      } else if (!peer.permanentLink && now - link.usedMillis >= Timing.IDLE_LINK_MILLIS) {
        hangUp(peer, "not heard of lately");
        peer.failedDials = 0;
      }
    }
    if (permanentPeers.size() < peers.size() && now >= nextRoundMillis) {
      nextRoundMillis = now + Timing.GOSSIP_ROUND_MILLIS;
      permanentPeers.stream()
          .filter(
              peer ->
                  peer.isLinked()
                      && peer.state(now) != HostStatus.State.SUSPECT
                      && !peer.name.equals(self))
          .limit(GOSSIP_PARTNERS)
          .forEach(
              peer ->
                  network.send(
                      peer.name,
                      new ToExecutor.PullRecords(requireNonNull(peer.link).gossipCursor)));
    }
  }

  private void dial(Peer peer) {
    if (peer.link == null && !peer.dialling && clock.millis() >= peer.redialMillis) {
      peer.dialling = true;
      network.dial(peer.name);
    }
  }

  private void hangUp(Peer peer, String reason) {
    network.hangUp(peer.name);
    unlink(peer, reason);
  }

  private void unlink(Peer peer, String reason) {
    linkedPeers.remove(peer);
    peer.link = null;
    peer.dialling = false;
    peer.linkError = reason;
    peer.redialMillis = clock.millis() + Timing.redialMillis(++peer.failedDials);
    listeners.forEach(listener -> listener.linkClosed(peer));
  }

  public void addListener(LinkListener listener) {
    listeners.add(listener);
  }

  public void removeListener(LinkListener listener) {
    listeners.remove(listener);
  }

  public void setLostAfter(long millis) {
    lostAfterMillis = millis;
  }

  /** Returns what to say of a job on this host, if the host is silent or down. */
  public Optional<String> whySilent(String host) {
    long now = clock.millis();
    Peer peer = find(host);
    HostStatus.State state = peer == null ? HostStatus.State.UP : peer.state(now);
    return peer != null && (state == HostStatus.State.SUSPECT || state == HostStatus.State.DOWN)
        ? Optional.of(host + " is silent (" + peer.reason(now) + "), and may still be running it")
        : Optional.empty();
  }

  /** Returns the time of day at which a host was last heard from; long ago if it never was. */
  public long lastHeardWallMillis(String host) {
    Peer peer = find(host);
    return peer == null ? 0 : clock.wallMillis() - (clock.millis() - peer.heardMillis);
  }

  public long lostAfterMillis() {
    return lostAfterMillis;
  }

  /** Returns 0 for a host that has sent no record. */
  public int slotsOf(String host) {
    Peer peer = byName.get(host);
    return peer == null || peer.record == null ? 0 : peer.record.slots();
  }

  public String self() {
    return self;
  }

  public List<Peer> peers() {
    return peers;
  }

  /** Returns the hosts that a ticket could be sent to now. */
  public List<Peer> linkedPeers() {
    return linkedPeers;
  }

  public @Nullable Peer find(String host) {
    return byName.get(host);
  }
}
