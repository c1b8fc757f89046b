package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.core.admission.DetachedRuns;
import org.jobd.daemon.core.cluster.QueueRoute;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ControllersTest {
  private Simulation cluster;

  /** Hosts a to e. Only d and e have slots. */
  private void start(long seed, String... controllers) {
    cluster = new Simulation(seed);
    for (String name : List.of("a", "b", "c", "d", "e")) {
      cluster.add(name, name.compareTo("d") >= 0 ? 2 : 0).list(controllers);
    }
    cluster.start().run(3000);
  }

  private SimHost host(String name) {
    return cluster.host(name);
  }

  private void listEverywhere(String... controllers) {
    cluster.hosts.values().forEach(host -> host.list(controllers));
  }

  private Stream<SimHost> leaders() {
    return cluster.hosts.values().stream()
        .filter(host -> host.replica != null && host.replica.leader != null && !host.frozen);
  }

  private SimHost leader() {
    return leaders()
        .max(Comparator.comparingInt(host -> host.replica.leader.term.term()))
        .orElseThrow();
  }

  private List<String> voters() {
    return leader().replica.state.orElseThrow().group().orElseThrow().voters().stream()
        .map(ReplicaState.Member::host)
        .sorted()
        .toList();
  }

  private static BatchSpec spec(
      int tasks, int retries, JobOrigin origin, List<Directory> directories, String... hosts) {
    return new BatchSpec(
        "job",
        new Constraints(
                "ann", "gcc", Set.of(hosts), 1, directories, "", true, ResourceRequest.DEFAULT)
            .submittedBy("ann", Optional.of(origin)),
        ArraySpec.parse("1-" + tasks),
        false,
        retries,
        false,
        0);
  }

  private long submit(int tasks, String... hosts) {
    return leader().replica.leader.submit(spec(tasks, 0, JobOrigin.of("a"), List.of(), hosts));
  }

  private JobStatus stored(long job) {
    return cluster.queue.committed.jobs.get(job);
  }

  private void assertRanOnce(long job, int tasks) {
    assertThat(stored(job).state()).isEqualTo(JobStatus.State.FINISHED);
    assertThat(
            cluster.runs.stream()
                .filter(run -> run.key.run().job() == job)
                .map(run -> run.key.run().ordinal()))
        .hasSize(tasks)
        .doesNotHaveDuplicates();
  }

  private String whyRefused(String host) {
    return ((QueueRoute.Unavailable) host(host).node.controllers().routeForNewJob()).reason();
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @Test
  void theQueueGoesOnWhenEachControllerDiesInTurn() {
    start(1, "a", "b", "c");
    long job = submit(2000);
    for (int turn = 0; turn < 3; turn++) {
      SimHost dead = leader();
      cluster.run(5000);
      dead.crash();
      int started = cluster.run(200).runs.size();
      assertThat(cluster.run(4000).runs).hasSizeGreaterThan(started);
      dead.recover();
    }
    cluster.run(100_000);
    assertRanOnce(job, 2000);
    assertThat(List.of("a", "b", "c")).allMatch(name -> host(name).disk.logEntries() < 300);
  }

  @Test
  void aStartThatADeposedLeaderHasSentIsRefused() {
    start(1, "a", "b", "c");
    SimHost old = leader();

    long job = submit(1, "d");
    host("d").onMessageSent =
        message -> {
          if (message instanceof ToSubmitter.TicketAnswer answer
              && answer.verdict() == ToSubmitter.Verdict.GRANTED) {
            host("d").onMessageSent = later -> {};
            cluster.cut(old.name, "d");
            keepGrantAlive(old, answer.ticket());
          }
        };
    cluster.run(100);
    Stream.of("a", "b", "c")
        .filter(name -> !name.equals(old.name))
        .forEach(name -> cluster.partition(old.name, name));
    cluster.run(6000);
    assertRanOnce(job, 1);
    cluster.heal();
    cluster.run(5000);
    assertRanOnce(job, 1);
  }

  /** A grant outlasts an election in real life too, while its link is busy with a large script. */
  private void keepGrantAlive(SimHost submitter, long ticket) {
    IntStream.range(1, 10)
        .forEach(
            second ->
                cluster.after(
                    1000L * second,
                    () -> host("d").node.admission().keepGrant(submitter.name, ticket)));
  }

  @Test
  void aControllerThatLosesItsDiskIsFilledAndVotesAgain() {
    start(1, "a", "b", "c");
    long job = submit(3000);
    for (String name : List.of("a", "b", "c")) {
      cluster.run(2000);
      host(name).crash();
      host(name).disk.erase();
      host(name).recover();
      cluster.run(15_000);
      assertThat(voters()).containsExactly("a", "b", "c");
    }
    cluster.run(200_000);
    assertRanOnce(job, 3000);
    assertThat(cluster.queue.copiesInstalled).isGreaterThanOrEqualTo(3);
  }

  @Test
  void twoEmptyControllersFoundNoSecondQueueWhileTheThirdIsAway() {
    start(1, "a", "b", "c");
    Stream.of("a", "b", "c").forEach(name -> host(name).crash());
    Stream.of("a", "b")
        .map(this::host)
        .forEach(
            host -> {
              host.disk.erase();
              host.recover();
            });
    cluster.run(20_000);
    assertThat(leaders()).isEmpty();
    assertThat(whyRefused("a")).contains("needs all its controllers", "c is down");
    assertThat(whyRefused("d")).contains("no majority", "a has lost its copy");
  }

  @Test
  void controllersAreAddedReplacedAndRemovedUnderARunningJob() {
    start(1, "a");
    long job = submit(3000);
    for (String list : List.of("abc", "abd", "bd", "d", "ade")) {
      listEverywhere(list.split(""));
      cluster.run(20_000);
      assertThat(String.join("", voters())).isEqualTo(list);
      cluster
          .hosts
          .values()
          .forEach(
              host ->
                  assertThat(host.disk.isEmpty())
                      .as("%s keeps nothing", host.name)
                      .isEqualTo(!list.contains(host.name)));
    }
    cluster.run(200_000);
    assertRanOnce(job, 3000);
  }

  @Test
  void aSlipInOneHostsListChangesNoMemberAndIsNamed() {
    start(1, "a", "b", "c");
    SimHost leader = leader();
    leader.list(leader.name);
    cluster.run(10_000);
    assertThat(voters()).containsExactly("a", "b", "c");
    assertThat(whyRefused("d"))
        .contains("differ", "d has [a, b, c]", leader.name + " has [" + leader.name + "]");
  }

  @Test
  void anIdleQueueForgetsTheChangesInItsLogsAfterAnHour() {
    start(1, "a", "b", "c");
    submit(1);
    cluster.run(3_500_000);
    assertThat(List.of("a", "b", "c")).allMatch(name -> host(name).disk.entry(2).isPresent());
    cluster.run(200_000);
    assertThat(List.of("a", "b", "c")).allMatch(name -> host(name).disk.entry(2).isEmpty());
  }

  @Test
  void aControllerThatStartsOnAFullDiskKeepsItsCopy() {
    start(1, "a");
    long job = submit(100);
    cluster.run(1000).host("a").crash();
    host("a").disk.full = true;
    host("a").recover();
    cluster.run(10_000);
    assertThat(whyRefused("d")).contains("a has failed");
    host("a").disk.full = false;
    cluster.run(20_000);
    assertRanOnce(job, 100);
  }

  @Test
  void aControllerThatLagsIsShown() {
    start(1, "a", "b", "c");
    String behind =
        Stream.of("a", "b").filter(name -> !name.equals(leader().name)).findFirst().orElseThrow();
    host(behind).frozen = true;
    submit(20);
    QueueHealth health = cluster.run(10_000).host("d").node.controllers().health();
    assertThat(health.of(leader().name))
        .contains(new QueueHealth.Controller(QueueHealth.Role.LEADER, OptionalLong.of(0)));
    assertThat(health.of(behind).orElseThrow().describe())
        .matches("controller, absent, [0-9]+ log entries behind");
    assertThat(health.problems()).singleElement().asString().contains(behind);
  }

  @Test
  void anotherHostProvesTheDirectoryOnceTheSubmitterHasLeft() {
    start(1, "b");
    host("b").mounts.put("/", "head");
    host("e").crash();
    List<Directory> directory = List.of(host("a").directory("/d"));
    JobOrigin origin = originAt("a", directory);
    assertThat(origin.sharing()).containsOnlyKeys("a", "c", "d");
    assertThat(origin.notSharing()).containsExactly("b");

    Stream.of("a", "c", "d").forEach(name -> host(name).crash());
    host("e").recover();
    long job = leader().replica.leader.submit(spec(1, 0, origin, directory, "e"));
    cluster.run(5000);
    assertThat(leader().replica.leader.batch.find(job).orElseThrow().reason())
        .contains("no host that saw it is up");
    host("d").recover();
    cluster.run(15_000);
    assertRanOnce(job, 1);
  }

  @Test
  void aHostWithAnotherDiskAtThePathGetsNoTask() {
    start(1, "b");
    host("e").mounts.put("/", "clone");
    host("e").crash();
    List<Directory> directory = List.of(host("a").directory("/d"));
    JobOrigin origin = originAt("a", directory);
    host("a").crash();
    host("e").recover();
    cluster.run(3000);
    long job = leader().replica.leader.submit(spec(20, 0, origin, directory));
    cluster.run(15_000);
    assertRanOnce(job, 20);
    assertThat(cluster.runs).allMatch(run -> run.host.equals("d"));
  }

  private JobOrigin originAt(String name, List<Directory> directories) {
    List<JobOrigin> found = new ArrayList<>();
    cluster
        .run(100)
        .host(name)
        .node
        .batch()
        .findOrigin(new Constraints("ann", "gcc", Set.of(), 1, directories), found::add);
    cluster.run(100);
    return found.get(0);
  }

  @Test
  void aTreeThatOnlyTheControllerDeclaresSharedIsStillProved() {
    start(1, "b");
    host("b").declared = List.of(Bytes.of("/d"));
    host("b").node.configure(host("b").config());
    host("e").mounts.put("/", "clone");
    List<Directory> directory = List.of(host("a").directory("/d"));
    long job = leader().replica.leader.submit(spec(20, 0, originAt("a", directory), directory));
    cluster.run(15_000);
    assertRanOnce(job, 20);
    assertThat(cluster.runs).allMatch(run -> run.host.equals("d"));
  }

  @Test
  void aJobThatRunsOnItsOriginChangesNoLeaseOfTheLeadersOwnJobs() {
    start(1, "a");
    List<Long> leases = new ArrayList<>();
    host("d").onMessageSent =
        message -> {
          if (message instanceof ToSubmitter.TicketAnswer answer) {
            leases.add(answer.lease().millis());
          }
        };
    leader().replica.leader.submit(spec(1, 0, JobOrigin.of("d"), List.of(), "d"));
    cluster.run(1000);
    assertThat(leases).containsOnly(host("d").lostAfterMillis);
  }

  @Test
  void aLeaderWithNoMajorityEndsNoTask() {
    start(1, "a", "b", "c");
    host("d").runner.millis = () -> 20_000;
    long job = submit(1, "d");
    SimHost old = leader();
    cluster.run(1000);
    Stream.of("a", "b", "c")
        .filter(name -> !name.equals(old.name))
        .forEach(name -> cluster.partition(old.name, name));
    old.replica.leader.batch.cancel(List.of(job), "too late");
    cluster.run(30_000);
    assertRanOnce(job, 1);
  }

  @Test
  void aWorkstationInUseTakesTheQueuesJobsOnlyFromItsOwner() {
    start(1, "d");
    host("e").crash();
    host("d").idleForMillis = 60_000;
    host("d").node.configure(host("d").config());
    cluster.run(500);
    long guest = submit(1);
    long own = leader().replica.leader.submit(spec(1, 0, JobOrigin.of("d"), List.of()));
    cluster.run(5000);
    assertRanOnce(own, 1);
    assertThat(stored(guest).state()).isEqualTo(JobStatus.State.QUEUED);
  }

  @Test
  void aJobThatIsCancelledWhereItRunsIsNotTriedAgainWhenItsKeeperReturns() {
    start(1, "a");
    host("d").runner.millis = () -> 100_000;
    long job = leader().replica.leader.submit(spec(5, 3, JobOrigin.of("a"), List.of(), "d"));
    cluster.run(1000).host("a").crash();
    DetachedRuns runs = host("d").node.detachedRuns();
    cluster.run(1000);
    runs.running()
        .forEach(
            run ->
                runs.cancelForUser(
                    run.key(), ToSubmitter.RunCancelled.Scope.JOB, "cancelled by ann"));
    cluster.run(1000).host("a").recover();
    cluster.run(10_000);
    assertThat(stored(job))
        .extracting(JobStatus::state, JobStatus::reason)
        .containsExactly(JobStatus.State.CANCELLED, "cancelled by ann");
    assertThat(cluster.runs).hasSize(2);
  }

  @ParameterizedTest
  @MethodSource("org.jobd.daemon.core.PromiseTest#seeds")
  void noIdIsLostAndNoTaskRunsTwiceWhateverFails(int seed) {
    start(seed, "a", "b", "c");
    Random random = cluster.random;
    cluster.delayMicros = 100L << random.nextInt(8);
    cluster.lossRate = random.nextInt(3) * 0.01;
    cluster
        .hosts
        .values()
        .forEach(
            host ->
                host.runner.millis = () -> random.nextInt(random.nextInt(20) == 0 ? 10_000 : 200));
    Set<List<Long>> started = new HashSet<>();
    for (int step = 0, checked = 0; step < 600; step++) {
      act(List.copyOf(cluster.hosts.values()).get(random.nextInt(5)), random);
      cluster.run(random.nextInt(600));
      for (; checked < cluster.runs.size(); checked++) {
        RunId run = cluster.runs.get(checked).key.run();
        assertThat(started.add(List.of(run.job(), (long) run.ordinal())))
            .as("%s starts once", run)
            .isTrue();
      }
    }
    mendEverything();
    cluster.run(60_000);
    for (int minute = 0; minute < 10 && !cluster.queue.committed.unfinished().isEmpty(); minute++) {
      cluster.run(60_000);
    }
    cluster.run(2000);

    assertThat(voters()).containsExactlyInAnyOrderElementsOf(leader().controllers);
    assertThat(voters()).allMatch(name -> host(name).disk.changes() == cluster.queue.changes());
    assertThat(cluster.queue.committed.jobs.keySet())
        .containsAll(cluster.queue.acknowledged)
        .isNotEmpty();
    cluster.queue.committed.jobs.forEach(
        (number, job) -> assertRanOnce(number, job.taskCounts().tasks()));
  }

  private void mendEverything() {
    cluster.heal();
    cluster
        .hosts
        .values()
        .forEach(
            host -> {
              host.disk.full = false;
              host.recover();
            });
  }

  private void act(SimHost host, Random random) {
    int dice = random.nextInt(100);
    if (host.node == null || host.frozen) {
      if (dice < 35) {
        host.recover();
      }
    } else if (dice < 5) {
      host.crash();
    } else if (dice < 9) {
      host.frozen = true;
    } else if (dice < 15) {
      String other = Character.toString('a' + random.nextInt(5));
      cluster.hosts.keySet().stream()
          .filter(name -> !name.equals(host.name) && (dice < 11 || name.equals(other)))
          .forEach(name -> cluster.cut(host.name, name));
    } else if (dice < 22) {
      cluster.heal();
    } else if (dice < 30) {
      host.disk.full = dice == 22;
    } else if (dice < 36 && isWhole()) {
      loseOrReplace(host, dice < 33);
    } else {
      // A leader that has been replaced without knowing it is offered jobs too.
      leaders()
          .toList()
          .forEach(
              leader ->
                  leader.replica.leader.submit(
                      spec(1 + random.nextInt(6), 0, JobOrigin.of(host.name), List.of())));
    }
  }

  /**
   * Only one disk may be lost at a time, so every listed controller must have its vote back first.
   */
  private boolean isWhole() {
    Set<String> listed = host("a").controllers;
    List<ReplicaState.Member> members =
        listed.stream()
            .map(this::host)
            .filter(host -> host.replica != null)
            .flatMap(host -> host.replica.state.stream())
            .map(ReplicaState::self)
            .toList();
    return members.size() == 3
        && listed.stream()
            .map(this::host)
            .allMatch(
                host ->
                    host.replica
                        .state
                        .orElseThrow()
                        .group()
                        .filter(
                            group ->
                                Set.copyOf(group.members()).equals(Set.copyOf(members))
                                    && group.voters().size() == 3)
                        .isPresent());
  }

  private void loseOrReplace(SimHost host, boolean losesDisk) {
    if (losesDisk) {
      host.crash();
      host.disk.erase();
    } else if (!host.controllers.contains(host.name)) {
      List<String> next = new ArrayList<>(new TreeSet<>(host.controllers));
      next.set(cluster.random.nextInt(3), host.name);
      listEverywhere(next.toArray(String[]::new));
    }
  }
}
