package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SignalsIT extends SharedLab {
  @ParameterizedTest
  @CsvSource({"HUP,1", "INT,2", "QUIT,3", "KILL,9", "TERM,15"})
  void aSignalEndsEveryProcessOfTheJob(String signal, int number) {
    Shell.Started client =
        shell.start(
            "ulimit -c 0; exec jsh -H b -c 'ulimit -c 0; timeout 100 sleep 100 & echo $! >pid; wait'");
    long inAnotherGroup = lab.pidIn("pid");
    client.signal(signal);
    assertThat(client.outcome().status()).isEqualTo(128 + number);
    Wait.untilGone(inAnotherGroup);
  }

  @Test
  void deathByASignalIsNotAnExitStatus() {
    lab.write("Makefile", "killed:\n\tkill -TERM $$$$\nexited:\n\texit 143\n");
    assertThat(shell.run("make -sk SHELL='jsh -H b' killed exited").err())
        .containsSubsequence("killed] Terminated", "exited] Error 143");
  }

  @Test
  void aJobMayCatchTheSignalAndTakeItsTime() {
    Shell.Started client =
        shell.start(
            "exec jsh -H b -c 'trap \"sleep 3.5; echo tidied; exit 7\" TERM; echo $$ >pid; while :; do sleep 0.05; done 2>/dev/null'");
    lab.pidIn("pid");
    client.signal("TERM");
    assertThat(client.outcome()).isEqualTo(new Shell.Outcome(7, "tidied\n", ""));
  }

  @Test
  void stopAndContinue() {
    Shell.Started client = shell.start("exec jsh -H b -c 'echo $$ >pid; exec sleep 100'");
    long job = lab.pidIn("pid");
    for (int round = 0; round < 2; round++) {
      client.signal("TSTP");
      Wait.until(
          "both stop",
          () ->
              Processes.state(job).equals("T")
                  && Processes.state(client.process().pid()).equals("T"));
      client.signal("CONT");
      Wait.until("the job goes on", () -> Processes.state(job).equals("S"));
    }
  }

  @Test
  void aSignalGetsPastAStalledReader() {
    shell.start("{ jsh -H b -c 'echo $$ >job; exec yes' & echo $! >pid; } | sleep 100");
    long launcher = lab.pidIn("pid");
    long job = lab.pidIn("job");
    Wait.until("the job blocks", () -> Processes.state(job).equals("S"));
    Processes.signal("TERM", launcher);
    Wait.untilGone(launcher);
  }

  @Test
  void aJobThatIsInterruptedWhileItWaitsNeverRuns() {
    Shell.Started first = shell.start("exec jsh -t cuda -c 'echo $$ >pid; sleep 100'");
    lab.pidIn("pid");
    Shell.Started waiting = shell.start("exec jsh -t cuda touch ran");
    Wait.until("it waits", () -> shell.out("jobctl jobs").contains("queued"));
    waiting.signal("INT");
    assertThat(waiting.outcome().status()).isEqualTo(130);
    first.signal("INT");
    assertThat(shell.out("jsh -t cuda ls")).isEqualTo("pid\n");
  }

  @Test
  void backgroundChildrenAreEndedUnlessTheyCalledSetsid() {
    long holdsOutput = Long.parseLong(shell.out("jsh -H b -c 'sleep 100 & echo $!'").strip());
    long quiet =
        Long.parseLong(shell.out("jsh -H b -c 'sleep 100 >/dev/null 2>&1 & echo $!'").strip());
    shell.out("jsh -H b -c 'setsid sh -c \"echo \\$\\$ >pid; exec sleep 100\" &'");
    long detached = lab.pidIn("pid");
    Wait.untilGone(holdsOutput);
    Wait.untilGone(quiet);
    assertThat(Processes.alive(detached)).isTrue();
    Processes.signal("KILL", detached);
  }

  @Test
  void aJobThatHandlesASignalLosesNoOutputToASlowReader() {
    Shell.Started client =
        shell.start(
            "mkfifo go; { jsh -H b -c 'trap \"seq 20000; exit 0\" TERM; echo $$ >job; while :; do sleep 0.05; done' & echo $! >pid; wait $!; echo status $?; } | { read x <go; tail -n 2; }");
    long job = lab.pidIn("job");
    Processes.signal("TERM", lab.pidIn("pid"));
    Wait.untilGone(job);
    Wait.until("the daemon has sent all", () -> shell.json("jobctl jobs --json").isEmpty());
    shell.out("echo >go");
    assertThat(client.outcome().out()).isEqualTo("20000\nstatus 0\n");
  }
}
