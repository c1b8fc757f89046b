package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Host b has a disk of its own at work/own, and sees work/bound through a second mount. */
class DirectoryIT {
  private static final String HOSTS_USED =
      "for i in $(seq 8); do jsh -c 'sleep 0.1; echo $JOBD_HOST-$(cat marker)' & done; wait";

  private static Lab lab;
  private static Shell shell;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("unshare", "script", "setpriv");
    lab =
        new Lab(
            "ab",
            "slots = 1\ntypes.wrapped { match = \"^nice$\", nice = 7, wrap = [env, \"WRAP=a b\"] }");
    lab.host("a").configure("shared = [\"" + lab.work + "/declared\"]");
    shell = lab.on("a");
    Stream.of(".", "own", "bound", "declared", "frozen")
        .forEach(folder -> lab.write(folder + "/marker", "real"));
    String mounts =
        "cd $0; mount -t tmpfs tmpfs own; echo copy >own/marker; mount --bind bound bound; cd /; exec \"$@\"";
    lab.host("b").shell =
        lab.host("b").shell.through("unshare", "-m", "sh", "-ec", mounts, lab.work.toString());
    lab.up();
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  @Test
  void aJobRunsOnlyWhereTheVeryDirectoryIsSeen() {
    String times = "stat -c %y . own bound; ls -A . own bound";
    String before = shell.out(times);
    assertThat(shell.words(HOSTS_USED)).containsOnly("a-real", "b-real");
    assertThat(shell.words("cd own; " + HOSTS_USED)).containsOnly("a-real");
    assertThat(shell.words("cd bound; " + HOSTS_USED)).containsOnly("a-real", "b-real");
    assertThat(shell.out(times)).as("the proof leaves no trace").isEqualTo(before);
  }

  @Test
  void evenTheLocalHostMustSeeIt() {
    assertThat(lab.on("b").words("cd own; " + HOSTS_USED)).containsOnly("a-real");
  }

  @Test
  void oneNamedHostGetsAnEmptyReadOnlyDirectoryExceptUnderMake() {
    Shell.Outcome outcome =
        shell.run("cd own; jsh -H b -c 'ls -A; touch x 2>/dev/null || echo read-only'");
    assertThat(outcome.out()).isEqualTo("read-only\n");
    assertThat(outcome.err()).contains("b does not see", "-C").hasLineCount(1);
    assertThat(shell.run("cd own; jsh -H b -C . cat marker"))
        .isEqualTo(new Shell.Outcome(0, "copy\n", ""));
    assertThat(shell.run("cd own; MAKELEVEL=1 jsh -H b true").status()).isEqualTo(255);
  }

  @Test
  void theCallerIsToldOnATerminalOrWhenVerbose() {
    assertThat(shell.run("cd own; jsh -v true").err())
        .contains("b does not see " + lab.work + "/own");
    assertThat(shell.out("cd own; script -qec 'jsh true' /dev/null"))
        .startsWith("jsh: using this host alone for this job: b does not see")
        .hasLineCount(1);
    assertThat(
            shell.out(
                "cd own; JSH_VIEW=no script -qec \"jmake -f /dev/null --eval '1 2 3: ; @sleep 0' 1 2 3\" /dev/null"))
        .containsOnlyOnce("alone");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "JSH_HOSTS=b"})
  void aRecipeWhoseSourcesAreNotSharedStaysHere(String hosts) {
    assertThat(
            shell.words(
                "cd bound; "
                    + hosts
                    + " jmake -f /dev/null --eval '1 2 3 4: ../own/marker ; @sleep 0.1; cat $<; echo' 1 2 3 4 | tr -d '\\n'"))
        .containsExactly("real".repeat(4));
  }

  @Test
  void aReadOnlyTreeMustBeDeclared() {
    String line = "mount --bind -o ro $D $D; cd $D; MAKELEVEL=1 jsh -H b cat marker";
    Shell readOnly = shell.through("unshare", "-m");
    assertThat(readOnly.with("D", "declared").out(line)).isEqualTo("real");
    assertThat(readOnly.with("D", "frozen").run(line).err())
        .contains("read-only file system", "list it as shared");
  }

  @Test
  void aTypeIsMatchedWrappedAndNiced() {
    int own = Integer.parseInt(shell.out("nice").strip());
    assertThat(shell.out("jsh nice")).isEqualTo(Math.min(19, own + 7) + "\n");
    assertThat(shell.out("jsh -t wrapped printenv WRAP")).isEqualTo("a b\n");
  }

  @Test
  void everyHostMeansThoseThatDoNotSeeTheDirectoryToo() {
    Shell.Outcome outcome = shell.run("cd own; jsh --all ls");
    assertThat(outcome.out()).isEqualTo("a: marker\n");
    assertThat(outcome.err()).contains("b does not see", "-C").hasLineCount(1);
  }

  @Test
  void aDetachedJobHasItsDirectoryProvedWithNoCallerAndItsLogFetched() {
    String array =
        "jobctl wait $(jobctl submit --array 1-6 -o /dev/null 'sleep 0.1; echo $JOBD_HOST-$(cat marker) >>../ran'); cat ../ran; rm ../ran; ls -A";
    lab.write("bound/d/marker", "real");
    assertThat(shell.words("cd bound/d; " + array)).containsOnly("a-real", "b-real", "marker");
    assertThat(shell.words("cd own; " + array)).containsOnly("a-real", "marker");
    assertThat(
            shell.out(
                "job=$(jobctl submit -H b -C own cat marker); jobctl wait $job; jobctl log $job"))
        .isEqualTo("copy\n");
  }
}
