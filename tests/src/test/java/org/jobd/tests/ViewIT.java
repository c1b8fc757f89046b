package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of docs/guides/views.md, one at a time. */
class ViewIT {
  private static final String SOURCE =
      "printf '#include <stdio.h>\\n#include \"n.h\"\\nint main(void) { return printf(\"%%d\", N) < 0; }\\n' >t.c; echo '#define N 1' >n.h";

  private static ViewLab views;
  private static Lab lab;
  private static Shell user;

  @BeforeAll
  static void start() {
    views = new ViewLab("view-cache = 200M");
    lab = views.lab;
    user = views.user;
  }

  @AfterEach
  void nothingIsLeft() {
    views.reset();
  }

  @AfterAll
  static void stop() {
    if (views != null) {
      views.close();
    }
  }

  private static void assertInView(JsonNode job) {
    assertThat(job.get("files").asText()).as("the files of %s", job).isEqualTo("view");
  }

  private static void assertRanHere(JsonNode job, String reason) {
    assertThat(job.get("host").asText()).as("the host of %s", job).isEqualTo("a");
    assertThat(job.get("reason").asText()).contains(reason);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gcc -g -O2 -MD -c t.c",
        "gcc -g -flto -frandom-seed=1 --coverage -gsplit-dwarf -c t.c",
        "gcc -Wall -Wunused-macros -DN=2 -c t.c",
        "gcc -x c-header n.h -o pch && rm pch && gcc -g t.c -o t && ./t",
        "gcc -c t.c && ar rcD t.a t.o && gcc -fuse-ld=gold t.a -o t"
      })
  void aHostWithNoCompilerGivesTheSameBytesAndWarnings(String line) {
    assertInView(views.assertAsHere(SOURCE, line));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      :                                  | mkdir -p a/b; echo 1 >a/b/f; ln -s b/f a/l; ln a/b/f hard; chmod 640 hard
      echo o >old; echo g >gone          | echo new >old; rm gone
      mkdir d; touch d/x                 | rm -r d; mkdir d; touch d/y; ls d
      echo a >a; echo b >b               | mv a t; mv b a; mv t b
      echo a >a; mkdir d                 | ln a d/a; chmod 700 d; stat -c %h a
      echo a >a                          | rm a; mkdir a; echo x >a/x; chmod 500 a
      mkdir d                            | rmdir d; ln -s nowhere d
      echo a >a; ln a b; cp a c          | [ a -ef b ] && [ ! a -ef c ] && echo right
      echo a >a; chmod 751 a             | cp a b; stat -c '%a %U' b
      touch -d 2001-02-03 a              | cp -p a b; touch -d 1969-01-01 c; stat -c %y b c
      :                                  | mkdir t.1; echo x >t.1/x; mv t.1 t; printf x >"$(printf '\\377 \\n*')"
      :                                  | head -c 3000000 /dev/zero >big; truncate -s 5000000 big; cksum big
      :                                  | sleep 9 & kill $!; wait; echo >/dev/null; id -un
      echo a >a; chmod 0 a               | ! cat a && ! echo >/etc/x && echo denied
      mkdir -p d/e; touch d/1 d/2 d/e/3  | find d; ls -a d
      :                                  | ln -s nowhere l; ln l m
      mkdir d; echo a >d/a               | echo b >d/a; touch -d 2001-02-03 d; stat -c %y d
      echo 'jsh -t gcc echo nested' >s   | sh s
      """)
  void changesComeBackAsTheyWereMade(String setup, String line) {
    assertInView(views.assertAsHere(setup, line));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      :                            | echo half >out; echo why >&2; exit 3           | it failed on b
      echo 1 >log                  | echo 2 >>log                                   | using its old content
      echo 1 >n                    | echo $(($(cat n) + 1)) >n                      | using its old content
      echo 1 >n                    | sed -i s/1/2/ n                                | using its old content
      echo a >a; ln a b            | echo new >a                                    | other hard links
      touch lock                   | flock lock echo locked                         | it locks
      touch lock                   | ( flock 9; echo x ) 9>lock                     | it locks
      mkdir d; echo a >d/a         | echo b >d/a; chmod 500 d                       | lack the rights
      mkdir d                      | mv d e                                         | renames the directory
      mkfifo p                     | [ -p p ] && echo fifo                          | FIFO
      :                            | mkfifo p; true                                 | FIFO
      :                            | bash -c ': </dev/tcp/127.0.0.1/1' 2>&-; true   | the network
      :                            | kill -0 1 2>&-; true                           | outside itself
      :                            | sleep 0.5 >&- 2>&- &                           | leaves a process
      echo '/bin/echo -march=nat$1' >s | sh s ive                                   | the CPU
      echo -mtune=native >options  | /bin/echo @options                             | the CPU
      :                            | seq 300000 >n; cat n n >&2; rm n; exit 0       | prints more
      :                            | chown 0 . 2>&-; true                           | another user
      :                            | touch /tmp 2>&-; true                          | lack the rights
      truncate -s 10G ../big       | head -c 1 ../big                               | view-cache
      """)
  void whatAViewCannotDoIsDoneHereOnce(String setup, String line, String reason) {
    assertRanHere(views.assertAsHere(setup, line), reason);
  }

  @Test
  void aNinjaBuildRunsInViewsAndLeavesNoWork() {
    Machine.needsPrograms("cmake", "ninja");
    lab.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(t C)\nadd_executable(t t.c)\n");
    user.out(SOURCE + "; cmake -B b -G Ninja; jmake -C b");
    views.history(2).forEach(ViewIT::assertInView);
    assertThat(user.out("b/t; ninja -C b")).startsWith("1").contains("no work to do");
  }

  @Test
  void aSecondCompileWithCoverageStaysInItsView() {
    String line = "gcc -frandom-seed=1 --coverage -c t.c";
    assertInView(views.assertAsHere(SOURCE + "; " + line, line));
  }

  @Test
  void aDirectoryThatWasAbsentLastTimeIsNotMergedWithTheJobs() {
    user.out("echo '[ -d out ]; exit 0' >s; jsh --view -H b sh s; mkdir out; touch out/stale");
    user.out("echo 'rm -rf out; mkdir out; touch out/new' >s; jsh --view -H b sh s");
    assertThat(user.words("ls out")).containsExactly("new");
  }

  @Test
  void gitFindsNoFileEdited() {
    Machine.needsPrograms("git");
    Shell git = user.with("HOME", lab.work);
    git.out(
        "git init -q r; cd r; echo a >a; touch -d yesterday a; git add a; git -c user.name=t -c user.email=t@example.org commit -qm one");
    assertThat(git.out("cd r; jsh --view -H b git diff-index HEAD")).isEmpty();
    assertInView(views.lastJob());
  }

  @Test
  void aFileOfAnotherGroupKeepsThatGroup() {
    views.root.out("echo old >f; chown games:daemon f");
    assertThat(user.out("jsh --view -H b -c 'echo new >f'; stat -c %G f")).isEqualTo("daemon\n");
    assertRanHere(views.lastJob(), "group");
  }

  @Test
  void aJobHasTheGroupOfItsCallerThoughTheLastJobHadAnother() {
    user.out("jsh --view -H b true");
    Shell inOtherGroup =
        views.root.through("setpriv", "--reuid=games", "--regid=daemon", "--clear-groups");
    assertThat(inOtherGroup.words("jsh --view -H b id -gn")).containsExactly("daemon");
  }

  @Test
  void aFullDiskHereGivesTheCommandsOwnErrorAndLeavesNoStagedFile() {
    String line = "-c 'head -c 300000 /dev/zero >big'";
    Shell.Outcome outcome =
        views
            .root
            .through("unshare", "--mount")
            .run(
                "mkdir small; mount -t tmpfs -o size=64k,mode=777 tmpfs small; cd small;"
                    + " setpriv --reuid=games --regid=games --clear-groups jsh --view -H b "
                    + line
                    + "; echo $?; ls -A");
    assertThat(outcome.out()).isEqualTo("1\nbig\n");
    assertThat(outcome.err()).startsWith("head:").contains("No space left");
    assertRanHere(views.lastJob(), "no space left");
  }

  @Test
  void aFullDiskOnTheOtherHostSendsTheJobHere() {
    Lab.Host host = lab.host("c");
    Shell onHost = views.root.through("nsenter", "--mount", "--target=" + host.jvm());
    Path folder = host.paths.state().resolve("views");
    onHost.out("mount -t tmpfs -o size=64k,mode=777 tmpfs " + folder);
    try {
      user.out("jsh --view -H c -c 'head -c 3000000 /dev/zero >big'");
      assertThat(user.words("wc -c <big")).containsExactly("3000000");
      assertRanHere(views.lastJob(), "");
    } finally {
      onHost.out("umount -l " + folder);
    }
  }

  @Test
  void aCommandThatHasLeftItsViewGoesStraightHereNextTime() {
    String line = "jsh -v --view -c 'echo >>log'";
    assertThat(user.run("touch log; " + line).err()).contains("runs on", "using its old content");
    assertThat(user.run(line).err()).contains("using its old content").doesNotContain("runs on");
    assertThat(lab.read("log")).isEqualTo("\n\n");
  }

  @Test
  void everyEditIsSeenThoughItKeepsSizeAndTime() {
    user.out(SOURCE);
    for (int n = 1; n < 6; n++) {
      assertThat(
              user.out(
                  "echo '#define N "
                      + n
                      + "' >n.h; touch -d 2020-01-01 n.h; jsh -H b gcc t.c -o t && ./t"))
          .isEqualTo(Integer.toString(n));
      assertInView(views.lastJob());
    }
  }

  @Test
  void aNewHeaderEarlierInThePathIsSeen() {
    String line = "jsh -H b gcc -Iearly -Ilate t.c -o t && ./t";
    assertThat(user.out(SOURCE + "; mkdir early late; mv n.h late; " + line)).isEqualTo("1");
    assertThat(user.out("echo '#define N 2' >early/n.h; " + line)).isEqualTo("2");
    assertInView(views.lastJob());
  }

  @Test
  void aJobThatWalksATreeSeesThePresentTimesOfItsDirectories() {
    for (String year : List.of("2001", "2002")) {
      assertThat(
              user.words(
                  "mkdir -p d/e/f; touch -d "
                      + year
                      + "-06-01 d d/e d/e/f; jsh --view -H b find d -printf '%TY '"))
          .containsExactly(year, year, year);
    }
  }

  @Test
  void aFileThatIsEditedWhileTheJobRunsIsReadAgain() {
    Shell.Started job = user.start("echo old >in; exec jsh --view -H b -c 'cat in >out; sleep 2'");
    awaitProcess("b", "sleep");
    user.out("echo new >in");
    assertThat(job.outcome().status()).isZero();
    assertThat(lab.read("out")).isEqualTo("new\n");
  }

  @Test
  void aLargeFileThatOtherJobsShareCanStillBeReplaced() {
    user.out("head -c 2000000 /dev/zero >big; echo 'echo small >big' >s; jsh --view -H b sh s");
    assertThat(lab.read("big")).isEqualTo("small\n");
    assertInView(views.lastJob());
  }

  @Test
  void newFilesAreNewerThanTheirInputsAndKeepTheirOrder() {
    assertThat(
            user.out(
                "touch in; jsh --view -c 'touch z; touch a'; touch after; for f in z a after; do [ in -nt $f -o z -nt $f -o $f -nt after ] && echo $f; done; true"))
        .isEmpty();
  }

  @Test
  void stdinIsConsumedOnlyAsFarAsTheJobThatCountsHasReadIt() {
    assertThat(
            user.out(
                "printf 'a\\nb\\n' | { jsh --view -c 'read x; echo $JOBD_HOST $x' | cut -c3-; cat; }"))
        .isEqualTo("a\nb\n");
    assertInView(views.lastJob());
    assertThat(user.out("echo whole | jsh --view cat")).isEqualTo("whole\n");
    assertInView(views.lastJob());
    assertThat(user.out("echo again | jsh --view -c 'cat; exit 1' || true")).isEqualTo("again\n");
    assertThat(
            user.words(
                "for i in $(seq 20); do head -c 3000 /dev/zero; done | jsh --view -c 'wc -c'"))
        .containsExactly("60000");
    assertInView(views.lastJob());
    assertThat(user.out("seq 100000 | jsh --view wc -l")).isEqualTo("100000\n");
    assertRanHere(views.lastJob(), "stdin");
  }

  @Test
  void jobsThatMakeOneDirectoryAndPythonCacheAllStayInViews() {
    Machine.needsPrograms("python3");
    lab.write("words.py", "KIND = 'int'\n");
    lab.write(
        "Makefile",
        "all: $(addprefix o/,$(shell seq 16))\no/%:\n\t@mkdir -p o && /usr/bin/python3 -c 'import words; print(words.KIND)' >$@\n");
    assertThat(user.words("jmake -j8; cat o/*; ls __pycache__ | wc -l"))
        .hasSize(17)
        .containsOnly("int", "1");
    views.history(16).forEach(ViewIT::assertInView);
  }

  @Test
  void jobsThatAddToOneFileLoseNothing() {
    lab.write(
        "Makefile", "all: $(addprefix t,$(shell seq 20))\nt%:\n\t@sleep 0.1; echo $* >>log\n");
    assertThat(user.out("jmake -j8; sort -n log")).isEqualTo(user.out("seq 20"));
  }

  @Test
  void jobsThatWaitForEachOtherFinishHere() {
    lab.write(
        "Makefile",
        "all: x y z\nx y z:\n\t@touch $@.on; until [ -e x.on -a -e y.on -a -e z.on ]; do sleep 0.2; done\n");
    user.out("jmake -j3");
    assertRanHere(views.lastJob(), "");
  }

  @Test
  void aJobThatNeedsAnotherHostIsNeverRunHere() {
    lab.host("c").configure("labels.gpu = yes");
    Wait.until("c has the label", () -> lab.host("a").sees("c").path("labels").has("gpu"));
    assertThat(
            user.run(
                "jsh --view --require gpu=yes -c 'echo $JOBD_HOST >out; echo failing; exit 3'"))
        .isEqualTo(new Shell.Outcome(3, "failing\n", ""));
    assertThat(lab.read("out")).isEqualTo("c\n");
    Shell.Outcome escaped = user.run("jsh --view --require gpu=yes -c 'echo more >>out'");
    assertThat(escaped.status()).isEqualTo(255);
    assertThat(escaped.err()).contains("using its old content");
    user.out("head -c 2000000 /dev/zero | tee x >y; echo 'echo 1 >x; echo 2 >y' >s");
    assertThat(user.words("jsh --view --require gpu=yes sh s; cat x y")).containsExactly("1", "2");
  }

  @Test
  void aCommitThatFailsHalfWayIsUndone() {
    Shell.Started job =
        user.start(
            "mkdir d; echo old >f; exec jsh --view -H b -c 'echo $JOBD_HOST >>ran; rm f; rmdir d; [ -z \"$JOBD_HOST\" ] || sleep 1'");
    awaitProcess("b", "sleep");
    user.out("touch d/new");
    assertThat(job.outcome().err()).contains("not empty").doesNotContain("rm:");
    assertThat(lab.read("ran")).isEqualTo("\n");
  }

  @Test
  void anInterruptedJobLeavesNothing() {
    Shell.Started job =
        user.start("exec jsh --view -H b -c 'trap \"\" INT; echo half >out; sleep 60'");
    awaitProcess("b", "sleep");
    job.signalGroup("INT");
    assertThat(job.outcome().status()).isEqualTo(130);
    assertThat(user.out("ls")).isEmpty();
  }

  @Test
  void aKilledDaemonLeavesNoMountOrProcessAndItsJobRunsElsewhere() {
    Shell.Started job =
        user.start("exec jsh --view -c 'echo half >>out; sleep 2; echo whole >>out'");
    Wait.until("a host runs it", () -> runs("b", "sleep") || runs("c", "sleep"));
    Lab.Host host = lab.host(runs("b", "sleep") ? "b" : "c");
    List<ProcessHandle> processes = host.daemon.process().descendants().toList();
    Processes.signal("KILL", host.jvm());
    assertThat(job.outcome().status()).isZero();
    assertThat(lab.read("out")).isEqualTo("half\nwhole\n");
    Wait.until(
        "its processes are gone",
        () ->
            !host.daemon.process().isAlive()
                && processes.stream()
                    .allMatch(process -> Set.of("", "Z").contains(Processes.state(process.pid()))));
    assertThat(
            views.root.out(
                "cat /proc/[0-9]*/mounts 2>&- | grep -c " + lab.root + ".*jobd-view || true"))
        .isEqualTo("0\n");
  }

  @Test
  void aFileThatOnlyItsOwnerCanReadIsNotKept() {
    assertThat(user.out("echo top-secret >key; chmod 600 key; jsh --view -H b cat key"))
        .isEqualTo("top-secret\n");
    assertInView(views.lastJob());
    Wait.until(
        "the copy is gone",
        () ->
            views
                .root
                .run("grep -rl --include='secret-*' '' " + lab.host("b").paths.state())
                .out()
                .isEmpty());
    assertThat(views.root.run("grep -rlx top-secret " + lab.host("b").paths.state()).out())
        .isEmpty();
  }

  @Test
  void optionsAndTheEnvironmentSayWhichJobsGetAView() {
    user.out("echo hello >in");
    assertThat(user.out("JSH_VIEW=yes jsh -H b cat in")).isEqualTo("hello\n");
    assertThat(user.out("jsh -t gcc cat in")).isEqualTo("hello\n");
    assertThat(user.run("jsh -t gcc -H b cat in").status()).isEqualTo(1);
    assertThat(user.run("JSH_VIEW=yes jsh --no-view -H b cat in").status()).isEqualTo(1);
    assertThat(user.run("JSH_VIEW=maybe jsh cat in").err()).contains("yes or no");
    assertThat(user.run("jsh --view -C / true").err()).contains("leave out");
  }

  private static boolean runs(String host, String program) {
    return lab.host(host)
        .daemon
        .process()
        .descendants()
        .anyMatch(process -> Processes.name(process.pid()).equals(program));
  }

  private static void awaitProcess(String host, String program) {
    Wait.until(host + " runs " + program, () -> runs(host, program));
  }
}
