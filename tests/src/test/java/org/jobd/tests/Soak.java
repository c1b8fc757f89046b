package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Many jobs under random faults. Its name keeps it out of {@code mvn verify}; docs/testing.md says
 * how to run it. Some daemons are never killed, so that they can show whether they leak.
 */
class Soak {
  private static final int JOBS = Integer.getInteger("jobs", 100_000);
  private static final int CALLERS = 10;
  private static final String CALLER =
      "for ((n = $FIRST; n < $JOBS; n += $STEP)); do jsh -c \"echo $n >>ran; [ $((n % 500)) != 0 ] || sleep 0.5; echo $n\" >out.$FIRST 2>>errors; "
          + "status=$?; read -r said <out.$FIRST; echo $n $status ${said:--} >>results; done";

  private static final int ARRAY_TASKS = 50;
  private static final String SUBMITTER =
      "for n in $(seq $ARRAYS); do id=$(jobctl submit -o /dev/null --array 1-$TASKS sh -c 'echo ${JOBD_JOB}_$JOBD_TASK >>ran' 2>>errors) || { sleep 1; continue; }; "
          + "echo $id >>ids; until jobctl wait $id 2>said$$; do grep -q 'no jobd at' said$$ || { cat said$$ >>failed-waits; break; }; sleep 1; done; done";

  private record Footprint(long rssMib, long threads, long descriptors) {
    static Footprint of(long pid) {
      String status = Disk.read(Path.of("/proc/" + pid + "/status"));
      return new Footprint(
          Processes.field(status, "VmRSS") / 1024,
          Processes.field(status, "Threads"),
          new File("/proc/" + pid + "/fd").list().length);
    }
  }

  private final Random random = new Random(Long.getLong("seed", 1));
  private final Map<String, Integer> faults = new TreeMap<>();

  @Test
  void everyJobIsAccountedForAndNothingGrows() throws InterruptedException {
    try (Lab lab = new Lab("abc", "slots = 3\nlost-after = 3s").up()) {
      Shell shell = lab.on("a").with("JOBS", JOBS).with("STEP", CALLERS);
      List<Shell.Started> callers =
          IntStream.range(0, CALLERS)
              .mapToObj(first -> shell.with("FIRST", first).start(CALLER))
              .toList();
      List<List<Footprint>> samples = new ArrayList<>();
      while (callers.stream().anyMatch(caller -> caller.process().isAlive())) {
        inject(lab, callers);
        Thread.sleep(500 + random.nextInt(3000));
        if (lab.read("results").lines().count() >= (samples.size() + 1L) * JOBS / 5) {
          samples.add(Stream.of("a", "b").map(host -> Footprint.of(lab.host(host).jvm())).toList());
          System.out.println(
              "after "
                  + samples.size() * JOBS / 5
                  + " jobs, a and b: "
                  + samples.get(samples.size() - 1));
        }
      }
      account(lab);
      for (int host = 0; host < 2; host++) {
        Footprint early = samples.get(1).get(host);
        Footprint late = samples.get(samples.size() - 1).get(host);
        assertThat(late.rssMib).isLessThan(early.rssMib + 20);
        assertThat(late.threads).isLessThanOrEqualTo(early.threads + 8);
        assertThat(late.descriptors).isLessThanOrEqualTo(early.descriptors + 2 * CALLERS);
      }
    }
  }

  /**
   * The controllers a, b and c have slots too. Jobs are submitted on d, and on a while it is up.
   */
  @Test
  void everyDetachedTaskRunsOnceThroughFailovers() throws InterruptedException {
    try (Lab lab = new Lab("abcd", "slots = 3\nlost-after = 3s\ncontrollers = [a, b, c]").up()) {
      List<Shell.Started> submitters =
          Stream.of("a", "d", "d")
              .map(
                  host ->
                      lab.on(host)
                          .with("ARRAYS", JOBS / ARRAY_TASKS / 3 + 1)
                          .with("TASKS", ARRAY_TASKS)
                          .start(SUBMITTER))
              .toList();
      List<Footprint> samples = new ArrayList<>();
      while (submitters.stream().anyMatch(submitter -> submitter.process().isAlive())) {
        failOver(lab);
        Thread.sleep(500 + random.nextInt(3000));
        samples.add(Footprint.of(lab.host("d").jvm()));
      }
      lab.on("d").out("xargs jobctl wait <ids");

      List<String> ran = lab.read("ran").lines().toList();
      List<String> ids = lab.read("ids").lines().toList();
      Set<String> once = new HashSet<>(ran);
      assertThat(once).as("no task ran twice").hasSameSizeAs(ran);
      assertThat(ids)
          .as("every task of a printed id ran")
          .doesNotHaveDuplicates()
          .allMatch(
              id ->
                  IntStream.rangeClosed(1, ARRAY_TASKS)
                      .allMatch(task -> once.contains(id + "_" + task)));
      assertThat(lab.read("failed-waits")).isEmpty();
      Footprint early = samples.get(samples.size() / 3);
      Footprint late = samples.get(samples.size() - 1);
      System.out.println(
          "faults: "
              + faults
              + "\nids: "
              + ids.size()
              + ", tasks: "
              + ran.size()
              + ", refusals: "
              + lab.read("errors").lines().count()
              + "\nd after a third: "
              + early
              + ", at the end: "
              + late
              + "\nlogs, in MB: "
              + lab.on("d").words("du -m ../[abc]/state/controller/log.db | cut -f1"));
      assertThat(late.rssMib).isLessThan(early.rssMib + 20);
      assertThat(late.threads).isLessThanOrEqualTo(early.threads + 8);
    }
  }

