package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * All of this daemon's links to other daemons. Implements the core's network, and starts jobs on
 * other hosts.
 */
public final class Links implements Network, JobPort.RemoteRunner {
  private final Logger log;

  private final EventLoop loop;
  private final JobPort.LocalRunner runner;
  private final Map<String, OutboundLink> outbound = new HashMap<>();
  private final Map<String, InboundLink> inbound = new HashMap<>();

  /** The last error logged for each host, so that a repeated error is logged only once. */
  private final Map<String, String> lastErrors = new HashMap<>();

  /**
   * Bounds the memory for large messages that all links are receiving. The limit is low because
   * each message is copied once or twice as it is passed on.
   */
  private final Throttle receiveMemory = new Throttle(Runtime.getRuntime().maxMemory() / 16);

  /** Bounds the memory for query replies that wait to be sent to other hosts. */
  final MemoryBudget replyBudget =
      new MemoryBudget(Math.max(Limits.MAX_FRAME_BYTES, Runtime.getRuntime().maxMemory() / 16));

  private final MountTable mounts = new MountTable();
  private final Accounts accounts;
  private Trust trust;
  private @Nullable Node node;
  private @Nullable Transport transport;
  private @Nullable Services services;

  /** What answers the requests of other hosts. Users' names in them have been made local. */
  public interface Services {
    void answer(Query query, Consumer<Reply> reply);

    void answer(String host, QueueCall call, Consumer<QueueAnswer> answer);

    void toReplica(String host, ByteBuffer message);
  }

  public Links(
      EventLoop loop, Accounts accounts, Trust trust, JobPort.LocalRunner runner, Logger log) {
    this.log = log;
    this.loop = loop;
    this.accounts = accounts;
    this.trust = trust;
    this.runner = runner;
  }

  /**
   * Supplies the objects that themselves depend on this one. Must be called before any other
   * method.
   */
  public void connect(Node core, Transport wires, Services handlers) {
    services = handlers;
    node = core;
    transport = wires;
  }

  public Trust trust() {
    return trust;
  }

  /**
   * Applies a reloaded jobd.hosts. Closes the inbound link of each host whose line was removed or
   * changed, and kills the detached runs of hosts that were removed.
   */
  public void updateTrust(Trust changed) {
    trust = changed;
    lastErrors.clear();
    node().detachedRuns().kill(origin -> !changed.lists(origin));
    for (InboundLink link : List.copyOf(inbound.values())) {
      if (!link.isSelf() && !changed.lists(link.host())) {
        log.info("dropped {}, whose line in jobd.hosts has gone or changed", link.host().name());
        link.closed("no longer trusted");
      }
    }
    List.copyOf(inbound.values()).forEach(InboundLink::controllersChanged);
    List.copyOf(outbound.values()).forEach(OutboundLink::passOnReport);
  }

  /**
   * Returns whether a host is believed when it says that it is a controller. One that jobd.conf
   * does not name must be a host that could control every job here anyway.
   */
  boolean mayBeController(KnownHost host, boolean isSystem) {
    return host.name().equals(trust.self())
        || node().controllers().listed().contains(host.name())
        || accounts.acceptsControlFrom(host, isSystem);
  }

  Accounts accounts() {
    return accounts;
  }

  Multiplexer multiplex(Wire wire, Wire.FrameListener listener) {
    return new Multiplexer(loop, wire, receiveMemory, listener);
  }

  LinkHello hello() {
    return new LinkHello(trust.self(), accounts.system());
  }

  EventLoop loop() {
    return loop;
  }

  Node node() {
    return requireNonNull(node);
  }

  /**
   * Accepts a wire from an authenticated host. Any earlier link from that host is closed, since the
   * host has abandoned it.
   */
  public void accept(KnownHost host, Wire wire) {
    InboundLink earlier = inbound.get(host.name());
    if (earlier != null) {
      earlier.closed("it dialled again");
    }
    InboundLink link = new InboundLink(this, runner, host, wire);
    inbound.put(host.name(), link);
    link.open();
  }

  /**
   * Kills every attached job that runs here. Each job's submitter is told when the job is reaped.
   */
  public void killJobs() {
    inbound.values().forEach(link -> link.sendToAllJobs(new ToJob.Kill()));
  }

