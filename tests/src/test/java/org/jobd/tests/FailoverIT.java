package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Three controllers and a worker, each in a network namespace of its own. */
class FailoverIT {
  private static final String CONTROLLERS = "controllers = [a, b, c]\nslots = 0\nlost-after = 4s";

  /**
   * Submits jobs one after another, and notes each id that is printed, until it is told to stop.
   */
  private static final String SUBMITTER =
      "for n in $(seq 5000); do [ ! -e stop ] || break; jobctl submit -o /dev/null --array 1-2 sh -c 'echo $JOBD_JOB.$JOBD_TASK >>ran; sleep 0.05' >>ids; sleep 0.1; done";

  private static void awaitProgress(Lab lab) {
    long ids = lab.read("ids").lines().count();
    long ran = lab.read("ran").lines().count();
    Wait.until(
        "jobs are taken and run",
        () ->
            lab.read("ids").lines().count() > ids + 2 && lab.read("ran").lines().count() > ran + 4);
  }

  @Test
  void noIdIsLostAndNoTaskRunsTwiceWhenLeadersDieFreezeAreCutOffAndLoseTheirDisks() {
    try (Lab lab = new Lab("abcd", CONTROLLERS);
        Namespaces network = new Namespaces(lab)) {
      lab.host("d").configure("slots = 4");
      network.connect(0);
      Lab.Host worker = lab.up().host("d");
      Shell shell = lab.on("d");
      String watched =
          shell
              .out(
                  "jobctl submit sh -c 'echo before; until [ -e stop ]; do sleep 0.1; done; echo after; exit 3'")
              .strip();
      Shell.Started wait = shell.start("jobctl wait " + watched);
      Shell.Started log = shell.start("jobctl log -f " + watched);
      Shell.Started submitter = shell.start(SUBMITTER);

      for (String fault : List.of("death", "pause", "partition", "lost disk")) {
        Lab.Host leader = worker.awaitLeader(3);
        awaitProgress(lab);
        switch (fault) {
          case "pause" -> Processes.signal("STOP", leader.jvm());
          case "partition" -> network.deafen(leader.name);
          default -> leader.kill();
        }
        Wait.until(
            "another leads after a " + fault,
            () ->
                worker.controllers("leader").stream().anyMatch(name -> !name.equals(leader.name)));
        awaitProgress(lab);
        if (fault.equals("lost disk")) {
          Disk.remove(leader.paths.state());
        }
        network.heal(leader.name);
        leader.recover();
      }
      worker.awaitLeader(3).kill();
      awaitProgress(lab);
      lab.write("stop", "");

      assertThat(submitter.outcome().err()).isEmpty();
      shell.out("jobctl wait $(cat ids)");
      assertThat(lab.read("ran").lines())
          .containsExactlyInAnyOrderElementsOf(
              lab.read("ids").lines().flatMap(id -> Stream.of(id + ".1", id + ".2")).toList());
      assertThat(wait.outcome().status()).isEqualTo(3);
      assertThat(log.outcome().out()).isEqualTo("before\nafter\n");
    }
  }

  @Test
  void aControllerIsReplacedAndTheNewOneGetsTheWholeQueue() {
    try (Lab lab = new Lab("abc", "controllers = [a]").up()) {
      Shell shell = lab.on("c");
      String ended = shell.out("jobctl submit -o /dev/null false").strip();
      shell.run("jobctl wait " + ended);
      // These take more entries than the log keeps, so the new controller needs a copy of the jobs.
      shell.out(
          "{ echo '#!/bin/sh'; echo 'echo $SECRET >>ran; exit'; head -c 4000000 /dev/zero | tr '\\0' x; } >large");
      String held =
          shell
              .out(
                  "for n in 1 2 3 4 5 6; do SECRET=$n jobctl submit -o /dev/null --hold large; done")
              .replace('\n', ' ');

      listEverywhere(lab, "[a, b]");
      lab.host("c").awaitLeader(2);
      listEverywhere(lab, "[b]");
      Wait.until("b leads", () -> lab.host("c").controllers("leader").equals(List.of("b")));
      Wait.until(
          "a keeps nothing",
          () -> Files.notExists(lab.host("a").paths.state().resolve("controller")));
      lab.host("a").kill();

      shell.out("jobctl release " + held + "; jobctl wait " + held);
      assertThat(lab.read("ran").lines()).containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6");
      assertThat(shell.run("jobctl wait " + ended).status()).isEqualTo(1);
    }
  }

  private static void listEverywhere(Lab lab, String controllers) {
    lab.hosts()
        .forEach(
            host -> {
              host.configure("controllers = " + controllers);
              lab.on(host.name).out("jobctl reload");
            });
  }

  @Test
  void withNoMajorityAJobIsRefusedAndNeverRunsButJshWorks() {
    try (Lab lab = new Lab("abc", "controllers = [a, b, c]").up()) {
      Lab.Host leader = lab.host("a").awaitLeader(3);
      List<Lab.Host> others = lab.hosts().stream().filter(host -> host != leader).toList();
      Shell shell = lab.on(leader.name);
      others.forEach(Lab.Host::kill);

      Shell.Outcome refused = shell.run("jobctl submit touch ran");
      assertThat(refused.status()).isNotZero();
      assertThat(refused.out()).isEmpty();
      assertThat(refused.err())
          .contains("no majority", others.get(0).name + " is down")
          .hasLineCount(1);
      assertThat(shell.run("jobctl hosts").err()).contains("no majority");
      assertThat(shell.out("jsh echo works")).isEqualTo("works\n");

      others.get(0).recover();
      leader.await(others.get(0).name, "up");
      shell.out("jobctl wait $(jobctl submit -o /dev/null true)");
      assertThat(lab.work.resolve("ran")).doesNotExist();
    }
  }
}
