package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.HostConfig;
import org.jobd.daemon.model.LoadSample;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/** A simulated host: a real {@link Node} with fake adapters around it. */
final class SimHost implements Network, AttachedJobs.History {
  private static final long DIAL_MILLIS = 2500;

  final Simulation simulation;
  final String name;
  final Map<String, SimLink> outbound = new LinkedHashMap<>();
  final Map<String, SimLink> inbound = new LinkedHashMap<>();
  final Set<SimProcess> processes = new LinkedHashSet<>();
  final Set<SimJob> submitted = new LinkedHashSet<>();
  final Map<String, HostConfig.TypeLimit> types = new HashMap<>();

  /** The version of each file that jobs in views read and write. */
  final Map<String, Integer> fileVersions = new HashMap<>();

  final int slots;
  final SimStore store = new SimStore(this);
  final SimRunner runner = new SimRunner(this);
  final SimDisk disk = new SimDisk(this);

  /** Null unless the daemon is, or has been, a controller. */
  SimReplica replica;

  long lostAfterMillis = 10_000;
  double speed = 1;
  OptionalDouble declaredSpeed = OptionalDouble.empty();

  /** The build that the jobs which are submitted here belong to. */
  Optional<BuildQueue> build = Optional.empty();

  int foreignLoad;
  long idleForMillis;
  Map<String, String> labels = Map.of();
  Map<String, List<String>> items = Map.of();
  List<Bytes> declared = List.of();
  Set<String> controllers = Set.of();

  /**
   * The disk that is mounted at each path; the longest matching path counts. A path has the same
   * inode number on every disk.
   */
  final NavigableMap<String, String> mounts = new TreeMap<>(Map.of("/", "server"));

  boolean fileServerHangs;

  /** How long the start of a detached task takes up memory here. */
  long sendingMillis;

  LoadSample sample;
  Node node;
  boolean frozen;

  /** Sees each message that this host sends to another. */
  Consumer<Object> onMessageSent = message -> {};

  private final List<Runnable> onThaw = new ArrayList<>();

  SimHost(Simulation simulation, String name, int slots) {
    this.simulation = simulation;
    this.name = name;
    this.slots = slots;
    this.sample = new LoadSample(Math.max(1, slots), 0, 16 * Simulation.GIB, 16 * Simulation.GIB);
    JobTypes.BUILT_IN.forEach(type -> type(type, slots, 0));
  }

  SimHost type(String type, int limit, long memoryBytes) {
    types.put(type, new HostConfig.TypeLimit(limit, memoryBytes, JobTemplate.NONE));
    return this;
  }

  HostConfig config() {
    return new HostConfig(
        slots,
        declaredSpeed,
        types,
        lostAfterMillis,
        declared,
        labels,
        idleForMillis,
        items,
        controllers);
  }

  /** Returns the speed of a job that starts as one of so many running jobs. */
  double jobSpeed(int running) {
    return speed * Math.min(1, sample.cpus() / (double) (running + foreignLoad));
  }

  void updateLoad(float load, long freeBytes) {
    sample = new LoadSample(sample.cpus(), load, sample.memoryTotalBytes(), freeBytes);
    node.admission().updateLoad(sample);
  }

  HostStatus statusOf(String other) {
    return node.membership().statuses().stream()
        .filter(host -> host.name().equals(other))
        .findFirst()
        .orElseThrow();
  }

  SimJob submit(String type, long millis, String... hosts) {
    return submit(new Constraints("ann", type, Set.copyOf(List.of(hosts)), 1, List.of()), millis);
  }

  SimJob submitIn(String path, String... hosts) {
    return submit(
        new Constraints("ann", "default", Set.copyOf(List.of(hosts)), 1, List.of(directory(path))),
        10);
  }

  String disk(String path) {
    return mounts.descendingMap().entrySet().stream()
        .filter(mount -> path.startsWith(mount.getKey()))
        .findFirst()
        .orElseThrow()
        .getValue();
  }

  /**
   * Returns a directory as this host sees it. Every host numbers its mounts from 1, so equal device
   * numbers on two hosts prove nothing.
   */
  Directory directory(String path) {
    int mount = 1 + List.copyOf(mounts.values()).indexOf(disk(path));
    return new Directory(Bytes.of(path), new Directory.Identity(mount, mount, path.hashCode()));
  }

  boolean finds(Directory check) {
    Directory.Identity found = directory(check.path().toString()).identity();
    Directory.Identity wanted = check.identity();
    return (wanted.device() == 0 || wanted.device() == found.device())
        && (wanted.inode() == 0 || wanted.inode() == found.inode());
  }

  @Override
  public void probeDirectory(
      String submitter, ToExecutor.ProbeDirectory probe, boolean isDeclared) {
    String path = probe.path().toString();
    boolean hasToken = simulation.tokens.getOrDefault(disk(path), Set.of()).contains(probe.token());
    if (!fileServerHangs) {
      reply(
          submitter,
          new ToSubmitter.ProbeResult(
              probe.id(),
              directory(path).identity(),
              hasToken,
              isDeclared,
              false,
              Optional.empty()));
    }
  }

