package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real MPICH and Open MPI programs, on several hosts. */
class MpiIT {
  private static Lab lab;
  private static Shell shell;

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "");
    lab.host("a").configure("slots = 3\nresources.gpu { items = [x], variable = GPUS }");
    lab.host("b").configure("slots = 1\nresources.gpu { items = [y], variable = GPUS }");
    // Open MPI names its shared memory after the machine, which these hosts have in common.
    // RES_OPTIONS keeps mpirun from asking a name server about the hosts.
    shell =
        lab.up()
            .slurmOn("a")
            .with("OMPI_ALLOW_RUN_AS_ROOT", 1)
            .with("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", 1)
            .with("RES_OPTIONS", "attempts:0")
            .with("OMPI_MCA_rtc_hwloc_vmhole", "none")
            .with("PMIX_MCA_gds", "hash")
            .with("OMPI_MCA_btl", "self,tcp")
            .with("OMPI_MCA_btl_tcp_if_include", "lo")
            .with("OMPI_MCA_oob_tcp_if_include", "lo");
  }

  @AfterEach
  void nothingIsLeft() {
    lab.reset();
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  private static void compile(String mpi) {
    Machine.needsPrograms("mpicc." + mpi, "mpirun." + mpi);
    lab.write(
        "sum.c",
        """
        #include <mpi.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          int one = 1, all;
          MPI_Init(0, 0);
          MPI_Allreduce(&one, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
          printf("%d-%s-%s-%s\\n", all, getenv("JOBD_HOST"), getenv("GPUS"), getenv("MINE"));
          return MPI_Finalize();
        }
        """);
    shell.out("mpicc." + mpi + " -o sum sum.c");
  }

  @ParameterizedTest
  @CsvSource({
    "mpich, jobctl submit",
    "openmpi, jobctl submit",
    "mpich, sbatch --parsable",
    "openmpi, sbatch --parsable"
  })
  void ranksSpreadOverTheirSlotsHaveTheirHostsGpusAndEndWithTheJob(String mpi, String submit) {
    compile(mpi);
    lab.write(
        "job.sh",
        """
        #!/bin/sh
        #SBATCH -n 4 --gres=gpu:1 -o log -e errors
        set -e
        cat $JOBD_HOSTFILE
        until [ -e go ]; do sleep 0.02; done
        MINE=set mpirun.$1 ./sum
        mpirun.$1 sh -c 'trap "" TERM INT HUP; echo $$ >pid$PMI_RANK$OMPI_COMM_WORLD_RANK; exec sleep 1000'
        """);
    String job = shell.out(submit + " job.sh " + mpi).strip();
    Wait.until("the script runs", () -> lab.read("log").endsWith("b\n"));
    shell.out("jobctl drain b; touch go");
    List<Long> ranks = IntStream.range(0, 4).mapToObj(rank -> lab.pidIn("pid" + rank)).toList();
    assertThat(shell.words("cat log"))
        .containsExactlyInAnyOrder(
            "a", "a", "a", "b", "4-a-x-set", "4-a-x-set", "4-a-x-set", "4-b-y-set");
    assertThat(
            lab.host("b")
                .daemon
                .process()
                .descendants()
                .map(ProcessHandle::pid)
                .filter(ranks::contains))
        .hasSize(1);
    assertThat(lab.host("b").sees("b").get("running").asInt()).isEqualTo(1);
    shell.out("jobctl resume b; jobctl cancel " + job);
    ranks.forEach(Wait::untilGone);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mpich", "openmpi"})
  void underSrunAProgramFailsRatherThanRunAsSeparateRanks(String mpi) {
    compile(mpi);
    assertThat(shell.run("sbatch --wait -n 2 -o log -e errors --wrap 'srun ./sum'").status())
        .isNotZero();
    assertThat(lab.read("log")).isEmpty();
    assertThat(lab.read("errors")).contains("MPI");
  }
}
