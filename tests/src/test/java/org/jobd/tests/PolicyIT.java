package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each rule of docs/guides/scheduling.md, once on real daemons. */
class PolicyIT {
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";
  private static Lab lab;
  private static Shell shell;

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "slots = 2\nlost-after = 3s");
    lab.host("a")
        .configure(
            "labels.os = old\nprofile = \"if grep -q heavy; then echo '{\\\"type\\\": \\\"sim\\\"}'; fi\"");
    lab.host("b")
        .configure(
            ("metrics.gpus { command = \"cat %s/gpus\", every = 1s }\nmetrics.stuck.command = \"test ! -e %<s/hang || sleep 100; echo 1\"\nmetrics.stuck.every = 1s\n"
                    + "scavenge { idle-for = 1s, owner-active = \"test -e %<s/owner\" }\ntypes.sim { defaults { cpus = 2 }, ceilings { time = 1h } }")
                .formatted(lab.work));
    shell = lab.start().on("a");
  }

  @BeforeEach
  void allAreUp() {
    lab.awaitUp();
  }

  @AfterEach
  void nothingIsLeft() {
    lab.reset();
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  private static String submit(String options, String line) {
    return shell.with("LINE", line).out("jobctl submit " + options + " sh -c \"$LINE\"").strip();
  }

  private static void awaitLog(String text) {
    Wait.until("the log holds " + text, () -> lab.read("log").contains(text));
  }

  @Test
  void priorityAndBackfillDecideTheOrder() {
    submit("-H a --time 1h", "echo first >>log; " + BLOCK);
    awaitLog("first");
    String wide = submit("-H a --exclusive --priority 1", "echo wide >>log");
    String jobs =
        submit("-H a --cpus 2", "echo last >>log")
            + " "
            + submit("-H a --cpus 2 --priority 1 --time 2h", "echo long >>log");
    shell.out("jobctl wait " + submit("-H a --time 1m", "echo short >>log"));
    assertThat(shell.out("jobctl show " + wide))
        .contains("waiting for a whole host", "--exclusive --priority 1");
    shell.out("touch go; jobctl wait " + jobs);
    assertThat(lab.read("log").lines()).containsExactly("first", "short", "wide", "long", "last");
  }

  @Test
  void aPreemptedJobRunsAgainWhateverItsStatus() {
    String low =
        submit(
            "-H a --cpus 2 --preemptible",
            "trap 'exit 0' TERM; echo low$JOBD_ATTEMPT >>log; " + BLOCK);
    awaitLog("low1");
    shell.out(
        "jobctl wait " + low + " " + submit("-H a --priority 1", "echo high >>log; touch go"));
    assertThat(lab.read("log").lines()).containsExactly("low1", "high", "low2");
  }

  @Test
  void hostsAreMatchedAndBadScriptsAreReported() {
    lab.write("gpus", "many\n");
    lab.write("hang", "");
    String job = submit("--require 'gpus>=1'", "echo $JOBD_HOST >log");
    Wait.until(
        "both are reported",
        () -> shell.out("jobctl hosts").matches("(?s).*gpus printed 'many'.*stuck did not end.*"));
    assertThat(shell.out("jobctl show " + job)).contains("b does not meet gpus>=1");
    assertThat(
            shell.out(
                "jsh --all --require os=old echo x; jsh --require os!=old printenv JOBD_HOST"))
        .isEqualTo("a: x\nb\n");
    lab.write("gpus", "2\n");
    assertThat(shell.out("jobctl wait " + job + "; cat log")).isEqualTo("b\n");
  }

  @ParameterizedTest
  @CsvSource({
    "--mem 900T, of memory",
    "--cpus 3, 3 slots",
    "-n 5, -n 5",
    "--require os=new, os=new",
    "-t sim --time 2h, --time 1h"
  })
  void whatNoHostCouldMeetIsRefused(String options, String cause) {
    Shell.Outcome outcome = shell.run("jobctl submit " + options + " true");
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).contains(cause).hasLineCount(1);
  }

  @Test
  void theProfilePicksATypeWhoseTemplateIsOnAnotherHost() {
    String job = submit("", ": heavy");
    JsonNode shown = shell.json("jobctl wait " + job + " && jobctl show --json " + job);
    assertThat(Stream.of("host", "type", "cpus", "time").map(key -> shown.get(key).asText()))
        .containsExactly("b", "sim", "2", "3600.0");
  }

  @Test
  void whenTheOwnerReturnsAGuestSavesAndMovesAndAnAttachedOneIsLowered() {
    submit("-H a --exclusive", "echo full >>log; " + BLOCK);
    awaitLog("full");
    String job =
        submit(
            "--checkpoint USR1",
            "n=$JOBD_CHECKPOINT_DIR/n; [ -e $n ] && exec echo $JOBD_HOST $(cat $n) >>log; trap '{ echo 4; sleep 1.5; echo 2; } >$n; exit 0' USR1; echo began >>log; while :; do sleep 0.02; done");
    Shell.Started attached = shell.start("jsh -H b -c 'echo attached >>log; " + BLOCK + "; nice'");
    Stream.of("began", "attached").forEach(PolicyIT::awaitLog);
    lab.write("owner", "");
    Wait.until("it is queued again", () -> shell.out("jobctl show " + job).contains("queued"));
    assertThat(lab.host("a").sees("b").get("state").asText()).isEqualTo("owner-active");
    assertThat(lab.on("b").out("jsh -H b nice")).isEqualTo(shell.out("nice"));
    shell.out("touch go; jobctl wait " + job);
    assertThat(attached.outcome().out()).isEqualTo("19\n");
    assertThat(lab.read("log")).endsWith("a 4 2\n");
    assertThat(shell.out("ls -A")).doesNotContain("checkpoint");
  }

  @Test
  void busyProcessesAreAllAskedToSave() {
    lab.write(
        "worker",
        "trap 'echo >>$n; exec sleep 100' USR1; echo >>ready; while :; do sleep 0.005; done\n");
    String job =
        submit(
            "-H a --cpus 2 --preemptible --checkpoint USR1",
            "export n=$JOBD_CHECKPOINT_DIR/n; [ $JOBD_ATTEMPT = 1 ] || exec wc -l <$n >log; "
                + "for i in $(seq 24); do sh worker & done; exec sleep 100");
    Wait.until("all have set their traps", () -> lab.read("ready").length() == 24);
    shell.out("jobctl wait " + job + " " + submit("-H a --priority 1", "true"));
    assertThat(lab.read("log")).isEqualTo("24\n");
  }

  @Test
  void afterItsHostDiesAJobResumesFromItsLastWholeSave() {
    String job =
        submit(
            "-H b --checkpoint USR2:100ms",
            "n=$JOBD_CHECKPOINT_DIR/n; [ -e $n ] && exec cat $n >log; "
                + "trap 'if [ -e $n ]; then { echo half; echo $PPID >pid; sleep 100; } >$n; else echo whole >$n; fi' USR2; while :; do sleep 0.02; done");
    ProcessHandle supervisor =
        ProcessHandle.of(lab.pidIn("pid")).flatMap(ProcessHandle::parent).orElseThrow();
    Processes.killFamily(supervisor);
    assertThat(shell.out("jobctl wait " + job + "; cat log")).isEqualTo("whole\n");
  }

  @Test
  void aSaveWhoseWriterIsKilledIsDroppedAndTheScriptRoundItIsNotSignalled() {
    lab.write(
        "saver",
        "trap 'if [ -e $n ]; then echo half >$n; kill -9 $$; else echo whole >$n; fi' USR1; while :; do sleep 0.02; done\n");
    lab.write(
        "job",
        "#!/bin/bash\ntrap : EXIT; export n=$JOBD_CHECKPOINT_DIR/n; [ -e $n ] && exec cat $n >log; sh saver; trap 'exit 1' USR1; while :; do sleep 0.02; done\n");
    assertThat(
            shell.out("jobctl wait $(jobctl submit --checkpoint USR1:1s --retries 1 job); cat log"))
        .isEqualTo("whole\n");
  }
}
