package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Host a is a laptop with no slots, b the one controller, c a worker, and d a worker that lists no
 * controller. The controller has a disk of its own where the others share the work directory.
 */
class ControllersIT {
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";
  private static final int HTTP_PORT = Lab.freePort();

  private static Lab lab;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("unshare", "curl");
    lab = new Lab("abcd", "slots = 2");
    lab.host("a").configure("controllers = [b]\nslots = 0");
    lab.host("b").configure("controllers = [b]\nslots = 0");
    lab.host("c").configure("controllers = [b]\nhttp = \"127.0.0.1:" + HTTP_PORT + "\"");
    lab.hide("b", lab.work);
    lab.up();
  }

  @AfterEach
  void reset() {
    lab.hosts().forEach(Lab.Host::recover);
    lab.awaitUp().reset();
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  private static String submit(String on, String rest) {
    return lab.on(on).out("jobctl submit " + rest).strip();
  }

  @Test
  void aSweepGoesOnWithoutItsLaptopAndItsLastStepWaitsForIt() {
    String job =
        submit(
            "a",
            "--hold --array 1-6 -o /dev/null --then 'echo $JOBD_HOST >then' sh -c 'echo $JOBD_ORIGIN >>ran'");
    String next = submit("a", "--after " + job + " sh -c 'cat then'");
    assertThat(job).endsWith("@a");
    lab.host("a").kill();

    Shell keyless = lab.on("d");
    keyless.out("jobctl release " + job + "; jobctl wait " + job + "_1-6");
    assertThat(lab.read("ran")).isEqualTo("a\n".repeat(6));
    assertThat(keyless.out("jobctl jobs")).contains(job, next, "--then");

    lab.host("a").recover();
    assertThat(lab.awaitUp().on("a").out("jobctl log -f " + next.replace("@a", "")))
        .isEqualTo("a\n");
  }

  @Test
  void aHostThatWasDownAtTheSubmissionHasItsDirectoryProvedByAnother() {
    lab.host("d").kill();
    lab.host("a").await("d", "down");
    String job = submit("a", "-H d sh -c 'pwd >where'");
    lab.host("a").kill();
    lab.host("d").recover();
    lab.on("c").out("jobctl wait " + job);
    assertThat(lab.read("where")).isEqualTo(lab.work + "\n");
    assertThat(lab.on("c").out("ls -A")).doesNotContain(".jobd-");
  }

  @Test
  void idsFromAllHostsAreDistinctAndNoAttachedJobSharesOne() {
    List<Shell.Started> submitters =
        Stream.of("a", "c", "a")
            .map(
                host ->
                    lab.on(host)
                        .start(
                            "for n in $(seq 20); do jobctl submit -o /dev/null true; jsh printenv JOBD_JOB; done"))
            .toList();
    List<String> ids =
        submitters.stream().flatMap(started -> started.outcome().out().lines()).toList();
    assertThat(ids).hasSize(120).doesNotHaveDuplicates();
    lab.on("d").out("jobctl wait " + String.join(" ", ids));

    String queued = submit("a", "--hold true");
    assertThat(lab.on("a").run("jobctl show " + queued.replace("@a", "@d")).err())
        .contains("there is no job");
    assertThat(lab.on("a").run("jobctl wait " + queued + "_7").err()).contains("has no task");
    lab.on("c").out("jobctl cancel -u root");
    assertThat(lab.on("d").json("jobctl show --json " + queued).get("state").asText())
        .isEqualTo("cancelled");
  }

  @Test
  void aRetryAndSlurmsCommandsWorkWhileTheLaptopIsAway() {
    String failed =
        submit(
            "a",
            "--array 1-2 -o /dev/null sh -c '[ -e mended -o $JOBD_TASK = 1 ] && echo $JOBD_TASK >>ran'");
    lab.on("a").run("jobctl wait " + failed);
    String slurmId =
        lab.slurmOn("a").out("sbatch --parsable --hold --wrap 'echo $SLURM_JOB_ID'").strip();
    lab.host("a").kill();

    Shell shell = lab.slurmOn("c");
    shell.out("touch mended; jobctl wait $(jobctl retry " + failed + ")");
    assertThat(lab.read("ran")).isEqualTo("1\n2\n");
    assertThat(shell.out("squeue -h -o %i")).isEqualTo(slurmId + "\n");
    assertThat(shell.out("scontrol release " + slurmId + "; jobctl log -f " + slurmId))
        .isEqualTo(slurmId + "\n");
    assertThat(shell.out("jobctl history")).contains(failed);
  }

  @Test
  void theLeaderIsShownEverywhere() {
    assertThat(lab.on("d").out("jobctl hosts")).containsPattern("\nb .*controller, the leader");
    assertThat(lab.on("c").run("jobctl doctor").out()).contains("note: controller, the leader");
    assertThat(lab.on("c").out("curl -s 127.0.0.1:" + HTTP_PORT + "/metrics"))
        .contains(
            "jobd_controller_role{host=\"b\",role=\"leader\"} 1",
            "jobd_controller_lag_entries{host=\"b\"} 0");
  }

  @Test
  void aHostThatHasNotHeardFromTheControllerDoesNotTakeItsJobsToBeUnknown() {
    String job = submit("a", "--hold -o /dev/null true");
    lab.host("b").kill();
    lab.host("d").kill();
    lab.host("d").recover();
    lab.host("d").await("a", "up");
    Shell.Started wait = lab.on("d").start("jobctl wait " + job);
    Wait.until(
        "it says why it waits", () -> Disk.read(wait.errFile()).contains("has not heard from"));
    lab.host("b").recover();
    lab.awaitUp().on("a").out("jobctl release " + job);
    assertThat(wait.outcome().status()).isZero();
  }

  @Test
  void aHostWithAnotherListIsRefused() {
    String conf = Disk.read(lab.host("a").paths.conf());
    try {
      lab.host("a").configure("controllers = [b, c]");
      Shell.Outcome refused = lab.on("a").run("jobctl reload && jobctl submit true");
      assertThat(refused.status()).isNotZero();
      assertThat(refused.err())
          .contains("differ", "a has [b, c]", "b has [b]", "jobd.conf")
          .hasLineCount(1);
    } finally {
      Disk.write(lab.host("a").paths.conf(), conf);
      lab.on("a").out("jobctl reload");
    }
  }

  @Test
  void anAbsentHostsTasksAreSeenAndEndedWhereTheyRunAndNotTriedAgain() {
    String job =
        submit(
            "d",
            "-H c -J sweep --array 1-4 --retries 3 -o /dev/null sh -c 'echo $$ >pid$JOBD_TASK; "
                + BLOCK
                + "'");
    long first = lab.pidIn("pid1");
    long second = lab.pidIn("pid2");
    lab.host("d").kill();
    lab.host("a").await("d", "down");

    Shell shell = lab.on("a");
    assertThat(shell.out("jobctl jobs")).contains(job, "sweep", "does not answer");
    assertThat(shell.json("jobctl show --json " + job).get("host").asText()).isEqualTo("c");
    shell.out("jobctl cancel " + job + "_2");
    Wait.untilGone(second);
    assertThat(Processes.alive(first)).isTrue();
    assertThat(shell.run("jobctl cancel " + job).err()).contains("being ended on c");
    Wait.untilGone(first);

    lab.host("d").recover();
    assertThat(lab.awaitUp().on("a").run("jobctl wait " + job).err()).contains("cancelled by root");
    assertThat(lab.work.resolve("pid3")).doesNotExist();
  }

  @Test
  void aJobFromBeforeTheKeyWasSetFinishesWhereItIsKept() {
    String conf = Disk.read(lab.host("d").paths.conf());
    Shell shell = lab.on("d");
    String old = submit("d", "-o /dev/null sh -c '" + BLOCK + "; echo old >>ran'");
    try {
      lab.host("d").configure("controllers = [b]");
      String next =
          shell
              .out(
                  "jobctl reload && jobctl submit -o /dev/null --after "
                      + old.replace("@d", "")
                      + " sh -c 'echo new >>ran'")
              .lines()
              .reduce((one, other) -> other)
              .orElseThrow();
      shell.out("touch go; jobctl wait " + next + " " + old);
      assertThat(lab.read("ran")).isEqualTo("old\nnew\n");
    } finally {
      Disk.write(lab.host("d").paths.conf(), conf);
      shell.out("jobctl reload");
    }
  }
}
