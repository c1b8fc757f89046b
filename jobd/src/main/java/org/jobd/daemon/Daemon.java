package org.jobd.daemon;

import java.io.IOException;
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
import org.jobd.daemon.attached.JobResources;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.config.Watch;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.exec.Runs;
import org.jobd.daemon.exec.Site;
import org.jobd.daemon.exec.Spawner;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.LogQueue;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.io.Worker;
import org.jobd.daemon.local.Lifecycle;
import org.jobd.daemon.local.LocalServer;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.Reading;
import org.jobd.daemon.model.Timing;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.Survey;
import org.jobd.daemon.peer.Trust;
import org.jobd.daemon.peer.ssh.Ssh;
import org.jobd.daemon.peer.ssh.SshDialer;
import org.jobd.daemon.peer.ssh.SshListener;
import org.jobd.daemon.sensor.Probes;
import org.jobd.daemon.sensor.Scripts;
import org.jobd.daemon.sensor.Sensor;
import org.jobd.daemon.service.Clerk;
import org.jobd.daemon.service.ConsoleSwitch;
import org.jobd.daemon.service.Desk;
import org.jobd.daemon.service.Intake;
import org.jobd.daemon.service.Reloader;
import org.jobd.daemon.store.DaemonLock;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.daemon.store.Store;
import org.jobd.daemon.web.Source;
import org.jobd.jsh.wire.DaemonClient;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds the core and its adapters, joins them, and runs them until told to stop. */
public final class Daemon implements Lifecycle {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** For jobs to be reaped and their submitters told, when stopping at once. */
  private static final long FAREWELL_MILLIS = 1500;

  private static final long UNLINK_MILLIS = 500;
  private static final long LAST_LINES_MILLIS = 1000;
  private static final long STOP_POLL_MILLIS = 20;
  private static final long SENSE_MILLIS = 2000;
  private static final int PROFILES_AT_ONCE = 8;

  private final EventLoop loop = new EventLoop();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final int cpus;
  private final Node node;
  private final Links links;
  private final Site site;
  private final Desk desk;
  private final Store store;
  private final Runs runs;
  private final StateWatch stateWatch;
  private final Probes probes;
  private long memoryBytes;

  private boolean killingDetached;
  private volatile int status;

  /** Returns the exit status. */
  public static int run(Layout layout) throws SetupException {
    CompletableFuture<Sensor> sensor = CompletableFuture.supplyAsync(Sensor::new);
    var unused = sensor.thenRunAsync(Ssh::warmUp);
    layout.checkSocketPath();
    Watch watch = new Watch(layout);
    Setup setup = Setup.read(layout);
    try {
      Optional<DaemonLock> lock = DaemonLock.acquire(layout.state());
      if (lock.isEmpty() || DaemonClient.listens(layout.socket())) {
        throw new SetupException(
            "a jobd is already running on " + layout.socket() + "; stop it first with `jobd stop`");
      }
      Daemon daemon = new Daemon(layout, lock.get(), watch, setup, sensor);
      LOG.info("{} is ready, on {} and {}", setup.name(), setup.listen(), layout.socket());
      setup.keyMismatch().ifPresent(LOG::warn);
      return daemon.serve();
    } catch (IOException e) {
      throw SetupException.cannot("run in " + layout.state(), e);
    }
  }

  private Daemon(
      Layout layout, DaemonLock lock, Watch watch, Setup setup, CompletableFuture<Sensor> loading)
      throws IOException, SetupException {
    String name = setup.name();
    UserPrincipal self = Files.getOwner(Path.of("/proc/self"));
    ServerSocketChannel spawnerSocket =
        Spawner.inheritedSocket()
            .filter(socket -> !layout.system() || Users.uid(self) != 0)
            .orElseThrow(
                () ->
                    new SetupException(
                        "start the daemon as `jobd run`, with run as the first word"));
    ServerSocketChannel port = listen(setup, layout);
    Accounts accounts = new Accounts(layout.system(), self.getName(), setup.settings().minUid());
    site = new Site(name, layout.socket(), layout.state());
    Spawner spawner =
        new Spawner(
            loop, spawnerSocket, layout.system() ? 0 : Users.uid(self), site, this::spawnerDied);

    Ssh ssh = new Ssh(loop, setup.identity().seed(), setup.identity().publicKey());
    links = new Links(loop, accounts, trust(setup), spawner);
    new SshListener(ssh, port, links::trust, links::accept);
    SshDialer dialer = new SshDialer(ssh, name);

    Sensor sensor = loading.join();
    Reading first = sensor.read().within(setup.settings().memoryBytes());
    cpus = first.cpus();
    JobNumbers numbers = new JobNumbers(layout.state(), new Worker("numbers", 1)::offer);
    store = new Store(loop, layout.state(), numbers);
    runs = new Runs(loop, spawner, layout.state());
    node =
        new Node(
            name,
            System.currentTimeMillis(),
            setup.settings().offer(cpus),
            first,
            new SystemClock(),
            new Random(),
            new Node.Ports(links, store, runs, store));
    Clerk clerk = new Clerk(loop, name, node.batch(), node.attached(), store);
    links.connect(node, dialer, clerk::answer);
    runs.connect(node.custody());
    ConsoleSwitch console = new ConsoleSwitch(this::consoleSource);
    desk =
        new Desk(
            loop,
            name,
            node,
            new Survey(loop, links),
            new Reloader(loop, layout, watch, setup, this::apply, console),
            clerk,
            new Scripts(loop, PROFILES_AT_ONCE),
            enquirer -> new Intake(loop, name, node.batch(), store, numbers, enquirer));
    probes = new Probes(loop, node);
    apply(setup);
    String trouble = console.configure(setup);
    if (!trouble.isEmpty()) {
      throw new SetupException(trouble);
    }
    store.open(node.batch()::restore);
    loop.endOn(Node::isInterruptedBy);
    loop.every(Timing.TICK_MILLIS, node::tick);
    EventLoop.repeat(
        "sensor",
        SENSE_MILLIS,
        () -> {
          Reading reading = sensor.read();
          loop.soon(() -> node.admission().sense(reading.within(memoryBytes)));
        });

    BoundSocket socket =
        new BoundSocket(
            loop,
            layout.boundSocket(),
            layout.system() ? BoundSocket.Access.EVERYONE : BoundSocket.Access.OWNER);
    new LocalServer(
        socket, accounts, new JobResources(loop, node, links, layout.socket()), desk, this);
    stateWatch = new StateWatch(loop, lock, socket, numbers, loss -> lost(loss, layout));
  }

