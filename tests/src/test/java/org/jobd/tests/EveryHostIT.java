package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EveryHostIT extends SharedLab {
  @Test
  void linesHaveTheirHostAndAnEndAndTheStatusIsTheLargest() {
    Shell.Outcome outcome =
        shell.run(
            "jsh --all -c 'printf $JOBD_HOST; printf e >&2; case $JOBD_HOST in a) exit 3;; b) exit 7;; esac'");
    assertThat(outcome.status()).isEqualTo(7);
    assertThat(outcome.out().lines()).containsExactlyInAnyOrder("a: a", "b: b", "c: c");
    assertThat(outcome.err().lines()).containsExactlyInAnyOrder("a: e", "b: e", "c: e");
    assertThat(shell.run("jsh --all -H b,c -c 'kill -9 $$'").status()).isEqualTo(137);
  }

  @Test
  void noLineIsLostOrSplitHoweverLong() {
    lab.write(
        "say",
        "seq 50000; for i in 1 2 3; do head -c 3000000 /dev/zero | tr '\\0' $JOBD_HOST; echo; echo $i >&2; done");
    shell.out(
        "jsh --all sh say >all 2>&1; for h in a b c; do JOBD_HOST=$h sh say 2>&1 | cmp - <(sed -n \"s/^$h: //p\" all) || exit; done");
    assertThat(lab.read("all")).hasLineCount(3 * 50_006);
  }

  @Test
  void gatherMergesEqualOutputsAndLosesNothingPastItsLimit() {
    assertThat(shell.out("jsh --all --gather -c 'echo x; [ $JOBD_HOST != b ] || printf y'"))
        .isEqualTo("a,c: x\nb: x\nb: y\n");
    Shell.Outcome large =
        shell.run(
            "jsh --all --gather seq 1500000 >all; for h in a b c; do seq 1500000 | cmp - <(sed -n \"s/^$h: //p\" all) || exit; done");
    assertThat(large.status()).isZero();
    assertThat(large.err()).contains("16 MiB").hasLineCount(1);
  }

  @Test
  void stdinIsCopiedToAllOnlyIfAskedFor() {
    assertThat(shell.out("echo kept | { jsh --all cat; cat; }")).isEqualTo("kept\n");
    assertThat(
            shell.out("seq 300000 | jsh --all --stdin --gather -c '[ $JOBD_HOST = b ] || cksum'"))
        .isEqualTo("a,c: " + shell.out("seq 300000 | cksum"));
  }

  @Test
  void itTakesNoSlotAndEndsWithItsCaller() {
    Shell.Started all = shell.start("exec jsh --all -c 'echo $$ >$JOBD_HOST; exec sleep 100'");
    List<Long> pids = Stream.of("a", "b", "c").map(lab::pidIn).toList();
    assertThat(lab.host("a").sees("b").get("running").asInt()).isZero();
    all.signal("INT");
    assertThat(all.outcome().status()).isEqualTo(130);
    assertThat(pids).noneMatch(Processes::alive);
    assertThat(shell.out("jsh --all yes | head -n 1")).endsWith(": y\n");
  }

  @Test
  void aHostThatCannotRunItIsNamed() {
    Shell.Outcome outcome = shell.run("jsh --all -t cuda echo ran");
    assertThat(outcome.status()).isEqualTo(255);
    assertThat(outcome.out()).isEqualTo("c: ran\n");
    assertThat(outcome.err()).contains("jsh: a: ", "jsh: b: ").hasLineCount(2);
    assertThat(shell.run("jsh --all -H b,zz true").err())
        .contains("unknown host 'zz'")
        .hasLineCount(1);
  }

  @Test
  void hostsThatWaitForEachOtherInTheMiddleOfALineDoNotHang() {
    assertThat(shell.words("head -c 3000000 /dev/zero | jsh --all --stdin cat | wc -lc"))
        .containsExactly("3", "9000012");
    Shell.Outcome endless =
        shell.run("head -c 30000000 /dev/zero | jsh --all --stdin cat | tr -cd '\\0' | wc -c");
    assertThat(endless.out()).isEqualTo("90000000\n");
    assertThat(endless.err()).contains("they are split").hasLineCount(1);
  }
}
