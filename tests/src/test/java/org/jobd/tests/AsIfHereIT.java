package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job behaves as if it ran here. */
class AsIfHereIT extends SharedLab {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "$RUN -c 'echo out; echo err >&2; exit 3'",
        "$RUN -c 'exit 255'",
        "$RUN -c ''",
        "$RUN -eu -o noglob -c 'echo $0 $1 *; false; echo no' zero one",
        "$RUN -c 'printf \"[%s]\" \"$@\"' sh '' ' a  b' '*' '@x' '-t' $'x\\ny' $'caf\\xc3\\xa9\\xff'",
        "X=$'a\\nb\\xff' $RUN -c 'printf %s \"$X\"; echo ${ONLY_IN_DAEMON-unset}'",
        "$RUN -c env | grep -vE '^(JOBD_|_=|RUN=)' | sort",
        "mkdir -p $'d \\xff'; cd $'d \\xff'; $RUN -c pwd",
        "mkdir -p real; ln -sfn real link; cd link; $RUN -c 'pwd; pwd -P'",
        "umask 027; $RUN -c 'umask; id'",
        "$RUN -c 'ls /proc/$$/fd'",
        "$RUN -c 'exec grep -E \"Sig(Blk|Ign)\" /proc/self/status' | sed 's/\\t.\\{9\\}//'",
        "trap '' HUP PIPE; $RUN -c 'kill -HUP $$; kill -PIPE $$; echo alive'",
        "B=$(head -c 100000 /dev/zero | tr '\\0' x); A=$B C=$B D=$B $RUN -c 'echo $A$C$D | wc -c'",
        "$RUN -c 'echo $#' sh $(seq 100000)",
        "echo 'echo script $0 $1' >plain.sh; $RUN plain.sh arg; $RUN ./plain.sh; $RUN -e plain.sh",
        // Output
        "$RUN -c 'seq 900000 >&2' 2>&1 >/dev/null | cksum",
        "$RUN -c 'for i in $(seq 300); do echo o$i; echo e$i >&2; done' 2>&1 | cksum",
        "$RUN -c 'exec yes' | head -1; echo ${PIPESTATUS[0]}",
        "$RUN -c 'yes | head -1'",
        "$RUN -c 'echo x 2>/dev/null || echo closed >&2' >&-",
        "$RUN -c 'mkfifo f; (read x <f; echo late) & echo early; echo >f' | cat; rm f",
        // Input
        "printf 'a\\0b' | $RUN -c 'od -c'",
        "seq 900000 | $RUN -c cat | cksum",
        "seq 900000 >in; $RUN -c cksum <in",
        "$RUN -c 'cat 2>/dev/null || echo closed' <&-",
        "yes | $RUN -c 'head -n 100000 | cksum'",
        "seq 3 | while read x; do $RUN -c \"echo $x\"; done",
        "seq 9000 | { $RUN -c 'read x; read y; echo $y'; $RUN -c 'dd bs=1 count=20000 2>/dev/null | cksum'; cksum; }",
        "seq 90000 >in; { $RUN -c 'read x'; $RUN -c 'dd bs=1000 count=300 iflag=fullblock 2>/dev/null | cksum'; cksum; } <in",
        "coproc $RUN -c 'while read x; do echo got $x; done'; for x in 1 2 3; do echo $x >&${COPROC[1]}; read y <&${COPROC[0]}; echo $y; done"
      })
  void sameAsSh(String line) {
    assertThat(shell.with("RUN", "jsh -H b").run(line))
        .isEqualTo(shell.with("RUN", "/bin/sh").run(line));
  }

  @Test
  void itRunsUnderTheNamedHostsDaemon() {
    shell.start("jsh -H b -c 'echo $$ >pid; exec sleep 100'");
    long job = lab.pidIn("pid");
    assertThat(lab.host("b").daemon.process().descendants().map(ProcessHandle::pid)).contains(job);
  }

  @Test
  void wordsAreExactAndFoundThroughTheCallersPath() {
    lab.write("bin/mine", "#!/bin/sh\nprintf '[%s]' \"$@\"");
    assertThat(shell.out("chmod +x bin/mine; PATH=$PWD/bin:$PATH jsh mine 'a b' '$HOME' -t"))
        .isEqualTo("[a b][$HOME][-t]");
    assertThat(shell.out("jsh 'echo a | tr a b'")).isEqualTo("b\n");
    assertThat(shell.out("jsh --shell bash -c '[[ a ]] && echo $0'")).isEqualTo("bash\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-H b", "-t local"})
  void whatCannotBeRunHasAShellsStatus(String where) {
    Shell there = shell.with("RUN", "jsh " + where);
    assertThat(there.run("$RUN no-such-program"))
        .isEqualTo(new Shell.Outcome(127, "", "jsh: no-such-program: not found\n"));
    assertThat(there.run("$RUN /tmp").status()).isEqualTo(126);
    assertThat(there.run("cp /bin/true t; chmod -x t; $RUN ./t").status()).isEqualTo(126);
    assertThat(there.run("echo 'touch ran' >s; $RUN -n s").err()).contains("do not run");
    assertThat(there.out("echo kept | { $RUN -n cat; cat; }; $RUN -C / pwd; ls"))
        .isEqualTo("kept\n/\ns\nt\n");
  }

  @Test
  void itIsToldWhereItRunsAndLosesWhatOnlyMeantSomethingAtHome() {
    assertThat(
            shell.out(
                "TMPDIR=/no/such jsh -t gcc -H b -c 'echo $JOBD_JOB $JOBD_HOST $JOBD_ORIGIN $JOBD_TYPE $JOBD_SOCKET ${TMPDIR-none}'"))
        .matches("[0-9]+@a b a gcc " + lab.host("b").paths.socket() + " none\n");
    assertThat(shell.out("TMPDIR=/tmp jsh -H b printenv TMPDIR")).isEqualTo("/tmp\n");
  }

  @Test
  void outputThatCouldNotBeWrittenIsNoSuccess() {
    assertThat(shell.run("jsh echo x >/dev/full"))
        .isEqualTo(
            new Shell.Outcome(255, "", "jsh: cannot write stdout: No space left on device\n"));
  }

  @Test
  void aStalledReaderDelaysNoOtherJobAndLosesNothing() {
    Shell.Started stalled =
        shell.start(
            "mkfifo go; jsh -H b -c 'echo $$ >pid; exec seq 3000000' | { read x <go; cksum; }");
    long job = lab.pidIn("pid");
    Wait.until("the job blocks", () -> Processes.state(job).equals("S"));
    assertThat(shell.out("jsh -H b echo ok")).isEqualTo("ok\n");
    assertThat(shell.out("echo >go; seq 3000000 | cksum")).isEqualTo(stalled.outcome().out());
  }
}