  private Source consoleSource() {
    return new Source(loop, desk, store::ended);
  }

  private void apply(Setup setup) {
    memoryBytes = setup.settings().memoryBytes();
    Map<String, Site.Manner> manners = new HashMap<>();
    setup
        .settings()
        .types()
        .forEach((name, type) -> manners.put(name, new Site.Manner(type.wrap(), type.nice())));
    site.configure(manners);
    desk.configure(setup.settings());
    node.configure(setup.settings().offer(cpus));
    probes.configure(setup.settings().policy().metrics(), setup.settings().policy().owner());
    links.retrust(trust(setup));
    node.roster().list(setup.hosts());
  }

  private static Trust trust(Setup setup) {
    return new Trust(setup.hosts(), setup.name(), setup.identity().publicKey());
  }

  private static ServerSocketChannel listen(Setup setup, Layout layout) throws SetupException {
    try {
      return SshListener.bind(setup.listen());
    } catch (IOException e) {
      throw new SetupException(
          "cannot listen on "
              + setup.listen()
              + ": "
              + e.getMessage()
              + "; set another listen in "
              + layout.conf());
    }
  }

  private int serve() throws IOException {
    // Not sooner, so that whatever goes wrong at start-up is written before the JVM ends.
    LogQueue log = LogQueue.install();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> onExit(log), "exit"));
    try {
      loop.run();
      // The socket goes first, so that no client waits on a daemon that will not answer.
      stateWatch.close(EventLoop.millis() + UNLINK_MILLIS);
      long deadline = EventLoop.millis() + FAREWELL_MILLIS;
      store.close(deadline);
      runs.close(deadline);
      LOG.info("stopped");
      return status;
    } catch (IOException | RuntimeException | Error e) {
      status = 1;
      throw e;
    } finally {
      ended.countDown();
    }
  }

  /**
   * Runs on a signal, and at any other exit. Being told to stop is no failure, so the status is
   * ours and not the JVM's 143.
   */
  private void onExit(LogQueue log) {
    loop.soon(() -> hurry(false));
    boolean inTime = false;
    try {
      inTime = ended.await(3 * FAREWELL_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    log.awaitWritten(EventLoop.millis() + LAST_LINES_MILLIS);
    Runtime.getRuntime().halt(inTime ? status : 1);
  }

  private void lost(StateWatch.Loss loss, Layout layout) {
    String why = loss.explain(layout);
    LOG.error("{}", why);
    if (loss != StateWatch.Loss.SOCKET) {
      store.disown(why);
    }
    status = 1;
    close();
  }

  private void spawnerDied() {
    LOG.error("jobd-spawn has died, so no job can start; run `jobd start` again");
    status = 1;
    hurry(false);
  }

  @Override
  public void stop(boolean now) {
    if (now) {
      hurry(true);
    } else {
      close();
    }
  }

  private void close() {
    if (!node.admission().closed()) {
      LOG.info("stopping");
      node.admission().close();
      loop.every(STOP_POLL_MILLIS, () -> endIf(node.placement().idle()));
    }
  }

  /**
   * Kills the attached jobs, and the detached ones if they are not to be left for the next daemon.
   */
  private void hurry(boolean detachedToo) {
    close();
    links.killJobs();
    if (detachedToo) {
      killingDetached = true;
      node.custody().kill(origin -> true);
    }
    loop.every(STOP_POLL_MILLIS, () -> endIf(true));
    loop.after(FAREWELL_MILLIS, loop::stop);
  }

  private void endIf(boolean callersDone) {
    if (callersDone
        && node.admission().idle()
        && !runs.anyStarting()
        && (!killingDetached || node.custody().idle())) {
      loop.stop();
    }
  }

  private static final class SystemClock implements Clock {
    @Override
    public long millis() {
      return EventLoop.millis();
    }

    @Override
    public long wallMillis() {
      return System.currentTimeMillis();
    }
  }
}
