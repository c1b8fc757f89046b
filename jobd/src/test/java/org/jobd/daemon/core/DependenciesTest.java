package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Dependencies, the parts of job files and named resources, in the simulation. */
class DependenciesTest {
  private static final JobControls FREE = new JobControls(false, false, List.of());

  private Simulation cluster = Simulation.of(3, 2);

  private SimHost a() {
    return cluster.host("a");
  }

  private static Constraints needing(int gpus) {
    return new Constraints(
        "ann",
        "gcc",
        Set.of(),
        1,
        List.of(),
        "",
        true,
        ResourceRequest.DEFAULT.with(
            gpus == 0 ? Map.of() : Map.of("gpu", gpus), RankRules.ANY, Optional.empty()));
  }

  private static BatchSpec spec(String array) {
    return new BatchSpec(
        "job",
        needing(0),
        array.isEmpty() ? ArraySpec.NONE : ArraySpec.parse(array),
        false,
        0,
        false,
        0);
  }

  private static JobControls after(Dependency.Kind kind, long... jobs) {
    return FREE.withDependencies(
        LongStream.of(jobs).mapToObj(job -> new Dependency(kind, new JobId(job, "a"))).toList());
  }

  private void failWhere(Predicate<RunId> fails) {
    cluster.hosts.values().forEach(host -> host.runner.status = run -> fails.test(run) ? 1 : 0);
  }

  /** Runs the cluster, and meanwhile answers the polls of host a as its daemon would. */
  private void runAndPoll(long millis) {
    for (long passed = 0; passed < millis; passed += 50) {
      cluster.run(50);
      Batch batch = a().node.batch();
      batch
          .polledDependencies()
          .forEach(
              id ->
                  batch
                      .detail(id.number())
                      .ifPresent(detail -> batch.dependencyPolled(id, Reply.of(detail))));
    }
  }

  private List<SimRunner.Run> runsOf(long job) {
    return cluster.runs.stream().filter(run -> run.key.run().job() == job).toList();
  }

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  @ParameterizedTest
  @CsvSource({
    "SUCCEEDED, 0, FINISHED",
    "SUCCEEDED, 1, CANCELLED",
    "FAILED, 0, CANCELLED",
    "FAILED, 1, FINISHED",
    "ENDED, 0, FINISHED",
    "ENDED, 1, FINISHED"
  })
  void aJobRunsOnlyAfterTheEndThatItAsksFor(
      Dependency.Kind kind, int status, JobStatus.State expected) {
    failWhere(run -> run.job() == 1 && status != 0);
    long first = a().store.submit(spec("1-3"), FREE);
    long second = a().store.submit(spec(""), after(kind, first));
    cluster.run(2000);
    assertThat(a().store.jobs.get(second).state()).isEqualTo(expected);
    assertThat(runsOf(second))
        .hasSize(expected == JobStatus.State.FINISHED ? 1 : 0)
        .allMatch(
            late ->
                runsOf(first).stream().allMatch(early -> early.endedMicros < late.startedMicros));
  }

  @Test
  void oneOfSeveralIsEnoughIfAnyWillDo() {
    failWhere(run -> run.job() == 1);
    long failed = a().store.submit(spec(""), FREE);
    long held = a().store.submit(spec(""), FREE.withHeld(true));
    long never = a().store.submit(spec(""), FREE.withHeld(true));
    long job =
        a().store
            .submit(
                spec(""),
                new JobControls(
                    false,
                    false,
                    after(Dependency.Kind.SUCCEEDED, failed, held, never).dependencies(),
                    JobControls.Needs.ANY,
                    JobControls.IfUnmet.CANCEL,
                    0,
                    new BitSet()));
    cluster.run(2000);
    assertThat(a().store.jobs.get(job).state()).isEqualTo(JobStatus.State.QUEUED);
    a().node.batch().hold(held, false);
    cluster.run(2000);
    assertThat(a().store.jobs.get(job).state()).isEqualTo(JobStatus.State.FINISHED);
    a().node.batch().cancel(List.of(never), "enough");
  }

