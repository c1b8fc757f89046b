package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Never a false success, never a silent second run, never an orphan or a leaked slot. */
class FaultsIT {
  private static final String RECORD = "echo ran >>log; echo $$ >pid; ";

  private static Lab lab;
  private static Shell shell;

  enum Step {
    /** The job waits for b's one slot. */
    WAITING,
    RUNNING,
    /** Its output is held up by its reader. */
    STREAMING
  }

  enum Victim {
    CLIENT,
    SUBMITTER,
    EXECUTOR,
    SPAWNER,
    SUPERVISOR
  }

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "slots = 1\nlost-after = 3s").up();
    shell = lab.on("a");
  }

  @AfterEach
  void recover() {
    lab.hosts().forEach(Lab.Host::recover);
    lab.awaitUp().reset();
    assertThat(shell.out("jsh -H b echo works")).isEqualTo("works\n");
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  static Stream<Arguments> faults() {
    return Stream.of(Step.values())
        .flatMap(
            step ->
                Stream.of(Victim.values())
                    .flatMap(
                        victim ->
                            Stream.of("KILL", "STOP")
                                .map(signal -> Arguments.of(signal, victim, step))));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void thePromiseHolds(String signal, Victim victim, Step step) {
    if (step == Step.WAITING) {
      lab.on("b").start("jsh -H b -c 'echo $$ >first; until [ -e go ]; do sleep 0.02; done'");
      lab.pidIn("first");
    }
    String work = step == Step.STREAMING ? "seq 2000000" : "until [ -e go ]; do sleep 0.02; done";
    Shell.Started caller =
        shell.start(
            "{ jsh -H b -c '"
                + RECORD
                + work
                + "; echo finished' & echo $! >client; wait $!; echo $? >status; } | { until [ -e go ]; do sleep 0.02; done; tail -n 1; }");
    long client = lab.pidIn("client");
    if (step == Step.WAITING) {
      Wait.until("the job waits", () -> shell.out("jobctl jobs").contains("queued"));
    }
    long onB = lab.pidIn(step == Step.WAITING ? "first" : "pid");
    long pid =
        switch (victim) {
          case CLIENT -> client;
          case SUBMITTER -> lab.host("a").jvm();
          case EXECUTOR -> lab.host("b").jvm();
          case SPAWNER -> lab.host("b").spawner();
          case SUPERVISOR ->
              ProcessHandle.of(onB).flatMap(ProcessHandle::parent).orElseThrow().pid();
        };
    Processes.signal(signal, pid);

    boolean daemon = victim == Victim.SUBMITTER || victim == Victim.EXECUTOR;
    boolean fatal = step != Step.WAITING && (signal.equals("KILL") || daemon);
    if (fatal) {
      Wait.untilGone(onB);
    } else if (daemon && signal.equals("STOP")) {
      (victim == Victim.SUBMITTER ? lab.host("b") : lab.host("a"))
          .await(victim == Victim.SUBMITTER ? "a" : "b", "down");
    }
    lab.write("go", "");
    if (signal.equals("STOP")) {
      Processes.signal("CONT", pid);
    }

    String lastLine = caller.outcome().out();
    boolean succeeded = lab.read("status").equals("0\n");
    assertThat(lab.read("log")).isIn("", "ran\n");
    assertThat(lastLine.equals("finished\n")).isEqualTo(succeeded);
    if (fatal) {
      assertThat(lab.read("status")).isEqualTo(victim == Victim.CLIENT ? "137\n" : "255\n");
      assertThat(caller.outcome().err())
          .containsPattern(
              victim == Victim.CLIENT
                  ? ""
                  : victim == Victim.SUBMITTER && signal.equals("KILL")
                      ? "jsh: jobd on this host"
                      : "jsh: .*host b ");
    } else if (signal.equals("STOP") && !daemon) {
      assertThat(succeeded).isTrue();
    }
    if (victim == Victim.SPAWNER && signal.equals("KILL")) {
      lab.host("b").daemon.outcome();
    } else if (daemon && signal.equals("KILL")) {
      lab.host(victim == Victim.SUBMITTER ? "a" : "b").daemon.outcome();
    }
  }

  @Test
  void makeDeletesTheTargetOfALostHost() {
    lab.write("Makefile", "out:\n\t@echo half >$@; echo $$$$ >pid; sleep 100\n");
    Shell.Started build = shell.start("JSH_HOSTS=b jmake");
    lab.pidIn("pid");
    Processes.signal("STOP", lab.host("b").jvm());
    assertThat(build.outcome().err()).contains("lost host b", "Deleting file 'out'");
    assertThat(lab.work.resolve("out")).doesNotExist();
  }

  @Test
  void workThatHadNotStartedOnAFrozenHostRunsOnceElsewhere() {
    Processes.signal("STOP", lab.host("b").jvm());
    shell.out("for i in $(seq 12); do jsh -C $PWD -c \"echo $i-\\$JOBD_HOST >>log\" & done; wait");
    lab.host("b").recover();
    lab.awaitUp();
    assertThat(shell.words("jsh -H b cat log"))
        .hasSize(12)
        .doesNotHaveDuplicates()
        .allMatch(line -> line.endsWith("-a"));
  }

  @Test
  void ctrlCGetsOutEvenIfTheLocalDaemonIsFrozen() {
    Shell.Started client = shell.start("exec jsh -H b -c '" + RECORD + "sleep 100'");
    long job = lab.pidIn("pid");
    Processes.signal("STOP", lab.host("a").jvm());
    client.signal("INT");
    assertThat(client.outcome().status()).isEqualTo(130);
    Wait.untilGone(job);
  }

  @Test
  void sigtermEndsADaemonAndItsJobsAndTellsTheirCallers() {
    Shell.Started client = shell.start("jsh -H b -c '" + RECORD + "sleep 100'");
    lab.pidIn("pid");
    lab.host("b").daemon.signal("TERM");
    assertThat(lab.host("b").daemon.outcome().status()).isZero();
    assertThat(client.outcome().err()).contains("host b ended this job");
    Wait.until(
        "a says why b is down",
        () -> lab.host("a").sees("b").path("reason").asText().contains("connection refused"));
  }
}
