package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.Clock;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;

/**
 * A simulated cluster: real cores on a stepped clock and a fake network. One seed replays a whole
 * run. The promises in docs/concepts.md are checked wherever they could be broken, so every test
 * that uses this class checks them all.
 */
final class Simulation implements Clock {
  static final long GIB = 1L << 30;

  private record ScheduledAction(long micros, long order, Runnable action) {}

  final Random random;
  final Map<String, SimHost> hosts = new LinkedHashMap<>();
  final List<SimJob> jobs = new ArrayList<>();
  final List<SimRunner.Run> runs = new ArrayList<>();

  final SimQueue queue = new SimQueue();

  /** MicroRaft catches whatever its store throws, so these are kept to fail the test afterwards. */
  final List<Throwable> unexpectedFailures = new ArrayList<>();

  /** The tokens that lie on each disk, and how many have ever been written. */
  final Map<String, Set<String>> tokens = new HashMap<>();

  int tokensWritten;

  /** The network's one-way delay. */
  long delayMicros = 100;

  /** What opening a link takes, beyond one round trip. */
  long handshakeMicros;

  /** The chance that a message is lost, and arrives only after TCP has sent it again. */
  double lossRate;

  private final PriorityQueue<ScheduledAction> events =
      new PriorityQueue<>(
          Comparator.comparingLong(ScheduledAction::micros)
              .thenComparingLong(ScheduledAction::order));
  private final Set<List<String>> cuts = new HashSet<>();
  private final List<KnownHost> listed = new ArrayList<>();
  private long micros;
  private long scheduled;

  Simulation(long seed) {
    random = new Random(seed);
  }

  /** Returns hosts named a, b and so on, all up, each with as many CPUs as slots. */
  static Simulation of(int hosts, int slots) {
    Simulation simulation = new Simulation(1);
    for (int i = 0; i < hosts; i++) {
      simulation.add(hosts <= 26 ? Character.toString('a' + i) : "n" + i, slots);
    }
    return simulation.start();
  }

  SimHost add(String name, int slots) {
    SimHost host = new SimHost(this, name, slots);
    hosts.put(name, host);
    listed.add(new KnownHost(name, new Address(name, 1), new HostKey(name), ""));
    return host;
  }

  Simulation start() {
    hosts.values().forEach(SimHost::boot);
    return run(600);
  }

  List<KnownHost> listed() {
    return listed;
  }

  SimHost host(String name) {
    return hosts.get(name);
  }

  @Override
  public long millis() {
    return micros / 1000;
  }

  @Override
  public long wallMillis() {
    return millis();
  }

  long micros() {
    return micros;
  }

  void afterMicros(long delay, Runnable action) {
    events.add(new ScheduledAction(micros + delay, scheduled++, action));
  }

  void after(long millis, Runnable action) {
    afterMicros(1000 * millis, action);
  }

  Simulation run(long millis) {
    long end = micros + 1000 * millis;
    while (!events.isEmpty() && events.peek().micros <= end) {
      ScheduledAction next = events.remove();
      micros = next.micros;
      next.action.run();
      if (!unexpectedFailures.isEmpty()) {
        throw new AssertionError("at " + millis() + " ms", unexpectedFailures.get(0));
      }
    }
    micros = end;
    return this;
  }

  void check(boolean holds, String promise) {
    if (!holds) {
      unexpectedFailures.add(new AssertionError(promise));
    }
  }

  long nextDelayMicros() {
    return delayMicros + (random.nextDouble() < lossRate ? 200_000L << random.nextInt(3) : 0);
  }

  /** Stops what one host sends to another, and not the other way. */
  void cut(String from, String to) {
    cuts.add(List.of(from, to));
  }

  void partition(String one, String other) {
    cut(one, other);
    cut(other, one);
  }

  boolean isCut(SimHost from, SimHost to) {
    return !cuts.isEmpty() && cuts.contains(List.of(from.name, to.name));
  }

  void heal() {
    cuts.clear();
  }

  /** Returns how many of the jobs ran on each host. */
  static Map<String, Long> countByHost(List<SimJob> jobs) {
    return jobs.stream().collect(Collectors.groupingBy(job -> job.host, Collectors.counting()));
  }

  /** Lets faults end and work drain, then checks that no job, slot or process is left. */
  void assertSettles() {
    heal();
    lossRate = 0;
    hosts.values().forEach(SimHost::recover);
    run(60_000);
    assertThat(jobs).allMatch(job -> job.outcome != null);
    assertThat(tokens.values()).allMatch(Set::isEmpty);
    for (SimHost host : hosts.values()) {
      assertThat(host.processes).isEmpty();
      assertThat(host.runner.records).isEmpty();
      assertThat(host.store.jobs.values()).allMatch(job -> job.state().hasEnded());
      assertThat(host.node.admission().isIdle() && host.node.placement().isIdle()).isTrue();
      assertThat(host.node.membership().statuses())
          .allMatch(seen -> seen.record() == null || seen.record().usedSlots() == 0);
    }
  }
}