  @Test
  void eachTaskFollowsItsCounterpartWhileTheOthersStillRun() {
    failWhere(run -> run.job() == 1 && run.ordinal() == 1);
    cluster.hosts.values().forEach(host -> host.runner.millis = () -> 1000);
    long first = a().store.submit(spec("1-3%1"), FREE);
    long second = a().store.submit(spec("1-3"), after(Dependency.Kind.CORRESPONDING, first));
    runAndPoll(6000);
    assertThat(runsOf(second)).extracting(run -> run.key.run().ordinal()).containsExactly(0, 2);
    assertThat(runsOf(second).get(0).startedMicros)
        .isBetween(runsOf(first).get(0).endedMicros, runsOf(first).get(1).endedMicros);
    assertThat(runsOf(second).get(1).startedMicros).isGreaterThan(runsOf(first).get(2).endedMicros);
  }

  /** The simulated runner checks at each start that no other run has the same item. */
  @ParameterizedTest
  @MethodSource("org.jobd.daemon.core.PromiseTest#seeds")
  void partsKeepTheirOrderAndGpusTheirJobsWhileDaemonsCrash(int seed) {
    cluster = new Simulation(seed);
    Random random = cluster.random;
    for (String name : List.of("a", "b", "c")) {
      SimHost host = cluster.add(name, 3);
      host.items = name.equals("a") ? Map.of() : Map.of("gpu", List.of("0", "1"));
      host.runner.millis = () -> random.nextInt(1000);
    }
    cluster.start();
    BitSet failing = new BitSet();
    random.ints(random.nextInt(3), 0, 40).forEach(failing::set);
    failWhere(run -> failing.get(run.ordinal()));
    List<BatchSpec.Part> parts = new ArrayList<>();
    while (parts.size() < 10) {
      parts.add(
          new BatchSpec.Part(
              "p" + parts.size(),
              needing(random.nextInt(3)),
              ArraySpec.parse("1-4"),
              0,
              IntStream.range(0, parts.size())
                  .filter(earlier -> random.nextInt(4) == 0)
                  .boxed()
                  .toList()));
    }
    BatchSpec spec = spec("").with(parts, new BitSet(), Optional.empty());
    long job = a().store.submit(spec, FREE);
    for (int step = 0; step < 20; step++) {
      SimHost victim =
          cluster.run(random.nextInt(1500)).host(Character.toString('a' + random.nextInt(3)));
      victim.crash();
      cluster.run(random.nextInt(500));
      victim.recover();
    }
    cluster.run(200_000);

    Map<Integer, SimRunner.Run> runs =
        runsOf(job).stream().collect(Collectors.toMap(run -> run.key.run().ordinal(), run -> run));
    for (int ordinal = 0; ordinal < spec.tasks(); ordinal++) {
      BatchSpec.Part part = spec.placeOf(ordinal).part();
      List<SimRunner.Run> awaited =
          part.after().stream()
              .flatMapToInt(position -> spec.select("p" + position).stream())
              .mapToObj(runs::get)
              .toList();
      SimRunner.Run run = runs.get(ordinal);
      assertThat(run != null)
          .as("task %d runs if all that it waits for have succeeded", ordinal)
          .isEqualTo(
              awaited.stream().allMatch(other -> other != null && other.result.status() == 0));
      if (run != null) {
        assertThat(awaited).allMatch(other -> other.endedMicros <= run.startedMicros);
        assertThat(SimRunner.gpusOf(run.allocation))
            .hasSize(part.constraints().resources().items().getOrDefault("gpu", 0));
      }
    }
    assertThat(a().store.jobs.get(job).state() == JobStatus.State.FINISHED)
        .isEqualTo(failing.isEmpty());
  }
}