  /** Two faults in three are the leader's. */
  private void failOver(Lab lab) throws InterruptedException {
    Lab.Host leader = lab.host("d").awaitLeader(3);
    Lab.Host host =
        random.nextBoolean() ? leader : lab.host(Character.toString('a' + random.nextInt(3)));
    String fault = List.of("freeze", "kill", "stop", "lose the queue of").get(random.nextInt(4));
    faults.merge(fault + (host == leader ? " the leader" : " a follower"), 1, Integer::sum);
    if (fault.equals("freeze")) {
      Processes.signal("STOP", host.jvm());
    } else {
      Processes.signal(fault.equals("stop") ? "TERM" : "KILL", host.jvm());
      host.daemon.outcome();
    }
    if (fault.startsWith("lose")) {
      Disk.remove(host.paths.state().resolve("controller"));
    }
    Thread.sleep(random.nextInt(6000));
    host.recover();
    lab.awaitUp();
  }

  private void inject(Lab lab, List<Shell.Started> callers) throws InterruptedException {
    Lab.Host any = lab.host(Character.toString('a' + random.nextInt(3)));
    Lab.Host c = lab.host("c");
    String fault =
        List.of(
                "freeze a JVM",
                "kill a JVM",
                "kill a spawner",
                "kill a supervisor",
                "kill a launcher",
                "drain")
            .get(random.nextInt(6));
    faults.merge(fault, 1, Integer::sum);
    switch (fault) {
      case "freeze a JVM" -> {
        Processes.signal("STOP", any.jvm());
        Thread.sleep(random.nextInt(5000));
        any.recover();
      }
      case "kill a JVM", "kill a spawner" -> {
        Processes.signal("KILL", fault.endsWith("JVM") ? c.jvm() : c.spawner());
        c.daemon.outcome();
        c.recover();
      }
      case "kill a supervisor" -> killOne(any.daemon.process(), "jobd-spawn");
      case "kill a launcher" -> killOne(callers.get(random.nextInt(CALLERS)).process(), "jsh");
      default -> lab.on(any.name).out("jobctl drain; sleep 1; jobctl resume");
    }
    lab.awaitUp();
  }

  private static void killOne(Process parent, String name) {
    parent
        .children()
        .filter(child -> Processes.name(child.pid()).equals(name))
        .findAny()
        .ifPresent(ProcessHandle::destroyForcibly);
  }

  private void account(Lab lab) {
    List<String> ran = lab.read("ran").lines().toList();
    Set<String> once = new HashSet<>(ran);
    assertThat(once).as("no job ran twice").hasSameSizeAs(ran);
    Map<String, Integer> outcomes = new TreeMap<>();
    List<String> results = lab.read("results").lines().toList();
    assertThat(results).hasSize(JOBS);
    for (String line : results) {
      String[] result = line.split(" ", -1);
      assertThat(result[1]).isIn("0", "137", "255");
      assertThat(
              !result[1].equals("0") || (once.contains(result[0]) && result[2].equals(result[0])))
          .as("no false success: %s", line)
          .isTrue();
      outcomes.merge(
          "status " + result[1] + (once.contains(result[0]) ? ", ran" : ", did not run"),
          1,
          Integer::sum);
    }
    assertThat(lab.read("errors").lines().filter(line -> line.startsWith("jsh: ")).count())
        .as("each 255 says why")
        .isGreaterThanOrEqualTo(results.stream().filter(line -> line.contains(" 255 ")).count());
    System.out.println("faults: " + faults + "\njobs: " + outcomes);
  }
}
