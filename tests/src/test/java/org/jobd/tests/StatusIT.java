package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What jsh, wait, show and history say of a job agrees. */
class StatusIT extends SharedLab {
  private static final String TRAPS = "trap \"exit 0\" TERM; echo $$ >pid; sleep 100 & wait";

  private static void assertEverywhere(String id, int status) {
    assertThat(shell.run("jobctl wait " + id).status()).isEqualTo(status);
    assertThat(shell.json("jobctl show --json " + id).get("status").asInt()).isEqualTo(status);
    assertThat(
            shell
                .json("jobctl history --json")
                .valueStream()
                .filter(job -> job.get("id").asText().equals(id)))
        .singleElement()
        .matches(
            job ->
                job.get("status").asInt() == status
                    && !job.get("state").asText().equals("finished"));
  }

  private static String onlyJob() {
    return shell.json("jobctl jobs --json").get(0).get("id").asText();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "--array 1-50%1", "--hold"})
  void aCancelledJobHasNoStatusOfZero(String options) {
    String id = shell.out("jobctl submit -o /dev/null " + options + " '" + TRAPS + "'").strip();
    if (!options.equals("--hold")) {
      lab.pidIn("pid");
    }
    shell.out("jobctl cancel " + id);
    assertEverywhere(id, 255);
    assertThat(shell.json("jobctl show --json " + id).get("started_tasks"))
        .allMatch(task -> task.get("status").asInt() == 255);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jsh -H b -c 'echo $JOBD_JOB >id; echo lost' >/dev/full",
        "jsh --all -c 'echo $JOBD_JOB >id; echo lost' >/dev/full",
        "jsh -H b -c 'echo $JOBD_JOB >id; exec yes' >/dev/full",
        "mkdir out; jsh --get out -c \"echo \\$JOBD_JOB >$PWD/id; echo >out\""
      })
  void aJobWhoseResultCannotBeWrittenHasFailed(String line) {
    assertThat(shell.run(line).status()).isEqualTo(255);
    assertEverywhere(lab.read("id").strip(), 255);
  }

  @Test
  void anInterruptedRecipeHasFailedThoughItExitsWithZero() {
    lab.write("Makefile", "out:\n\t@" + TRAPS.replace("$", "$$") + "\n");
    Shell.Started build = shell.start("exec jmake");
    lab.pidIn("pid");
    String id = onlyJob();
    build.signalGroup("TERM");
    assertThat(build.outcome().status()).isEqualTo(143);
    assertEverywhere(id, 143);
  }

  @Test
  void aJobWhoseJshIsKilledHasThatStatus() {
    Shell.Started job = shell.start("exec jsh -c '" + TRAPS + "'");
    lab.pidIn("pid");
    String id = onlyJob();
    job.signal("KILL");
    assertEverywhere(id, job.outcome().status());
  }

  @ParameterizedTest
  @ValueSource(strings = {"no-such-user", "54321"})
  void cancellingTheJobsOfAnUnknownUserIsAnError(String user) {
    assertThat(shell.run("jobctl cancel -u " + user).status()).isEqualTo(1);
    shell.out("jobctl cancel -u $(id -un)");
  }
}
