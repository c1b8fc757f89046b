package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What {@link SlurmDifferentialIT} cannot compare: sacct, several submitting hosts, refusals and a
 * real client.
 */
class SlurmIT extends SharedLab {
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";

  private static String sbatch(String host, String arguments) {
    return lab.slurmOn(host).out("sbatch --parsable -o /dev/null " + arguments).strip();
  }

  @Test
  void anIdWorksFromAnyHostAndInJobctl() {
    String first = sbatch("a", "--wrap '" + BLOCK + "; touch first'");
    String second = sbatch("b", "-d afterok:" + first + " --wrap 'rm first'");
    Shell third = lab.slurmOn("c");
    Wait.until(
        "both are listed",
        () ->
            third
                .out("jobctl squeue -h -o '%i %T %r'")
                .equals(second + " PENDING Dependency\n" + first + " RUNNING None\n"));
    assertThat(third.json("jobctl show --json " + first).get("slurm_id").asText()).isEqualTo(first);
    third.out("touch go; jobctl wait " + first + " " + second);
  }

  @Test
  void sacctListsJobsAndTasksAsWorkflowToolsReadThem() {
    String array = sbatch("a", "-J sweep -a 1-2 -c 2 --wrap 'exit $((SLURM_ARRAY_TASK_ID - 1))'");
    Shell other = lab.slurmOn("b");
    other.run("jobctl wait " + array);
    assertThat(
            other
                .out("sacct -P -o JobID,JobName,AllocCPUS,State,ExitCode -j " + array)
                .replace(array, "ID"))
        .isEqualTo(
            """
            JobID|JobName|AllocCPUS|State|ExitCode
            ID_1|sweep|2|COMPLETED|0:0
            ID_1.batch|batch|2|COMPLETED|0:0
            ID_2|sweep|2|FAILED|1:0
            ID_2.batch|batch|2|FAILED|1:0
            """);
    assertThat(other.words("sacct -nX --name sweep -s failed -S now-1hour -o jobid"))
        .containsExactly(array + "_2");
  }

  @Test
  void scancelFiltersTheWaitingTasksOfAnArrayWithManyGaps() {
    String array = sbatch("a", "-a 1-3000:2,3002-6000:2%1 --wrap 'echo $$ >pid; " + BLOCK + "'");
    lab.pidIn("pid");
    Shell slurm = lab.slurmOn("a");
    slurm.out("scancel -t PENDING " + array);
    assertThat(slurm.out("squeue -h -o '%i %T' -j " + array)).isEqualTo(array + "_1 RUNNING\n");
    slurm.out("touch go; ! jobctl wait " + array);
  }

  @Test
  void aVeryLongExportedValueArrivesWhole() {
    lab.slurmOn("a")
        .out(
            "sbatch --wait -o log --export=ALL,LONG="
                + "x".repeat(50_000)
                + " --wrap 'echo ${#LONG}'");
    assertThat(lab.read("log")).isEqualTo("50000\n");
  }

  @Test
  void squeueShowsALongArraysIdWhole() {
    String array = sbatch("a", "-H -a 1-10000%20 --wrap true");
    assertThat(lab.slurmOn("a").out("squeue; scancel " + array)).contains(array + "_[1-10000%20] ");
  }

  @ParameterizedTest
  @CsvSource({"B:USR1@57, script", "USR1@57, step"})
  void aSignalWarnsOfTheTimeLimit(String signal, String expected) {
    lab.write("step", "trap 'echo step >log; exit' USR1; while :; do sleep 0.02; done\n");
    lab.write("job", "#!/bin/sh\ntrap 'echo script >log; exit 0' USR1\nsrun sh step & wait\n");
    lab.slurmOn("a").out("sbatch --wait -t 1 -o /dev/null --signal=" + signal + " job");
    assertThat(lab.read("log")).isEqualTo(expected + "\n");
  }

  @Test
  void aJobFindsSlurmsCommandsThoughItsSubmitterDidNot() {
    shell.out("jobctl sbatch --wait -o log --wrap 'command -v srun'");
    assertThat(lab.read("log")).endsWith("/libexec/slurm/srun\n");
    assertThat(Shell.DIST.resolve("bin/sbatch")).doesNotExist();
  }

  @Test
  void aRequeuedJobStartsAgain() {
    String job =
        sbatch("a", "--wrap 'echo $$ >pid$SLURM_RESTART_COUNT; [ -e pid1 ] || sleep 1000'");
    long first = lab.pidIn("pid");
    lab.slurmOn("b").out("scontrol requeue " + job + " && jobctl wait " + job);
    assertThat(lab.pidIn("pid1")).isNotEqualTo(first);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sbatch --reservation=r",
        "sbatch --gres=gpu:v100:1",
        "sbatch -C 'a|b'",
        "sbatch --ntasks-per-core=1",
        "srun --mpi=pmix",
        "srun --multi-prog"
      })
  void whatCannotBeObeyedIsRefusedByName(String call) {
    lab.write("job", "#!/bin/sh\ntouch ran\n");
    Shell.Outcome outcome = lab.slurmOn("a").run(call + " job");
    assertThat(outcome.status()).isEqualTo(255);
    assertThat(outcome.err()).contains(call.split("[ =]", -1)[1], "cannot be obeyed");
    assertThat(lab.work.toFile().list()).containsExactly("job");
  }

  @Test
  void whatChangesNothingIsDroppedWithAWarning() {
    Shell.Outcome outcome =
        lab.slurmOn("a").run("sbatch -W -o /dev/null -p gpu --mail-type=END --wrap true");
    assertThat(outcome.status()).isZero();
    assertThat(outcome.err())
        .contains("'-p' has no counterpart", "'--mail-type' has no counterpart");
  }

  @Test
  void snakemakeRunsAWorkflowAndNoticesAFailure() {
    Machine.needsPrograms("snakemake");
    lab.write(
        "Snakefile",
        """
        # Snakemake waits 33 s between two looks at a job, and has no option for that.
        import throttler, time
        time.sleep = lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.2))
        throttler.Throttler = lambda Throttler=throttler.Throttler, **limits: Throttler(20)

        rule all:
            input: "sum", "broken"
        rule part:
            output: "part.{n}"
            threads: 2
            resources: mem_mb=200, runtime=5
            shell: "echo {wildcards.n} $SLURM_CLUSTER_NAME $SLURM_CPUS_PER_TASK > {output}"
        rule sum:
            input: "part.1", "part.2"
            output: "sum"
            shell: "cat {input} > {output}"
        rule broken:
            output: "broken"
            shell: "exit 3"
        """);
    Shell.Outcome outcome =
        lab.slurmOn("a")
            .with("USER", System.getProperty("user.name"))
            .run("snakemake --slurm --jobs 4 --keep-going");
    assertThat(outcome.err()).contains("Error in rule broken", "SLURM status is: 'FAILED'");
    assertThat(lab.read("sum")).isEqualTo("1 jobd 2\n2 jobd 2\n");
  }
}
