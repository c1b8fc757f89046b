package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Single tasks, retries, lists, job files and usage. */
class TasksIT extends SharedLab {
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";

  private static String submit(String arguments) {
    return shell.out("jobctl submit " + arguments).strip();
  }

  @Test
  void oneTaskIsShownReadAwaitedAndCancelledFromAnyHost() {
    String job =
        submit(
            "--array 1-3 'echo I am $JOBD_TASK; echo $$ >pid$JOBD_TASK; [ $JOBD_TASK != 3 ] || exit 4; "
                + BLOCK
                + "'");
    long first = lab.pidIn("pid1");
    long second = lab.pidIn("pid2");
    Shell other = lab.on("b");
    assertThat(other.run("jobctl wait " + job + "_3").status()).isEqualTo(4);
    other.out("jobctl cancel " + job + "_2");
    Wait.untilGone(second);
    assertThat(other.run("jobctl wait " + job + "_2").status()).isNotZero();
    assertThat(Processes.alive(first)).isTrue();
    assertThat(other.out("jobctl log " + job + "_1")).isEqualTo("I am 1\n");
    assertThat(
            Stream.of("_1", "_2", "_3")
                .map(task -> other.json("jobctl show --json " + job + task).get("state").asText()))
        .containsExactly("running", "cancelled", "failed");
    assertThat(other.run("jobctl show " + job + "_9").err()).contains("no task");
    shell.out("touch go; jobctl wait " + job + "_1; ! jobctl wait " + job);
  }

  @Test
  void aRetryRunsTheStoredScriptForTheTasksThatDidNotSucceed() {
    lab.write(
        "job",
        "#!/bin/sh\necho $JOBD_TASK$1 >>log; [ -n \"$MENDED\" ] || [ $((JOBD_TASK % 3)) != 0 ]\n");
    String job = submit("--array 1-7 -o /dev/null job x");
    shell.out("! jobctl wait " + job + " && rm job log");
    String again = lab.on("b").out("jobctl retry " + job).strip();
    shell.out("! jobctl wait " + again);
    String last = shell.with("MENDED", 1).out("jobctl retry " + again).strip();
    shell.out("jobctl wait " + last);
    assertThat(shell.words("sort log")).containsExactly("3x", "3x", "6x", "6x");
    assertThat(shell.run("jobctl retry " + last).err()).contains("no task", "has failed");
  }

  @Test
  void onlyTheRetryOfAWholeJobRunsItsThenLine() {
    String job =
        submit("--array 1-2 -o /dev/null --then 'echo $JOBD_STATUS >>log' '[ -e mended ]'");
    shell.out(
        "! jobctl wait " + job + " && touch mended && jobctl wait $(jobctl retry " + job + "_1)");
    assertThat(lab.read("log")).isEqualTo("1\n");
    shell.out("jobctl wait $(jobctl retry " + job + ")");
    assertThat(lab.read("log")).isEqualTo("1\n0\n");
  }

  @Test
  void aRetriedTaskGetsItsOwnLineOfTheList() {
    lab.write("list", "one\ntwo\nthree\n");
    String job = submit("-o /dev/null --each list 'echo $1 >>log; [ $1 != two -o -e mended ]'");
    shell.out(
        "! jobctl wait "
            + job
            + " && rm log list && touch mended && jobctl wait $(jobctl retry "
            + job
            + ")");
    assertThat(lab.read("log")).isEqualTo("two\n");
  }

  @Test
  void eachLineIsACommandOrAnArgument() {
    lab.write("commands", "\357\273\277echo one >>log\r\n\r\n# a comment\r\necho $JOBD_TASK >>log");
    shell.out("jobctl wait " + submit("-o /dev/null --each commands"));
    assertThat(lab.read("log").lines()).containsExactlyInAnyOrder("one", "2");

    shell.out(
        "jobctl wait $(printf '%s\\n' 'a b' '$(c); *' | jobctl submit -o /dev/null --each - touch)");
    assertThat(lab.work.toFile().list())
        .containsExactlyInAnyOrder("commands", "log", "a b", "$(c); *");
  }

  @Test
  void theTasksOfAJobFileWaitForEachOtherAndARetryCarriesOn() {
    lab.write(
        "job.conf",
        """
        tasks {
          merge { command = "cat done.* >all", after = [work] }
          work { command = "[ -e mended -o $JOBD_TASK != 2 ] && echo $JOBD_TASK >>done.$JOBD_TASK", array = "1-3", after = [split] }
          split { command = "echo $JOBD_PART $JOBD_HOST | tee -a log", hosts = c, cpus = 2 }
        }
        """);
    String job = submit("--file job.conf");
    assertThat(shell.run("jobctl wait " + job).status()).isNotZero();
    assertThat(shell.out("jobctl log " + job + "_split")).isEqualTo("split c\n");
    assertThat(shell.json("jobctl show --json " + job + "_work_2").get("state").asText())
        .isEqualTo("failed");
    assertThat(shell.json("jobctl show --json " + job + "_merge").get("state").asText())
        .isEqualTo("cancelled");
    shell.out("touch mended; jobctl wait $(jobctl retry " + job + ")");
    assertThat(lab.read("all")).isEqualTo("1\n2\n3\n");
    assertThat(lab.read("log")).isEqualTo("split c\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          b { command = x, after = [b] }    | cycle
          b { command = x, after = [c] }    | no such task
          b { command = x, cpu = 2 }        | unknown key 'cpu'
          b { command = x, mem = lots }     | mem:
          b { after = [a] }                 | has no command
          b { command = echo ${HOME} }      | put the whole line in quotes
          b { command = 'echo one' }        | straight double quotes
          """)
  void aBadJobFileIsRefusedWithItsLineAndNothingIsSubmitted(String task, String cause) {
    lab.write("job.conf", "tasks {\n  a { command = \"sleep 1000\" }\n  " + task + "\n}\n");
    Shell.Outcome outcome = shell.run("jobctl submit --file job.conf");
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("job.conf:3: ", cause);
    assertThat(shell.json("jobctl jobs --json")).isEmpty();
  }

  @Test
  void usageAndHistoryCoverTheWholeClusterSinceATime() {
    try (Lab own = new Lab("ab", "slots = 4").up()) {
      own.on("b")
          .out(
              "jobctl wait $(jobctl submit --array 1-2 --cpus 2 -o /dev/null sleep 0.5) && jsh true");
      Shell asker = own.on("a");
      Wait.until(
          "both jobs count",
          () -> asker.json("jobctl usage --since 1h --json").at("/0/jobs").asInt() == 2);
      JsonNode usage = asker.json("jobctl usage --json").get(0);
      assertThat(usage.get("user").asText()).isEqualTo(System.getProperty("user.name"));
      assertThat(usage.get("slot_seconds").asDouble())
          .isGreaterThanOrEqualTo(2)
          .isGreaterThan(usage.get("cpu_seconds").asDouble());
      assertThat(asker.json("jobctl history --since 2020-01-31 --json")).hasSize(2);
      assertThat(asker.json("jobctl history --since 2999-01-31T16:00 --json")).isEmpty();
      assertThat(asker.json("jobctl usage --since 2999-01-31 --json")).isEmpty();
      assertThat(asker.run("jobctl usage --since soon").err()).contains("--since", "soon");
    }
  }
}
