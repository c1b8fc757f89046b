package org.jobd.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DetachedIT extends SharedLab {
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";

  private static String submit(String options, String line) {
    return shell.with("LINE", line).out("jobctl submit " + options + " sh -c \"$LINE\"").strip();
  }

  private static JsonNode show(String job) {
    return lab.on("c").json("jobctl show --json " + job);
  }

  private static int await(String jobs) {
    return lab.on("b").run("jobctl wait " + jobs).status();
  }

  @Test
  void aScriptRunsAsItWasSubmittedWithItsCallersBytes() {
    lab.write(
        "job.sh",
        "#!/bin/bash\n#JSH --hold -H b -e err\nprintf '%s|' \"$@\" \"$V\" $(umask) $JOBD_JOB $JOBD_ATTEMPT; head -n 1 \"$0\"; echo oops >&2; exit 3\n");
    String job =
        shell
            .out("umask 027; V=$'\\xff' jobctl submit job.sh 'a b' '' $'\\xfe' && rm job.sh")
            .strip();
    assertThat(show(job).get("reason").asText()).contains("held");
    lab.on("c").out("jobctl release " + job);
    assertThat(await(job)).isEqualTo(3);
    String said = "a b||\376|\377|0027|" + job + "|1|#!/bin/bash\n";
    assertThat(lab.read("jobd-" + job + ".out")).isEqualTo(said);
    assertThat(lab.on("c").run("jobctl log " + job))
        .isEqualTo(new Shell.Outcome(0, said, "oops\n"));
    assertThat(shell.out("jobctl show " + job.replace("@a", "")))
        .contains("failed", "jobd-" + job + ".out");
  }

  @Test
  void anArrayKeepsToItsLimitAndNoTaskWipesOutAnother() {
    String job =
        submit(
            "--array 2-40:2%3 -o all --then 'echo then $JOBD_STATUS'",
            "mkdir in$JOBD_TASK; "
                + lab.meeting(3)
                + "; echo $JOBD_TASK $(ls | grep ^in | wc -l); rmdir in$JOBD_TASK; [ $JOBD_TASK != 8 ]");
    assertThat(await(job)).isEqualTo(1);
    assertThat(lab.read("all").lines())
        .hasSize(21)
        .endsWith("then 1")
        .allMatch(line -> line.matches("(then|[0-9]+) [123]"));
    assertThat(show(job).get("tasks").toString())
        .isEqualTo("{\"total\":20,\"running\":0,\"finished\":19,\"failed\":1}");
  }

  @Test
  void eachHostWorksThroughAQueueAtItsOwnPace() {
    String jobs =
        Stream.of(1, 2, 3)
            .map(
                k ->
                    submit(
                        "--all --queue blast --then 'echo " + k + " >>done'",
                        "echo " + k + " >>$JOBD_HOST; [ $JOBD_HOST != c ] || " + BLOCK))
            .collect(joining(" "));
    Wait.until(
        "a and b finish",
        () -> (lab.read("a") + lab.read("b") + lab.read("c")).equals("1\n2\n3\n1\n2\n3\n1\n"));
    assertThat(lab.read("done")).isEmpty();
    lab.write("go", "");
    assertThat(await(jobs)).isZero();
    assertThat(lab.read("done").lines()).containsExactlyInAnyOrder("1", "2", "3");
  }

  @Test
  void aJobWaitsForOneThatWasSubmittedElsewhere() {
    String first =
        lab.on("b")
            .out("jobctl submit -o /dev/null '" + BLOCK + "; echo first >>log; false'")
            .strip();
    String never = submit("--after " + first, "echo never >>log");
    String always = submit("--after-any " + first, "echo always >>log");
    assertThat(show(always).get("reason").asText()).isEqualTo("waiting for job " + first);
    lab.write("go", "");
    assertThat(
            List.of(
                await(always),
                await(never),
                await(submit("--after " + always, "echo later >>log"))))
        .containsExactly(0, 255, 0);
    assertThat(lab.read("log")).isEqualTo("first\nalways\nlater\n");
    assertThat(shell.run("jobctl submit --after 999999@b true").err())
        .contains("there is no job 999999@b");
  }

  @Test
  void aTimeLimitFailsAJobWhateverItDoesAboutTerm() {
    String polite = submit("--time 1s", "trap 'exit 0' TERM; sleep 100 & wait");
    String deaf = submit("--time 1s", "trap '' TERM; echo $$ >pid; sleep 100");
    assertThat(List.of(await(polite), await(deaf))).containsOnly(124);
    assertThat(Processes.alive(lab.pidIn("pid"))).isFalse();
    assertThat(show(polite).get("reason").asText()).contains("time limit");
  }

  @Test
  void retriesKeepTheEarlierOutputAndLogFollowsToTheEnd() {
    String job =
        submit(
            "--retries 5 -o out",
            "echo $JOBD_ATTEMPT; [ $JOBD_ATTEMPT = 3 ] && " + BLOCK + " && echo end");
    Shell.Started log = shell.start("jobctl log -f " + job);
    Wait.until("it follows", () -> Disk.read(log.outFile()).equals("1\n2\n3\n"));
    lab.write("go", "");
    assertThat(log.outcome()).isEqualTo(new Shell.Outcome(0, "1\n2\n3\nend\n", ""));
    assertThat(show(job).get("attempts").asInt()).isEqualTo(3);
  }

  @Test
  void cancelEndsAttachedAndDetachedJobsOnEveryHost() {
    String array =
        submit("-H b --array 1-50 --then 'touch then'", "echo $$ >pid$JOBD_TASK; sleep 100");
    Shell.Started attached = lab.on("b").start("jsh -H c -c 'echo $$ >pid0; sleep 100'");
    List<Long> pids = Stream.of("pid0", "pid1", "pid2").map(lab::pidIn).toList();
    lab.on("c").out("jobctl cancel -u $(id -un)");
    assertThat(await(array)).isEqualTo(143);
    assertThat(attached.outcome().err()).contains("was cancelled by");
    assertThat(pids).noneMatch(Processes::alive);
    assertThat(lab.work.toFile().list()).doesNotContain("pid3", "then");
  }

  @Test
  void historyHasAttachedJobsWithWhatTheyUsed() {
    String job =
        shell
            .out("jsh -H b -c 'echo $JOBD_JOB; head -c 30000000 /dev/zero | sort >/dev/null'")
            .strip();
    JsonNode entry =
        lab.on("c")
            .json("jobctl history --json -n 5")
            .valueStream()
            .filter(one -> one.get("id").asText().equals(job))
            .findFirst()
            .orElseThrow();
    assertThat(entry.get("host").asText()).isEqualTo("b");
    assertThat(entry.get("cpu_seconds").asDouble()).isPositive();
    assertThat(entry.get("peak_memory_bytes").asLong()).isGreaterThan(30_000_000);
    assertThat(await(job)).isZero();
  }

  @Test
  void aJobThatCannotStartFailsWithItsReason() {
    String output = submit("-C / -o /proc/no/out", "true");
    String directory =
        shell.out("mkdir gone; cd gone; jobctl submit --hold true; rmdir ../gone").strip();
    shell.out("jobctl release " + directory);
    assertThat(shell.run("jobctl wait " + output).err()).contains("cannot write its output");
    assertThat(shell.run("jobctl wait " + directory).err()).contains("does not see");
    assertThat(
            shell
                .run(
                    "mkdir d; job=$(cd d; jobctl submit --hold true); mv d old; mkdir d; jobctl release $job; jobctl wait $job")
                .err())
        .contains("no longer the directory of submission");
    assertThat(shell.run("jobctl submit -t gcx true").err()).contains("unknown job type 'gcx'");
  }

  @Test
  void aSlurmScriptHasSlurmsIdsAndTheSequelWritesBesideIt() {
    lab.write(
        "job.sh",
        "#SBATCH -J x -a 3 -o %A.out -D sub\necho $SLURM_JOB_ID $SLURM_ARRAY_JOB_ID $SLURM_ARRAY_TASK_ID $SLURM_JOB_NAME\n");
    String job = shell.out("mkdir sub; jobctl submit --then 'echo $PWD' job.sh").strip();
    assertThat(shell.out("jobctl log -f " + job))
        .isEqualTo(job + "_3 " + job + " 3 x\n" + lab.work + "\n");
  }

  @Test
  void aSlurmScriptAppendsToItsLogAndHasBothNamesOfItsId() {
    lab.write("log", "first\n");
    lab.write("job.sh", "#SBATCH -o log --open-mode=append\necho $SLURM_JOBID $SLURM_JOB_ID\n");
    String job = shell.out("jobctl submit job.sh").strip();
    assertThat(shell.out("jobctl wait " + job + " && cat log"))
        .isEqualTo("first\n" + job + " " + job + "\n");
  }

  @Test
  void mpirunStartsEveryRankOfAScriptThatAsksForOneNode() {
    Machine.needsPrograms("mpirun.mpich");
    lab.write(
        "job.sh",
        "#SBATCH -N 1 -n 2 -w b -o log\nmpirun.mpich sh -c 'echo $JOBD_HOST$PMI_RANK/$SLURM_NTASKS'\n");
    assertThat(shell.words("jobctl wait $(jobctl submit job.sh) && cat log"))
        .containsExactlyInAnyOrder("b0/2", "b1/2");
  }

  @Test
  void logDoesNotFollowWhatAnEarlierJobLeft() {
    assertThat(
            shell.words(
                "for i in $(seq 20); do echo stale-and-longer >out; jobctl log -f $(jobctl submit -o out -e ./out echo new); done"))
        .hasSize(20)
        .containsOnly("new");
  }
}
