package org.jobd.daemon;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobd.daemon.attached.JobResources;
import org.jobd.daemon.config.ConfigWatch;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.exec.DetachedSupervisors;
import org.jobd.daemon.exec.JobSettings;
import org.jobd.daemon.exec.MemoryCgroups;
import org.jobd.daemon.exec.Spawner;
import org.jobd.daemon.io.BootClock;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.LogQueue;
import org.jobd.daemon.io.SystemClock;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.io.Worker;
import org.jobd.daemon.local.Lifecycle;
import org.jobd.daemon.local.LocalServer;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.PeerRpc;
import org.jobd.daemon.peer.QueueAnswer;
import org.jobd.daemon.peer.QueueCall;
import org.jobd.daemon.peer.Trust;
import org.jobd.daemon.peer.ssh.Ssh;
import org.jobd.daemon.peer.ssh.SshDialer;
import org.jobd.daemon.peer.ssh.SshListener;
import org.jobd.daemon.sensor.HostLimits;
import org.jobd.daemon.sensor.ProbeRunner;
import org.jobd.daemon.sensor.ScriptRunner;
import org.jobd.daemon.sensor.Sensor;
import org.jobd.daemon.service.ClusterService;
import org.jobd.daemon.service.ConsoleManager;
import org.jobd.daemon.service.Reloader;
import org.jobd.daemon.service.controller.ControllerService;
import org.jobd.daemon.store.DaemonLock;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.daemon.store.ProfileFile;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.daemon.view.Views;
import org.jobd.daemon.warmup.WarmUp;
import org.jobd.daemon.web.ConsoleData;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.DaemonClient;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running daemon: builds the core and its adapters, connects them, and runs the loop. */
public final class Daemon implements Lifecycle, Links.Services {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** The time allowed, when stopping, to reap killed jobs, and again to close the job store. */
  private static final long SHUTDOWN_GRACE_MILLIS = 1500;

  private static final long REMOVE_SOCKET_MILLIS = 500;
  private static final long FLUSH_LOG_MILLIS = 1000;
  private static final long STOP_POLL_MILLIS = 20;
  private static final long LOAD_SAMPLE_MILLIS = 2000;
  private static final int MAX_CONCURRENT_PROFILE_SCRIPTS = 8;

  private final EventLoop loop = new EventLoop();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final int cpus;
  private final boolean isSystem;
  private final Node node;
  private final Links links;
  private final JobSettings jobSettings;
  private final Views views;
  private final ClusterService cluster;
  private final ControllerService controller;
  private final SqliteJobStore store;
  private final ProfileFile profiles;
  private final DetachedSupervisors supervisors;
  private final StateWatch stateWatch;
  private final ProbeRunner probes;
  private long memoryLimitBytes;

  private boolean killingDetached;
  private volatile int exitStatus;

  /** Runs a daemon until it stops, and returns the exit status. */
  public static int run(DaemonPaths paths) throws SetupException {
    CompletableFuture<Sensor> sensor = CompletableFuture.supplyAsync(Sensor::new);
    var unused = sensor.thenRunAsync(Ssh::warmUp);
    paths.checkSocketPath();
    ConfigWatch watch = new ConfigWatch(paths);
    Configuration configuration = Configuration.read(paths);
    try {
      Optional<DaemonLock> lock = DaemonLock.acquire(paths.state());
      if (lock.isEmpty() || DaemonClient.isListening(paths.socket())) {
        throw new SetupException(
            "a jobd is already running on " + paths.socket() + "; stop it first with `jobd stop`");
      }
      Daemon daemon = new Daemon(paths, lock.get(), watch, configuration, sensor);
      LOG.info(
          "{} is ready, on {} and {}",
          configuration.name(),
          configuration.listen(),
          paths.socket());
      configuration.keyMismatch().ifPresent(LOG::warn);
      return daemon.serve();
    } catch (IOException e) {
      throw SetupException.cannot("run in " + paths.state(), e);
    }
  }

