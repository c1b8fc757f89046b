package org.jobd.daemon.warmup;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.daemon.attached.JobResources;
import org.jobd.daemon.config.PrivateHostKey;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.exec.JobSettings;
import org.jobd.daemon.exec.Spawner;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.SystemClock;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.local.LocalServer;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostConfig;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.Trust;
import org.jobd.daemon.peer.ssh.Ssh;
import org.jobd.daemon.peer.ssh.SshDialer;
import org.jobd.daemon.peer.ssh.SshListener;
import org.jobd.daemon.view.Views;
import org.jobd.jsh.caller.Hosts;
import org.jobd.jsh.cli.jsh.Jsh;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.JobTypes;
import org.slf4j.helpers.NOPLogger;

/**
 * A submitting and an executing host, built from the daemon's own parts. They have new keys, which
 * nobody else trusts, and talk over loopback.
 */
final class MadeUpCluster implements AutoCloseable, Hosts {
  static final String EXECUTOR = "there";
  private static final String SUBMITTER = "here";
  private static final int SLOTS = 6;
  private static final long LEASE_MILLIS = 60_000;
  private static final long MEMORY_BYTES = 1L << 34;

  /** What a host needs before any host can be built. */
  private record Endpoint(KnownHost listed, PrivateHostKey key, ServerSocketChannel port) {
    static Endpoint open(String name) throws IOException {
      PrivateHostKey key = PrivateHostKey.generate();
      ServerSocketChannel port =
          ServerSocketChannel.open()
              .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      InetSocketAddress bound = (InetSocketAddress) port.getLocalAddress();
      Address address = new Address(bound.getAddress().getHostAddress(), bound.getPort());
      return new Endpoint(new KnownHost(name, address, key.publicKey(), ""), key, port);
    }
  }

  private record Host(Node node, Links links) {}

  private final EventLoop loop;
  private final Accounts accounts;
  private final List<Ssh> sshs = new ArrayList<>();
  private final Node submitter;
  private final BoundSocket socket;
  private final MadeUpLaunchers launchers;

  MadeUpCluster(EventLoop loop, Path state) throws IOException {
    this.loop = loop;
    UserPrincipal self = Files.getOwner(Path.of("/proc/self"));
    this.accounts = new Accounts(false, self.getName(), 0);
    // Names this short fit in a socket's address wherever the daemon's own socket does.
    Path launcherSocket = state.resolve("w1");
    Spawner spawner =
        new Spawner(
            loop,
            MadeUpSupervisors.connect(loop, state.resolve("w2")),
            Users.uid(self),
            new JobSettings(EXECUTOR, launcherSocket, state),
            new Views(loop, state),
            loop::stop);
    List<Endpoint> endpoints = List.of(Endpoint.open(SUBMITTER), Endpoint.open(EXECUTOR));
    List<KnownHost> listed = endpoints.stream().map(Endpoint::listed).toList();
    Host here = start(endpoints.get(0), listed, spawner);
    start(endpoints.get(1), listed, spawner);
    this.submitter = here.node;
    this.socket = new BoundSocket(loop, launcherSocket, BoundSocket.Access.OWNER);
    this.launchers = new MadeUpLaunchers(loop, launcherSocket);
    Jsh jsh = new Jsh();
    new LocalServer(
        socket,
        accounts,
        new JobResources(loop, here.node, here.links, launcherSocket),
        (invocation, caller) -> jsh.run(invocation, this, caller),
        now -> {});
  }

  private Host start(Endpoint endpoint, List<KnownHost> listed, Spawner spawner)
      throws IOException {
    String name = endpoint.listed.name();
    Ssh ssh = new Ssh(loop, endpoint.key.seed(), endpoint.key.publicKey());
    sshs.add(ssh);
    Links links =
        new Links(
            loop,
            accounts,
            new Trust(listed, name, endpoint.key.publicKey()),
            spawner,
            NOPLogger.NOP_LOGGER);
    new SshListener(ssh, endpoint.port, links::trust, links::accept);
    Map<String, HostConfig.TypeLimit> types = new HashMap<>();
    JobTypes.BUILT_IN.forEach(
        type -> types.put(type, new HostConfig.TypeLimit(SLOTS, 0, JobTemplate.NONE)));
    NoStorage storage = new NoStorage();
    Node node =
        new Node(
            name,
            1,
            new HostConfig(
                SLOTS,
                OptionalDouble.empty(),
                types,
                LEASE_MILLIS,
                List.of(),
                Map.of(),
                0,
                Map.of(),
                Set.of()),
            new LoadSample(SLOTS, 0, MEMORY_BYTES, MEMORY_BYTES),
            new SystemClock(),
            new Random(),
            new Node.Ports(links, storage, storage, storage));
    links.connect(node, new SshDialer(ssh, name), storage);
    node.membership().setHosts(listed);
    loop.every(Timing.TICK_MILLIS, node::tick);
    return new Host(node, links);
  }

  boolean isUp() {
    return hosts().stream().allMatch(HostStatus::takesJobs);
  }

  void runJobs(int count, Runnable done) {
    launchers.run(count, done);
  }

  int succeededJobs() {
    return launchers.succeeded();
  }

  @Override
  public List<HostStatus> hosts() {
    return submitter.membership().statuses();
  }

  @Override
  public HostStatus self() {
    return submitter.membership().ownStatus();
  }

  @Override
  public Map<String, Pattern> typeRules() {
    return Map.of();
  }

  @Override
  public void close() throws IOException {
    sshs.forEach(Ssh::close);
    socket.remove();
  }
}
