package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlacementIT extends SharedLab {
  @Test
  void aBurstFillsEveryHost() {
    assertThat(
            shell.words(
                "for i in $(seq 6); do jsh -t gcc -c '"
                    + lab.meeting(6)
                    + " && echo $JOBD_HOST' & done; wait"))
        .containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
  }

  @Test
  void aTypesLimitHoldsAcrossSubmitters() {
    String job = "jsh -t link -c 'mkdir $JOBD_HOST && sleep 0.05 && rmdir $JOBD_HOST'";
    List<Shell.Started> clients =
        "abc"
            .repeat(8)
            .chars()
            .mapToObj(host -> lab.on(Character.toString(host)).start(job))
            .toList();
    assertThat(clients)
        .extracting(Shell.Started::outcome)
        .containsOnly(new Shell.Outcome(0, "", ""));
  }

  @Test
  void aTypeGoesWhereItIsOfferedAndVerboseSaysWhy() {
    Shell.Outcome outcome = shell.run("jsh -v -t cuda printenv JOBD_HOST");
    assertThat(outcome.out()).isEqualTo("c\n");
    assertThat(outcome.err()).contains("(cuda) runs on c", "b has no slots for cuda");
  }

  @Test
  void listingsShowJobsSubmittedOnOtherHosts() {
    shell.start("jsh -t cuda -c 'echo $$ >pid; sleep 100'");
    lab.pidIn("pid");
    shell.start("jsh -t cuda echo next");
    Shell other = lab.on("b");
    Wait.until("b lists both", () -> other.json("jobctl jobs --json").size() == 2);
    assertThat(other.json("jobctl jobs --json"))
        .extracting(
            job ->
                job.get("state").asText()
                    + " "
                    + job.get("host").asText()
                    + " "
                    + job.get("reason").asText())
        .containsExactly("running c null", "queued null waiting for a slot of type cuda");
    assertThat(other.json("jobctl jobs --json -u nobody-at-all")).isEmpty();

    Wait.until(
        "gossip reaches b", () -> lab.host("b").sees("c").at("/types/cuda/running").asInt() == 1);
    assertThat(lab.host("b").sees("c").get("memory_free_bytes").asLong()).isPositive();
    assertThat(other.words("jobctl slots -t cuda")).endsWith("cuda", "1", "1", "1", "0");
    assertThat(other.words("jobctl slots --total; jobctl slots --total -t link"))
        .containsExactly("6", "3");
  }

  @Test
  void makeWithMoreJobsThanSlotsAndRecursion() {
    lab.write(
        "Makefile",
        "all:\n\t$(MAKE) sub\nsub: $(addprefix t,$(shell seq 128))\nt%:\n\tsleep 0.02; echo $$JOBD_HOST >$@\n");
    assertThat(shell.run("make -s -j64 SHELL='jsh -t gcc'"))
        .isEqualTo(new Shell.Outcome(0, "", ""));
    assertThat(shell.words("cat t*")).hasSize(128).contains("a", "b", "c");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-j1", "-j4"})
  void recursiveLinesAndShellCallsStayHere(String jobs) {
    lab.write(
        "Makefile",
        """
        all:
        \t@echo $(shell echo $${JOBD_JOB:-here}) $${JOBD_JOB:-here}; $(MAKE) sub
        sub:
        \t@echo $${JOBD_JOB:+job} flags=$$MFLAGS
        \t@echo 'a\\tb'
        """);
    assertThat(shell.out("make -s " + jobs + " SHELL=jsh"))
        .isEqualTo("here here\njob flags=-s\na\\tb\n");
  }

  @Test
  void nestingCannotDeadlock() {
    assertThat(
            shell.out(
                "jsh -t cuda jsh -t cuda jsh -t cuda -H c jsh -H b printenv JOBD_HOST JOBD_ORIGIN"))
        .isEqualTo("b\nc\n");
    assertThat(shell.words("jsh -c 'echo $JOBD_JOB; jsh printenv JOBD_JOB' | uniq")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "jsh -t gcx true | cuda, default, gcc", "jsh -H nobody true | lists a, b, c",
            "jsh -t cuda -H a,b true | a has no slots for cuda",
        "jsh -C /no/such true | cannot enter /no/such", "jsh --nonsense | unknown option",
            "mkdir d; cd d; rmdir ../d; jsh true | directory is gone"
      })
  void aMistakeGetsOneLineAnd255(String line, String cause) {
    Shell.Outcome outcome = shell.run(line);
    assertThat(outcome.status()).isEqualTo(255);
    assertThat(outcome.err()).startsWith("jsh: ").contains(cause).hasLineCount(1);
  }
}
