package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.model.LoadSample;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuildOrderTest {
  private static final long GIB = Simulation.GIB;

  private Simulation cluster = Simulation.of(3, 2);
  private final List<SimCommand> makefile = new ArrayList<>();

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  private SimBuild build() {
    return new SimBuild(cluster.host("a"), makefile);
  }

  private void addShortJobs(int count) {
    IntStream.range(0, count).forEach(n -> makefile.add(new SimCommand("t" + n, 500)));
  }

  private void addChain(int length) {
    makefile.add(new SimCommand("c0", 500));
    IntStream.range(1, length)
        .forEach(n -> makefile.add(new SimCommand("c" + n, 500, "c" + (n - 1))));
  }

  @Test
  void aLongJobStartsFirstOnceItIsKnown() {
    addShortJobs(60);
    makefile.add(new SimCommand("long", 6000));
    assertThat(build().run()).isGreaterThan(10_000);
    assertThat(build().run()).isLessThan(6100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void soDoesAChainWhetherOrNotItsJobsNameTheirInputs(boolean namesInputs) {
    addShortJobs(60);
    addChain(12);
    SimBuild build = build();
    build.namesInputs = namesInputs;
    assertThat(build.run()).isGreaterThan(10_000);
    assertThat(List.of(build.run(), build.run(), build.run())).allMatch(millis -> millis < 6150);
    // While make may be at its limit of jobs, only a named input shows what a job has waited for.
    assertThat(build.criticalPath).hasSize(namesInputs ? 12 : 9);
  }

  @Test
  void withNoHistoryALargeInputGoesFirst() {
    addShortJobs(60);
    makefile.add(new SimCommand("long", 6000).withInputOf(100_000));
    assertThat(build().run()).isLessThan(6600);
  }

  @Test
  void aNarrowWindowTeachesNoFalseChains() {
    addShortJobs(60);
    SimBuild build = build();
    build.window = 8;
    build.run();
    assertThat(cluster.host("a").node.profiles().build(1).orElseThrow().criticalPathMillis())
        .isEqualTo(500);
  }

  @Test
  void aChainThatHasGoneIsForgotten() {
    addShortJobs(20);
    addChain(6);
    build().run();
    makefile.replaceAll(command -> new SimCommand(command.name(), command.millis()));
    build().run();
    build().run();
    assertThat(cluster.host("a").node.profiles().build(1).orElseThrow().criticalPathMillis())
        .isLessThanOrEqualTo(1000);
  }

  @Test
  void aSlotThatWasKeptInVainIsSoonUsed() {
    addShortJobs(60);
    makefile.add(new SimCommand("long", 6000));
    build().run();
    makefile.remove(60);
    assertThat(build().run()).isLessThan(5000 + 500);
  }

  @Test
  void theCriticalJobGetsTheFastestHost() {
    cluster = new Simulation(1);
    Stream.of("a", "b", "c").forEach(name -> cluster.add(name, 2));
    cluster.host("b").speed = 2;
    cluster.start();
    addShortJobs(60);
    makefile.add(new SimCommand("long", 9000));
    SimBuild build = build();
    build.run();
    build.run();
    assertThat(build.run()).isLessThan(5500);
    assertThat(build.jobs.get("long").host).isEqualTo("b");
  }

  @Test
  void aBuildWithManyReadyJobsDoesNotKeepOtherWorkWaiting() {
    addShortJobs(200);
    List<SimJob> other = new ArrayList<>();
    cluster.after(2000, () -> other.add(cluster.host("a").submit("default", 10)));
    build().run();
    assertThat(other.get(0).waitedMillis()).isLessThanOrEqualTo(500);
  }

  private void useHosts(long... gibibytes) {
    cluster = new Simulation(1);
    for (long size : gibibytes) {
      String name = Character.toString('a' + cluster.hosts.size());
      cluster.add(name, 8).sample = new LoadSample(8, 0, size * GIB, size * GIB);
    }
    cluster.start();
  }

  private static long mostMemoryAtOnce(SimBuild build, String host) {
    List<SimJob> there = build.jobs.values().stream().filter(job -> job.host.equals(host)).toList();
    return there.stream()
        .mapToLong(
            one ->
                there.stream()
                    .filter(
                        job ->
                            job.startedMicros <= one.startedMicros
                                && one.startedMicros < job.startedMicros + 1000 * job.millis)
                    .mapToLong(job -> job.command.memoryBytes())
                    .sum())
        .max()
        .orElse(0);
  }

  @Test
  void heavyJobsAreKeptApartAndLightOnesFillTheSlots() {
    useHosts(8, 2);
    IntStream.range(0, 8)
        .forEach(n -> makefile.add(new SimCommand("heavy" + n, 2000).taking(3 * GIB)));
    IntStream.range(0, 200)
        .forEach(n -> makefile.add(new SimCommand("light" + n, 500).taking(GIB / 8)));
    SimBuild build = build();
    build.run();
    assertThat(mostMemoryAtOnce(build, "a")).isGreaterThan(8 * GIB);

    assertThat(build.run()).isLessThan(8500);
    assertThat(mostMemoryAtOnce(build, "a")).isBetween(6 * GIB, 8 * GIB);
    assertThat(mostMemoryAtOnce(build, "b")).isLessThanOrEqualTo(2 * GIB);
  }

  @Test
  void aJobThatFitsNowhereRunsAloneOnTheLargestHost() {
    useHosts(2, 4);
    IntStream.range(0, 3)
        .forEach(n -> makefile.add(new SimCommand("huge" + n, 1000).taking(9 * GIB)));
    SimBuild build = build();
    build.run();
    assertThat(build.run()).isBetween(3000L, 3100L);
    assertThat(build.jobs.values()).allMatch(job -> job.host.equals("b"));
  }

  @Test
  void equalHostsStayEqualAndADeclaredSpeedStands() {
    cluster = new Simulation(1);
    Stream.of("a", "b", "c").forEach(name -> cluster.add(name, 2));
    cluster.host("c").speed = 3;
    cluster.host("c").declaredSpeed = OptionalDouble.of(1);
    cluster.start();
    addShortJobs(60);
    IntStream.range(0, 5).forEach(unused -> build().run());
    Map<String, Float> speeds = new HashMap<>();
    cluster
        .host("a")
        .node
        .membership()
        .statuses()
        .forEach(host -> speeds.put(host.name(), host.record().load().speed()));
    assertThat(speeds.get("c")).isEqualTo(1);
    assertThat(speeds.get("a")).isEqualTo(speeds.get("b")).isLessThan(0.6f);
  }
}