  private Daemon(
      DaemonPaths paths,
      DaemonLock lock,
      ConfigWatch watch,
      Configuration configuration,
      CompletableFuture<Sensor> pendingSensor)
      throws IOException, SetupException {
    String name = configuration.name();
    isSystem = paths.system();
    UserPrincipal self = Files.getOwner(Path.of("/proc/self"));
    ServerSocketChannel spawnerSocket =
        Spawner.inheritedSocket()
            .filter(socket -> !paths.system() || Users.uid(self) != 0)
            .orElseThrow(
                () ->
                    new SetupException(
                        "start the daemon as `jobd run`, with run as the first word"));
    ServerSocketChannel port = listen(configuration, paths);
    Accounts accounts =
        new Accounts(paths.system(), self.getName(), configuration.settings().minUid());
    jobSettings = new JobSettings(name, paths.socket(), paths.state());
    views = new Views(loop, paths.state().resolve("views"));
    Spawner spawner =
        new Spawner(
            loop,
            spawnerSocket,
            paths.system() ? 0 : Users.uid(self),
            jobSettings,
            views,
            this::spawnerDied);

    Ssh ssh =
        new Ssh(loop, configuration.privateKey().seed(), configuration.privateKey().publicKey());
    links = new Links(loop, accounts, trust(configuration), spawner, LOG);
    new SshListener(ssh, port, links::trust, links::accept);
    SshDialer dialer = new SshDialer(ssh, name);

    Sensor sensor = pendingSensor.join();
    BootClock.countSuspensions();
    LoadSample firstSample = sensor.read().limitedTo(configuration.settings().memoryBytes());
    cpus = firstSample.cpus();
    JobNumbers numbers = new JobNumbers(paths.state(), new Worker("numbers", 1)::offer);
    store = SqliteJobStore.own(loop, paths.state());
    supervisors = new DetachedSupervisors(loop, spawner, paths.state());
    node =
        new Node(
            name,
            System.currentTimeMillis(),
            configuration.settings().hostConfig(cpus),
            firstSample,
            new SystemClock(),
            new Random(),
            new Node.Ports(links, store, supervisors, store.history(numbers)));
    links.connect(node, dialer, this);
    supervisors.connect(node.detachedRuns());
    ConsoleManager console = new ConsoleManager(this::consoleData);
    cluster =
        new ClusterService(
            loop,
            node,
            new PeerRpc(loop, links),
            store,
            numbers,
            new Reloader(loop, paths, watch, configuration, this::apply, console),
            new ScriptRunner(loop, MAX_CONCURRENT_PROFILE_SCRIPTS));
    controller = new ControllerService(loop, node, links, cluster, store, paths.state());
    probes = new ProbeRunner(loop, node);
    apply(configuration);
    views.reportSupport(node.admission()::updateViews);
    Optional<String> error = console.configure(configuration);
    if (error.isPresent()) {
      throw new SetupException(error.get());
    }
    store.open(
        saved -> {
          numbers.skipPast(store.highestNumber());
          node.batch().restore(saved);
        });
    profiles = new ProfileFile(loop, paths.state(), node.profiles());
    profiles.open();
    loop.setFatalBugs(Node::wasThrownInCore);
    loop.every(Timing.TICK_MILLIS, node::tick);
    EventLoop.repeat(
        "sensor",
        LOAD_SAMPLE_MILLIS,
        () -> {
          LoadSample sample = sensor.read();
          loop.soon(() -> node.admission().updateLoad(sample.limitedTo(memoryLimitBytes)));
        });

    controller.awaitStart();
    BoundSocket socket =
        new BoundSocket(
            loop,
            paths.boundSocket(),
            paths.system() ? BoundSocket.Access.EVERYONE : BoundSocket.Access.OWNER);
    new LocalServer(
        socket,
        accounts,
        new JobResources(loop, node, links, paths.socket()),
        new Commands(cluster)::run,
        this);
    WarmUp.schedule(loop, paths.state(), node);
    stateWatch = new StateWatch(loop, lock, socket, numbers, loss -> stateLost(loss, paths));
  }

  @Override
  public void answer(Query query, Consumer<Reply> answer) {
    cluster.answer(query, answer);
  }

  @Override
  public void answer(String host, QueueCall call, Consumer<QueueAnswer> answer) {
    controller.answer(host, call, answer);
  }

  @Override
  public void toReplica(String host, ByteBuffer message) {
    controller.toReplica(host, message);
  }

  private ConsoleData consoleData() {
    return new ConsoleData(loop, cluster, store::endedCounts);
  }