  SimJob submit(Constraints constraints, long millis) {
    return submit(constraints, TransferSpec.NONE, JobKind.UNDER_MAKE, millis);
  }

  SimJob submit(Constraints constraints, TransferSpec transferSpec, JobKind kind, long millis) {
    return submit(
        new SimJob(
            this,
            constraints,
            transferSpec,
            kind,
            Request.ViewPolicy.NO_VIEW,
            newCommand(millis),
            queueFor(constraints, kind)));
  }

  SimJob submit(SimCommand command, Optional<BuildQueue> queue) {
    Constraints anyHost = new Constraints("ann", "gcc", Set.of(), 1, List.of());
    return submit(
        new SimJob(
            this,
            anyHost,
            TransferSpec.NONE,
            JobKind.UNDER_MAKE,
            Request.ViewPolicy.NO_VIEW,
            command,
            queue));
  }

  /** In a build the same commands come again, so that there are profiles to order them by. */
  private SimCommand newCommand(long millis) {
    return build.isPresent()
        ? new SimCommand("step" + millis % 50, millis).taking((millis % 5) * 3 * Simulation.GIB)
        : new SimCommand("job" + simulation.jobs.size(), millis);
  }

  private Optional<BuildQueue> queueFor(Constraints constraints, JobKind kind) {
    return build.filter(queue -> kind == JobKind.UNDER_MAKE && constraints.slots() > 0);
  }

  /** Any other host that does not see the job's directory gives it a view. */
  SimJob submitWithViews(Constraints constraints, Request.ViewPolicy policy, long millis) {
    Set<String> others = new TreeSet<>(simulation.hosts.keySet());
    others.remove(name);
    return submit(
        new SimJob(
            this,
            constraints.withShippingHosts(ShippingHosts.ofViews(others)),
            TransferSpec.NONE,
            JobKind.UNDER_MAKE,
            policy,
            newCommand(millis),
            queueFor(constraints, JobKind.UNDER_MAKE)));
  }

  private SimJob submit(SimJob job) {
    simulation.jobs.add(job);
    submitted.add(job);
    job.attached.begin();
    return job;
  }

  @Override
  public long nextNumber() {
    return simulation.jobs.size();
  }

  /** The attempts in the history of attached jobs. */
  final List<AttemptStatus> recordedAttempts = new ArrayList<>();

  @Override
  public void add(JobStatus job, List<AttemptStatus> attempts, Optional<JobStatus> replaced) {
    recordedAttempts.addAll(attempts);
    assertThat(attempts)
        .as("history has only attempts that have ended")
        .allMatch(attempt -> attempt.state().hasEnded());
    if (job.state() == JobStatus.State.FINISHED) {
      assertThat(attempts)
          .as("a job that has succeeded has run somewhere")
          .anyMatch(attempt -> attempt.state() == job.state());
    }
  }

  @Override
  public void withdraw(long number) {}

  @Override
  public void put(BuildStatus build) {}

  List<SimJob> burst(int count, String type, long millis) {
    return Stream.generate(() -> submit(type, millis)).limit(count).toList();
  }

  void boot() {
    Node booted =
        new Node(
            name,
            simulation.micros(),
            config(),
            sample,
            simulation,
            simulation.random,
            new Node.Ports(this, store, runner, this));
    node = booted;
    runner.handOverToNewDaemon();
    booted.membership().setHosts(simulation.listed());
    booted.batch().restore(store.reopen());
    simulation.after(simulation.random.nextInt((int) Timing.TICK_MILLIS), () -> tick(booted));
    startReplicaIfController();
  }

  /** Edits {@code controllers} in jobd.conf. */
  void list(String... hosts) {
    controllers = Set.of(hosts);
    if (node != null) {
      whenAwake(
          node,
          () -> {
            node.configure(config());
            startReplicaIfController();
          });
    }
  }

  private void startReplicaIfController() {
    if (replica == null && (controllers.contains(name) || !disk.isEmpty())) {
      replica = new SimReplica(this);
      replica.start();
    }
  }

  private void tick(Node booted) {
    whenAwake(
        booted,
        () -> {
          booted.tick();
          simulation.after(Timing.TICK_MILLIS, () -> tick(booted));
        });
  }

  /** Runs the action in that daemon: now, or when it thaws, or never if it has died. */
  void whenAwake(Node daemon, Runnable action) {
    if (frozen) {
      onThaw.add(() -> whenAwake(daemon, action));
    } else if (node == daemon) {
      action.run();
    }
  }

