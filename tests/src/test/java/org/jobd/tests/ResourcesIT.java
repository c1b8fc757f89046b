package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Named resources, and limits on memory. The GPUs are made up. */
class ResourcesIT {
  private static final String GPUS =
      "resources.gpu { items = [\"0\", \"1\"], variable = CUDA_VISIBLE_DEVICES }";
  private static final String BLOCK = "until [ -e go ]; do sleep 0.02; done";

  /** Two processes that each hold 60 MiB, since dd keeps its block until its reader takes it. */
  private static final String TAKE_120M =
      "for n in 1 2; do dd if=/dev/zero bs=60M count=1 2>/dev/null | sleep $0 & done; wait";

  @Test
  void aGpuStaysWithItsJobAcrossARestartAndOthersSeeWhyTheyWait() {
    try (Lab lab = new Lab("ab", "slots = 4")) {
      lab.host("b").configure(GPUS);
      Shell shell = lab.up().on("a").with("CUDA_VISIBLE_DEVICES", "0,1");
      String holder =
          shell
              .out("jobctl submit --gpus 1 -o held 'echo $CUDA_VISIBLE_DEVICES; " + BLOCK + "'")
              .strip();
      Wait.until("it has a GPU", () -> lab.read("held").equals("0\n"));
      Processes.signal("KILL", lab.host("b").jvm());
      lab.host("b").daemon.outcome();
      lab.host("b").recover();
      lab.awaitUp();

      assertThat(shell.out("jsh --resource gpu=1 printenv JOBD_HOST CUDA_VISIBLE_DEVICES"))
          .isEqualTo("b\n1\n");
      assertThat(shell.out("jsh -H b printenv CUDA_VISIBLE_DEVICES")).isEqualTo("\n");
      String both =
          shell.out("jobctl submit --gres gpu:2 -o both printenv CUDA_VISIBLE_DEVICES").strip();
      Wait.until(
          "it says why it waits",
          () -> shell.out("jobctl show " + both).contains("waiting for a free gpu"));
      Wait.until("one is in use", () -> shell.out("jobctl hosts").contains("gpu 1/2 in use"));
      assertThat(lab.host("a").sees("b").at("/resources/gpu"))
          .hasToString("{\"items\":2,\"used\":1}");
      assertThat(shell.run("jobctl submit --gpus 3 true").err()).contains("gpu");
      assertThat(shell.run("jsh --resource tpu=1 true").err()).contains("tpu");

      shell.out("touch go; jobctl wait " + holder + " " + both);
      assertThat(lab.read("both")).isEqualTo("0,1\n");
    }
  }

  @Test
  void theTasksOfAStepShareOutTheJobsGpus() {
    try (Lab lab = new Lab("ab", GPUS + "\nslots = 4").up()) {
      lab.slurmOn("a")
          .out(
              "sbatch --wait -N 2 -n 4 --gpus-per-task=1 -o log --wrap 'srun sh -c \"echo \\$JOBD_HOST\\$CUDA_VISIBLE_DEVICES\"'");
      assertThat(lab.read("log").lines()).containsExactlyInAnyOrder("a0", "a1", "b0", "b1");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aJobPastItsMemoryIsEndedWhereThatIsEnforced(boolean hasCgroups) {
    Machine.needsRoot();
    try (Lab lab = new Lab("ab", "")) {
      Lab.Host strict = lab.host("b").configure("enforce-memory = true");
      if (!hasCgroups) {
        lab.hide("b", Path.of("/sys/fs/cgroup"));
      }
      Shell shell = lab.up().slurmOn("a").with("TAKE", TAKE_120M);
      String over =
          shell
              .out("sbatch --parsable -w b --mem 100 -o /dev/null --wrap 'sh -c \"$TAKE\" 1000'")
              .strip();
      assertThat(shell.run("jobctl wait " + over).status()).isEqualTo(137);
      assertThat(shell.json("jobctl show --json " + over).get("reason").asText())
          .contains("memory");
      assertThat(shell.out("sacct -nXP -o State -j " + over)).isEqualTo("OUT_OF_MEMORY\n");

      Shell.Outcome attached = shell.run("jsh -H b --mem 100M sh -c \"$TAKE\" 1000");
      assertThat(attached.status()).isEqualTo(137);
      assertThat(attached.err()).contains("memory");

      shell.out(
          "jsh -H b --mem 200M sh -c \"$TAKE\" 0.5 && jsh -H a --mem 100M sh -c \"$TAKE\" 0.5");
      assertThat(strict.log()).doesNotContain("cannot");
    }
  }
}
