package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** jmake in Ninja's folders. */
class NinjaIT extends SharedLab {
  private static final String RULE = "rule run\n  command = $line\n";

  /** Each job waits until so many have begun, so the build ends only if they run at once. */
  private static final String MEET =
      "touch $out.on; until [ $$(ls *.on | wc -l) -ge %d ]; do sleep 0.05; done; touch $out";

  private Shell ninja;

  @BeforeEach
  void sendJobsAway() {
    Machine.needsPrograms("ninja");
    ninja = shell.with("JSH_HOSTS", "b,c");
  }

  private static String edges(int count, String line) {
    StringBuilder text = new StringBuilder("rule run\n  command = " + line + "\n");
    for (int n = 0; n < count; n++) {
      text.append("build t").append(n).append(": run\n");
    }
    return text.toString();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cd d; jmake",
        "JMAKE_MAKE=/usr/bin/make jmake -C d",
        "jmake -vC $PWD/d -j2 out",
        "jmake -Cd -f build.ninja",
        "jmake -vvCd",
        "touch d/Makefile; JMAKE_MAKE=ninja jmake -C d"
      })
  void itRunsNinjaWhereThatIsTheBuildTool(String line) {
    lab.write("d/build.ninja", RULE + "build out: run\n  line = printenv JOBD_HOST >out\n");
    ninja.out(line);
    assertThat(lab.read("d/out")).isIn("b\n", "c\n");
    assertThat(shell.out("ninja -C d")).contains("no work to do");
  }

  @Test
  void aMakefileBesideItWins() {
    lab.write("build.ninja", RULE + "build out: run\n  line = false\n");
    lab.write("Makefile", "all: ; @echo make\n");
    assertThat(ninja.out("jmake")).isEqualTo("make\n");
  }

  @Test
  void itFillsTheClusterUnlessItIsGivenANumber() {
    lab.write("build.ninja", edges(6, MEET.formatted(6)));
    shell.out("jmake");
    lab.write("build.ninja", edges(6, "mkdir busy && sleep 0.05 && rmdir busy"));
    shell.out("jmake -j1");
  }

  @Test
  void poolsKeepTheirDepthAndTheConsoleStaysHere() {
    lab.write(
        "build.ninja",
        "pool one\n  depth = 1\n"
            + edges(4, "mkdir busy && sleep 0.05 && rmdir busy\n  pool = one")
            + "rule ask\n  command = (cat; printenv JOBD_HOST LD_PRELOAD || :) >$out\n  pool = console\n"
            + "build answer: ask\n");
    ninja.out("echo typed | jmake");
    assertThat(lab.read("answer")).isEqualTo("typed\n");
  }

  @Test
  void aCommandGetsAShellAndTheCallersOwnLibraries() {
    lab.write("build.ninja", edges(1, "printenv LD_PRELOAD JSH_NINJA_JOBS || echo 'a\\tb'"));
    assertThat(ninja.out("LD_PRELOAD=libm.so.6 jmake --quiet")).isEqualTo("libm.so.6\na\tb\n");
  }

  @Test
  void dependencyFilesResponseFilesRestatAndRegenerationKeepTheirMeanings() {
    lab.write(
        "plan",
        """
        rule plan
          command = cp plan build.ninja
          generator = 1
        build build.ninja: plan plan
        rule header
          command = grep define $in >new && (cmp -s new $out || cp new $out)
          restat = 1
        build n.h: header n.in
        rule cc
          command = gcc -MD -MF $out.d @$out.rsp -c $in -o $out
          rspfile = $out.rsp
          rspfile_content = -DM=1
          depfile = $out.d
          deps = gcc
        build t.o: cc t.c || n.h
        """);
    lab.write("t.c", "#include \"n.h\"\nint main(void) { return N + M; }\n");
    lab.write("n.in", "#define N 1\n");
    String status = " >/dev/null; gcc t.o && ./a.out; echo $?";
    assertThat(ninja.out("cp plan build.ninja; jmake" + status)).isEqualTo("2\n");
    assertThat(ninja.out("echo '// only a comment' >>n.in; jmake")).doesNotContain("gcc");
    assertThat(ninja.out("echo '#define N 5' >n.in; jmake" + status)).isEqualTo("6\n");
    assertThat(ninja.out("sed -i s/M=1/M=2/ plan; jmake" + status)).isEqualTo("7\n");
    assertThat(shell.out("ninja")).contains("no work to do");
  }

  @Test
  void aFailureIsNinjasOwn() {
    lab.write("build.ninja", edges(1, "sh -c 'echo broken; exit 3'"));
    assertThat(ninja.run("jmake")).isEqualTo(shell.run("ninja"));
  }

  @Test
  void aFolderWithTheLauncherSpreadsAndBuildsWithNoDaemon() {
    lab.write("t.c", "int t;\n");
    lab.write("build.ninja", edges(1, "jsh gcc -c t.c -o $out"));
    assertThat(ninja.out("JMAKE_SUMMARY=1 jmake 2>&1"))
        .contains("1 job in", "1 line in place: it calls jsh itself");
    Shell alone = shell.with("JOBD_SOCKET", lab.work.resolve("none"));
    assertThat(alone.out("rm t0; ninja >/dev/null; ls t0; rm t0; jmake >/dev/null; ls t0"))
        .isEqualTo("t0\nt0\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "+", "env A=1 nice -n 5 "})
  void aNinjaUnderMakeSpreadsItsCommands(String mark) {
    lab.write("build.ninja", edges(4, "test $$JOBD_HOST && " + MEET.formatted(4)));
    lab.write("Makefile", "all: ; @" + mark + "ninja\n");
    ninja.out("jmake -j4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "+"})
  void ninja113UnderMake44KeepsToMakesJobCount(String mark) {
    Path tools = Machine.newBuildTools();
    Machine.needs(System.getenv("MAKE_4_4") != null, "GNU Make 4.4, named by MAKE_4_4");
    lab.write(
        "build.ninja",
        edges(
            8,
            "touch $out.in; "
                + MEET.formatted(2)
                + "; sleep 0.1; ls *.in | wc -l >$out; rm $out.in"));
    lab.write("Makefile", "all: ; @" + mark + tools.resolve("ninja") + "\n");
    Shell.Outcome outcome = ninja.with("JMAKE_MAKE", System.getenv("MAKE_4_4")).run("jmake -j2");
    assertThat(outcome.status()).isZero();
    assertThat(outcome.out() + outcome.err()).doesNotContain("Ignoring jobserver");
    assertThat(shell.words("cat t?")).hasSize(8).isSubsetOf("1", "2");
  }

  @Test
  void aProgramWithAddressSanitizerRunsBesideNinja() {
    lab.write("build.ninja", edges(1, "gcc -fsanitize=address t.c -o $out"));
    lab.write("t.c", "#include <stdio.h>\nint main(void) { return puts(\"ran\") < 0; }\n");
    lab.write("Makefile", "all: ; @ninja >/dev/null && ./t0\n");
    assertThat(ninja.out("jmake")).isEqualTo("ran\n");
  }

  @Test
  void aMakeThatIsNotSafeInParallelStaysSerialUnderCmakeAndNinja() {
    Machine.needsPrograms("cmake");
    lab.write("Makefile", "all: a b\na: ; sleep 0.3; echo a >a\nb: ; cat a >b\n");
    lab.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(t NONE)\nadd_custom_target(t ALL make -C ..)\n");
    ninja.out("cmake -B build -G Ninja && JMAKE_MAKE=cmake jmake --build build");
    assertThat(lab.read("b")).isEqualTo("a\n");
  }

  @Test
  void anInterruptedBuildLeavesNoJob() {
    lab.write("build.ninja", edges(1, "echo half >$out; echo $$$$ >pid; exec sleep 60"));
    Shell.Started build = ninja.start("exec jmake");
    long job = lab.pidIn("pid");
    build.signalGroup("INT");
    assertThat(build.outcome().status()).isNotZero();
    Wait.until("the job has ended", () -> Processes.state(job).isEmpty());
    assertThat(shell.words("ls")).doesNotContain("t0");
  }
}