  /** The JVM dies. Supervisors end their jobs, and the kernel closes its connections. */
  void crash() {
    if (replica != null) {
      disk.close();
    }
    replica = null;
    node = null;
    build = Optional.empty();
    frozen = false;
    onThaw.clear();
    List.copyOf(processes).forEach(SimProcess::kill);
    List.copyOf(submitted).forEach(SimJob::daemonDied);
    List.copyOf(outbound.keySet()).forEach(this::hangUp);
    inbound
        .values()
        .forEach(link -> link.toSubmitter(() -> link.submitter.lost(name, "connection reset")));
    inbound.clear();
  }

  void recover() {
    frozen = false;
    List<Runnable> due = List.copyOf(onThaw);
    onThaw.clear();
    due.forEach(Runnable::run);
    if (node == null) {
      boot();
    }
  }

  @Override
  public void dial(String host) {
    SimLink link = new SimLink(simulation, this, simulation.host(host));
    outbound.put(host, link);
    boolean[] opened = {false};
    Runnable connect =
        () -> {
          if (link.executor.node == null) {
            link.toSubmitter(() -> lost(host, "connection refused"));
          } else if (outbound.get(host) == link) {
            link.toSubmitter(
                () -> {
                  opened[0] = true;
                  node.membership().linkOpened(host);
                });
            link.executor.accept(link);
          }
        };
    simulation.afterMicros(simulation.handshakeMicros, () -> link.up.send(connect));
    Node dialler = node;
    simulation.after(
        DIAL_MILLIS,
        () ->
            whenAwake(
                dialler,
                () -> {
                  if (!opened[0] && outbound.get(host) == link) {
                    hangUp(host);
                    node.membership().linkClosed(host, "no answer");
                  }
                }));
  }

  private void accept(SimLink link) {
    drop(link.submitter.name);
    inbound.put(link.submitter.name, link);
    node.connected(link.submitter.name);
  }

  private void drop(String submitter) {
    SimLink link = inbound.remove(submitter);
    if (link != null) {
      node.admission().disconnected(submitter);
      List.copyOf(link.processes.values()).forEach(SimProcess::kill);
    }
  }

  private void lost(String host, String reason) {
    outbound.remove(host);
    node.membership().linkClosed(host, reason);
  }

  @Override
  public void hangUp(String host) {
    SimLink link = outbound.remove(host);
    if (link != null) {
      link.toExecutor(() -> link.executor.drop(name));
    }
  }

  @Override
  public void send(String executor, ToExecutor message) {
    SimLink link = outbound.get(executor);
    onMessageSent.accept(message);
    link.toExecutor(() -> link.executor.node.fromSubmitter(name, message));
  }

  @Override
  public void reply(String submitter, ToSubmitter message) {
    SimLink link = inbound.get(submitter);
    onMessageSent.accept(message);
    link.toSubmitter(() -> link.submitter.node.fromExecutor(name, message));
    if (message instanceof ToSubmitter.TicketAnswer answer) {
      link.ticketAnswered(answer.ticket());
    }
  }

  @Override
  public void renewLeases(String submitter, long stampMillis) {
    inbound.get(submitter).processes.values().forEach(process -> process.renew(stampMillis));
  }

  @Override
  public boolean isReceivingBulk(String submitter) {
    return false;
  }

  @Override
  public boolean cachesNames(Directory.Identity directory) {
    return false;
  }

  @Override
  public void startDetached(Grant grant, RunStart start, Runnable sent) {
    Node daemon = node;
    simulation.after(sendingMillis, () -> whenAwake(daemon, sent));
    SimLink link = outbound.get(grant.host());
    link.toExecutor(
        () -> {
          Allocation allocation =
              link.executor
                  .node
                  .admission()
                  .claim(
                      name,
                      grant.ticket(),
                      new Allocation.Holder(
                          start
                              .launch()
                              .launch()
                              .program()
                              .environment()
                              .get("JOBD_JOB")
                              .toString(),
                          "ann",
                          false,
                          start.name()));
          if (allocation == null) {
            link.executor.reply(
                name, new ToSubmitter.RunEnded(start.term(), start.run(), SimJob.GRANT_EXPIRED));
          } else {
            link.executor.node.detachedRuns().start(name, allocation, start);
          }
        });
  }

  @Override
  public void orderToken(String host, ToJob.ProbeDirectory order, Consumer<FromJob> answer) {
    SimHost writer = simulation.host(host);
    String path = order.path().toString();
    Set<String> tokens =
        simulation.tokens.computeIfAbsent(writer.disk(path), disk -> new HashSet<>());
    if (order.action() == ToJob.ProbeDirectory.Action.PLACE) {
      tokens.add(order.token());
    } else {
      tokens.remove(order.token());
    }
    Node daemon = node;
    FromJob result = new FromJob.Probed(writer.directory(path).identity(), false, Optional.empty());
    simulation.after(1, () -> whenAwake(daemon, () -> answer.accept(result)));
  }

  @Override
  public void lowerPriority(String submitter) {
    inbound.get(submitter).processes.values().forEach(process -> process.lowered = true);
  }
}