  /**
   * Sends a request, and returns an action that cancels it. If the host is unreachable, the
   * callback is never called.
   */
  Runnable request(
      String host, LongFunction<SubmitterFrame> frameForId, Consumer<ExecutorFrame.Answer> answer) {
    node().membership().openLink(host);
    OutboundLink link = outbound.get(host);
    return link == null ? () -> {} : link.request(frameForId, answer);
  }

  Services services() {
    return requireNonNull(services);
  }

  /** Drops the message if there is no link, as Raft allows. */
  public void sendToReplica(String host, byte[] message) {
    OutboundLink link = outbound.get(host);
    if (link != null) {
      link.send(
          SubmitterFrame.ForReplica.class,
          new SubmitterFrame.ForReplica(ByteBuffer.wrap(message)),
          () -> {});
    } else {
      node().membership().openLink(host);
    }
  }

  @Override
  public void startDetached(Grant grant, RunStart start, Runnable sent) {
    requireNonNull(outbound.get(grant.host()))
        .send(
            start.run(),
            new SubmitterFrame.StartDetached(grant.ticket(), start),
            () -> loop.soon(sent));
  }

  @Override
  public boolean isReceivingBulk(String submitter) {
    return requireNonNull(inbound.get(submitter)).isReceivingBulk();
  }

  @Override
  public boolean cachesNames(Directory.Identity directory) {
    return mounts.cachesNames(directory);
  }

  @Override
  public void orderToken(String host, ToJob.ProbeDirectory order, Consumer<FromJob> answer) {
    if (host.equals(trust.self())) {
      runner.probeDirectory(order, answer);
    } else {
      new PeerRpc(loop, this).orderToken(host, order, answer);
    }
  }

  @Override
  public void dial(String host) {
    OutboundLink link = new OutboundLink(this, trust.listed(host));
    outbound.put(host, link);
    link.dial(host.equals(trust.self()) ? this::dialSelf : requireNonNull(transport));
  }

  private Runnable dialSelf(KnownHost self, Consumer<Wire> opened, Consumer<String> failed) {
    Loopback wire = Loopback.pair(loop);
    loop.soon(
        () -> {
          accept(self, wire.otherEnd());
          opened.accept(wire);
        });
    return () -> {};
  }

  @Override
  public void hangUp(String host) {
    OutboundLink link = outbound.remove(host);
    if (link != null) {
      link.hangUp();
      log.info("hung up on {}", host);
    }
  }

  @Override
  public void send(String executor, ToExecutor message) {
    OutboundLink link = requireNonNull(outbound.get(executor));
    if (message instanceof ToExecutor.CancelRun cancel) {
      link.send(
          cancel.run(),
          new SubmitterFrame.ForExecutorCore(message),
          () -> {}); // on the run's stream, so that it cannot overtake the start
    } else {
      link.send(new SubmitterFrame.ForExecutorCore(message));
    }
  }

  @Override
  public void reply(String submitter, ToSubmitter message) {
    requireNonNull(inbound.get(submitter)).reply(message);
  }

  @Override
  public void probeDirectory(String submitter, ToExecutor.ProbeDirectory probe, boolean declared) {
    requireNonNull(inbound.get(submitter)).probeDirectory(probe, declared);
  }

  @Override
  public void renewLeases(String submitter, long stampMillis) {
    requireNonNull(inbound.get(submitter)).renewLeases(stampMillis);
  }

  @Override
  public JobPort start(Grant grant, ToJob start, Consumer<FromJob> listener) {
    return requireNonNull(outbound.get(grant.host())).start(grant.ticket(), start, listener);
  }

  @Override
  public boolean mayRunCommandsAs(String host, String user) {
    OutboundLink link = outbound.get(host);
    return link != null && link.mayRunCommandsAs(user);
  }

  void outboundOpened(String host) {
    lastErrors.remove(host);
    if (!host.equals(trust.self())) {
      log.info("{} is up", host);
    }
  }

  void outboundClosed(String host, String reason) {
    String printable = Text.printable(Text.shorten(reason, 300));
    outbound.remove(host);
    if (!printable.equals(lastErrors.put(host, printable))) {
      log.info("{} is down: {}", host, printable);
    }
    node().membership().linkClosed(host, printable);
  }

  void inboundClosed(String host, String reason) {
    log.debug("{} hung up: {}", host, reason);
    inbound.remove(host);
    node().admission().disconnected(host);
  }

  @Override
  public void lowerPriority(String submitter) {
    requireNonNull(inbound.get(submitter)).sendToAllJobs(new ToJob.LowerPriority());
  }
}