  private void apply(Configuration configuration) {
    memoryLimitBytes = configuration.settings().memoryBytes();
    Map<String, JobSettings.TypeOptions> typeSettings = new HashMap<>();
    configuration
        .settings()
        .types()
        .forEach(
            (name, type) ->
                typeSettings.put(name, new JobSettings.TypeOptions(type.wrap(), type.nice())));
    Map<String, String> itemVariables = new HashMap<>();
    configuration
        .settings()
        .resources()
        .forEach(
            (name, resource) ->
                resource.variable().ifPresent(variable -> itemVariables.put(name, variable)));
    boolean enforceMemory = configuration.settings().enforceMemory();
    // Under a system daemon the supervisors run as users, who could not make groups there.
    Optional<Path> cgroup = enforceMemory && !isSystem ? MemoryCgroups.prepare() : Optional.empty();
    jobSettings.configure(
        new JobSettings.Options(
            typeSettings,
            itemVariables,
            enforceMemory,
            Bytes.of(cgroup.map(Path::toString).orElse(""))));
    views.configure(configuration.settings().views(), configuration.settings().viewCacheBytes());
    cluster.configure(configuration.settings());
    node.configure(configuration.settings().hostConfig(cpus));
    probes.configure(
        configuration.settings().policy().metrics(),
        configuration.settings().policy().ownerProbe());
    boolean isWorkstation = configuration.settings().policy().ownerProbe().isPresent();
    loop.offload(
        () -> HostLimits.find(isSystem, isWorkstation),
        cluster::setHostLimits,
        e -> LOG.warn("cannot check this machine's settings", e));
    links.updateTrust(trust(configuration));
    node.membership().setHosts(configuration.hosts());
    controller.configure();
  }

  private static Trust trust(Configuration configuration) {
    return new Trust(
        configuration.hosts(), configuration.name(), configuration.privateKey().publicKey());
  }

  private static ServerSocketChannel listen(Configuration configuration, DaemonPaths paths)
      throws SetupException {
    try {
      return SshListener.bind(configuration.listen());
    } catch (IOException e) {
      throw new SetupException(
          "cannot listen on "
              + configuration.listen()
              + ": "
              + e.getMessage()
              + "; set another listen in "
              + paths.conf());
    }
  }

  private int serve() throws IOException {
    // Installed only after start-up, so that start-up errors are written before the JVM exits.
    LogQueue log = LogQueue.install();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> onExit(log), "exit"));
    try {
      loop.run();
      // Remove the socket first, so that no launcher waits for a daemon that will not answer.
      stateWatch.close(EventLoop.millis() + REMOVE_SOCKET_MILLIS);
      long deadline = EventLoop.millis() + SHUTDOWN_GRACE_MILLIS;
      store.close(deadline);
      supervisors.close(deadline);
      profiles.close(deadline);
      LOG.info("stopped");
      return exitStatus;
    } catch (IOException | RuntimeException | Error e) {
      exitStatus = 1;
      throw e;
    } finally {
      ended.countDown();
    }
  }

  /**
   * The shutdown hook, which runs on a signal and on any other exit. Being told to stop is not a
   * failure, so the process exits with the daemon's own status and not the JVM's 143.
   */
  private void onExit(LogQueue log) {
    loop.soon(() -> stopNow(false));
    boolean inTime = false;
    try {
      inTime = ended.await(3 * SHUTDOWN_GRACE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    log.awaitWritten(EventLoop.millis() + FLUSH_LOG_MILLIS);
    Runtime.getRuntime().halt(inTime ? exitStatus : 1);
  }

  private void stateLost(StateWatch.Loss loss, DaemonPaths paths) {
    String why = loss.explain(paths);
    LOG.error("{}", why);
    if (loss != StateWatch.Loss.SOCKET) {
      store.disable(why);
      controller.stop();
    }
    exitStatus = 1;
    stopGracefully();
  }

  private void spawnerDied() {
    LOG.error("jobd-spawn has died, so no job can start; run `jobd start` again");
    exitStatus = 1;
    stopNow(false);
  }

  @Override
  public void stop(boolean now) {
    if (now) {
      stopNow(true);
    } else {
      stopGracefully();
    }
  }

  private void stopGracefully() {
    if (!node.admission().isClosed()) {
      LOG.info("stopping");
      node.admission().close();
      loop.every(STOP_POLL_MILLIS, () -> stopLoopIfIdle(node.placement().isIdle()));
    }
  }

  /**
   * Kills the attached jobs and stops. Detached tasks are left for the next daemon, unless {@code
   * killDetached} is set.
   */
  private void stopNow(boolean killDetached) {
    stopGracefully();
    links.killJobs();
    if (killDetached) {
      killingDetached = true;
      node.detachedRuns().kill(origin -> true);
    }
    loop.every(STOP_POLL_MILLIS, () -> stopLoopIfIdle(true));
    loop.after(SHUTDOWN_GRACE_MILLIS, loop::stop);
  }

  private void stopLoopIfIdle(boolean callersDone) {
    if (callersDone
        && node.admission().isIdle()
        && !supervisors.anyStarting()
        && (!killingDetached || node.detachedRuns().isIdle())) {
      loop.stop();
    }
  }
}
