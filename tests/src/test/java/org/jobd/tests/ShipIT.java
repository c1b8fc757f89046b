package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Hosts b and c have disks of their own at work and at tools. Host a has no slots for compiles, so
 * what can travel does. No host makes views.
 */
class ShipIT {
  private static Lab lab;
  private static Shell shell;
  private static Path outside;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("unshare", "script", "g++", "clang", "cmake");
    lab = new Lab("abc", "slots = 2\nlost-after = 3s\nviews = false");
    lab.host("a").configure("types.gcc.slots = 0");
    outside = lab.root.resolve("outside");
    shell = lab.on("a").with("OUTSIDE", outside).with("TOOLS", lab.root.resolve("tools"));
    shell.out("mkdir $OUTSIDE $TOOLS ../scratch");
    lab.hide("b", lab.work, lab.root.resolve("tools"));
    lab.hide("c", lab.work);
    lab.hosts()
        .forEach(host -> host.shell = host.shell.with("TMPDIR", lab.root.resolve("scratch")));
    lab.up();
  }

  @BeforeEach
  void allAreUp() {
    lab.awaitUp();
  }

  @AfterEach
  void nothingIsLeft() {
    Wait.until("no scratch directory is left", () -> shell.out("ls -A ../scratch").isEmpty());
    assertThat(shell.out("find . -name '.jsh-*'")).isEmpty();
    Disk.empty(outside);
    lab.reset();
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  @Test
  void onlyTheFilesAskedForComeBackAndOnlyFromASuccess() {
    lab.write("in/a b", "text");
    lab.write(
        "run",
        "#!/bin/sh\ncat 'in/a b' - >out/x; cp big back; : >empty; : >stray; chmod +x out/x; [ $(stat -c %a big) = 644 ] || exit; touch -d 2001-01-01 out/x; mkdir -p d/e; chmod 0 d; stat -c %a .; echo err >&2; exit $1\n");
    String job =
        "echo in | jsh -H b --put 'in/a b' --put run --put big --get out/x --get back --get empty ./run ";
    assertThat(shell.run("umask 022; chmod +x run; head -c 30000000 /dev/urandom >big; " + job + 3))
        .isEqualTo(new Shell.Outcome(3, "700\n", "err\n"));
    assertThat(shell.words("ls")).containsExactly("big", "in", "run");
    assertThat(
            shell.out(
                job + "0 && cmp big back && [ -x out/x -a ! out/x -ot big ] && cat out/x empty"))
        .isEqualTo("700\ntextin\n");
    assertThat(lab.work.resolve("stray")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "--put missing, cannot put missing",
    "--put in, not a plain file",
    "--get never, left no file never",
    "--get in, cannot replace in"
  })
  void aFileThatCannotTravelIsNamedAndNothingIsReplaced(String option, String cause) {
    lab.write("in/old", "old");
    Shell.Outcome outcome =
        shell.run("cp in/old .; jsh -H b --get old " + option + " -c 'echo new | tee old >in'");
    assertThat(outcome.status()).isEqualTo(255);
    assertThat(outcome.err()).contains(cause).hasLineCount(1);
    assertThat(lab.read("old")).isEqualTo("old");
  }

  @ParameterizedTest
  @ValueSource(strings = {"crash", "freeze", "supervisor"})
  void aJobWhoseHostIsLostRunsAgainUnseen(String fault) {
    Shell.Started job =
        shell.start(
            "echo input | jsh -H b,c --get out -c 'cat >out; echo once; mkdir $OUTSIDE/first 2>/dev/null || exit 0; echo $JOBD_HOST $PPID >$OUTSIDE/where; sleep 100'");
    Wait.until("it runs", () -> Disk.read(outside.resolve("where")).endsWith("\n"));
    List<String> where = shell.words("cat $OUTSIDE/where");
    Lab.Host host = lab.host(where.get(0));
    Processes.signal(
        fault.equals("freeze") ? "STOP" : "KILL",
        fault.equals("supervisor") ? Long.parseLong(where.get(1)) : host.jvm());
    assertThat(job.outcome()).isEqualTo(new Shell.Outcome(0, "once\n", ""));
    assertThat(lab.read("out")).isEqualTo("input\n");
    if (fault.equals("crash")) {
      host.daemon.outcome();
    }
    host.recover();
    lab.awaitUp();
  }

  @Test
  void aKilledCallerLeavesNothing() {
    Shell.Started job =
        shell.start("exec jsh -H b --get out -c 'echo x | tee out >$OUTSIDE/began; sleep 100'");
    Wait.until("it runs", () -> Files.exists(outside.resolve("began")));
    job.signal("KILL");
    assertThat(job.outcome().status()).isEqualTo(137);
    assertThat(shell.out("ls -A")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gcc -imacros inc/p.h -c src/a.c -o o/a.o",
        "gcc -Werror -g3 -Winvalid-pch -fno-lto -MD -c src/a.c -o o/a.o",
        "clang -Xclang -fcolor-diagnostics -c src/a.c -o o/a.o",
        "gcc -MMD -MP -c src/a.c -o 'o/a $.o'",
        "gcc -Wp,-MD,o/dep -c src/a.c -o o/a.o",
        "g++ -MD -MT x -MF o/dep -c $PWD/src/a.c -oo/a.o",
        "clang -MD -c src/a.c -o o/a.o",
        "clang -Wp,-MMD,o/dep -c src/a.c -o o/a.o",
        "cc -ffile-prefix-map=$PWD=/x -c $PWD/src/a.c -o o/a.o"
      })
  void aShippedCompileLeavesWhatALocalOneDoes(String call) {
    lab.write("inc/n.h", "#include <stdio.h>\nstatic int n(void) { return puts(__FILE__); }\n");
    lab.write(
        "src/a.c",
        "#include \"n.h\"\n#define TWICE(x) do { if (x) continue; x++; } while (0)\nint f(int x) { switch (x) { case 1: TWICE(x); /* fall through */ default: return n() + puts(__FILE__); } }\n#ifdef EXTRA\nint extra = EXTRA;\n#endif\n");
    lab.write(
        "inc/p.h",
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#pragma  pop_macro(\"A\")\n#ifdef A\n#define EXTRA A\n#endif\n");
    String describe =
        " -O2 -Wall -g -Iinc && readelf --debug-dump=info o/*.o | grep -m2 -E 'AT_(name|comp_dir)' | sed 's/.*: //' && objcopy -g o/*.o && stat -c '%a %n' o/* && cksum o/* && rm -r o";
    String local = shell.out("mkdir o; " + call + describe);
    Shell.Outcome shipped = shell.run("mkdir o; jsh -v " + call + describe);
    assertThat(shipped.out()).isEqualTo(local);
    assertThat(shipped.err()).contains("is shipped to").doesNotContain("not shipped");
  }

  /** With these options an object depends on columns in the source, which preprocessing changes. */
  @ParameterizedTest
  @ValueSource(strings = {"gcc -O0 -g", "gcc -O1 -fsanitize=address"})
  void anObjectThatRecordsColumnsGivesTheSameProgram(String compiler) {
    lab.write(
        "a.c",
        "#include <stdio.h>\n#define ONCE(x) do { if (x) continue; x += 7; } while (0)\nint main(int n, char **v) { n--; ONCE(n); printf(\"%d %s %d\\n\", n, __FILE__, __LINE__); }\n");
    String run = " -c a.c && nm -j a.o && " + compiler + " a.o && ./a.out && ./a.out x && rm a.o";
    Shell.Outcome shipped = shell.run("jsh -v " + compiler + run);
    assertThat(shipped.out()).isEqualTo(shell.out(compiler + run)).endsWith("7 a.c 3\n1 a.c 3\n");
    assertThat(shipped.err()).contains("is shipped to").doesNotContain("not shipped");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "int f(void) { return missing; } | -O | failed there",
        "int f(void) { int unused; return 0; } | -Wall | warnings there",
        "#warning hello | -O | preprocessor",
        "asm(\".incbin \\\"a.c\\\"\"); | -O | .incbin",
        "int x; | -include h.h | precompiled",
        "int x; | -o no/such.o | plain file",
        "int x; | -march=native | this host's CPU",
        "int x; | -fstack-usage | -fstack-usage"
      })
  void whatIsNotCertainIsCompiledHere(String source, String options, String why) {
    lab.write("a.c", source + "\n");
    shell.out("echo 'int y;' >h.h; gcc -c h.h");
    String call = "gcc -c a.c " + options + "; echo $?; cksum a.*; rm -f a.o a.su";
    assertThat(shell.run("jsh -H b " + call)).isEqualTo(shell.run(call));
    assertThat(shell.run("jsh -v " + call).err())
        .containsPattern("not shipped: .*" + Pattern.quote(why));
  }

  /** Each is a call, then a source whose program's status shows how it was compiled. */
  static Stream<Arguments> traps() {
    String eight = "int main(void) { return 8; }\n";
    return Stream.of(
        Arguments.of(
            "gcc -w",
            "#ifdef NEVER\n don't\n#endif\n#define WIDE 8\n#ifdef NEVER\n it's\n#endif\n#ifndef WIDE\n#define WIDE 4\n#endif\nint main(void) { return WIDE; }\n"),
        Arguments.of(
            "clang",
            "#define WIRE 1\n#pragma pack(push, WIRE)\nstruct s { char c; int i; };\nint main(void) { return sizeof(struct s); }\n"),
        Arguments.of("clang", "#undef unix\nint main(void) { return unix; }\n"),
        Arguments.of("gcc", "#pragma GCC poison main\n" + eight),
        Arguments.of("gcc", "#pragma GCC target(\"avx2\")\n#ifdef __AVX2__\n" + eight + "#endif\n"),
        Arguments.of(
            "gcc", "#pragma GCC diagnostic error \"-Wundef\"\n#if NEVER\n#endif\n" + eight),
        Arguments.of(
            "gcc -Wall -Werror",
            "int main(int n, char **v) {\n  if (n)\n    n++;\n    n++;\n  return n;\n}\n"),
        Arguments.of(
            "PATH=/usr/lib/ccache:$PATH CCACHE_RECACHE=1 gcc",
            "int limit = 1;\n#define limit 100\nint main(void) { return limit; }\n"),
        Arguments.of("$OUTSIDE/covering-gcc", eight));
  }

  @ParameterizedTest
  @MethodSource("traps")
  void theResultIsTheLocalOne(String call, String source) {
    Machine.needsPrograms("ccache");
    lab.write("t.c", source);
    shell.out(
        "printf '#!/bin/sh\\nexec gcc --coverage \"$@\"\\n' >$OUTSIDE/covering-gcc; chmod +x $OUTSIDE/*");
    String look =
        " -c t.c; echo $?; ls; cc t.o -o t 2>/dev/null && ./t; echo $?; rm -f t t.o t.gc??";
    Shell.Outcome local = shell.run(call + look);
    assertThat(shell.run(call.replaceFirst("(\\S+=\\S+ )*", "$0jsh -H b ") + look))
        .isEqualTo(local);
  }

  @Test
  void whatCannotBeShippedRunsHereWithNoSlotAndIsInHistory() {
    lab.write("t.c", "int x;\n");
    lab.write(
        "Makefile",
        "all:\n\tgcc -E t.c -o t.i\n\tgcc -S t.c\n\tcd . && env gcc -S t.c -o u.s\n\tgcc -S missing.c\n");
    assertThat(shell.run("jmake -s").err()).contains("missing.c").doesNotContain("jsh:");
    assertThat(shell.words("ls")).contains("t.i", "t.s", "u.s");
    JsonNode last = shell.json("jobctl history -n 1 --json").get(0);
    assertThat(last.get("host").asText()).isEqualTo("a");
    assertThat(last.get("status").asInt()).isEqualTo(1);
  }

  @Test
  void stoppingAndContinuingNeverHangsACompileThatCannotBeShipped() {
    assertThat(
            shell.words(
                "for n in $(seq 60); do jsh -H b gcc -c missing.c 2>/dev/null & while kill -TSTP $! && kill -CONT $!; do sleep 0.00$((n % 9)); kill -CONT $!; done 2>/dev/null; wait $!; echo $?; done"))
        .hasSize(60)
        .containsOnly("1");
  }

  @Test
  void onlyAHostWithTheSameCompilerIsShippedToAndAChangeIsNoticed() {
    // gcc finds its other programs from where it lies, so it is the assembler that differs.
    String install =
        "printf '#!/bin/sh\\n#%s\\nexec /usr/bin/as \"$@\"\\n' >%s/as; chmod +x %<s/as; ";
    String toolsOfB = "/proc/" + lab.host("b").jvm() + "/root$TOOLS";
    Shell caller = shell.with("PATH", lab.root + "/tools:" + Shell.DIST + "/bin:/usr/bin:/bin");
    lab.write("a.c", "int x = 1;\n");
    caller.out(install.formatted("-O1", "$TOOLS") + install.formatted("-O1", toolsOfB));
    String compile = "jsh -v -H b gcc -c a.c 2>&1";
    assertThat(caller.out(compile)).contains("is shipped to b").doesNotContain("not shipped");
    assertThat(caller.out(install.formatted("-O2", toolsOfB) + compile))
        .contains("not shipped: the compiler has changed on b");
    Wait.until(
        "b is compared again", () -> caller.out(compile).contains("not shipped: gcc differs on b"));
    assertThat(
            caller.out(
                "cp a.c $OUTSIDE; cd $OUTSIDE; for n in 1 2; do jsh -H b gcc -c a.c; done 2>&1"))
        .contains("warning: gcc on b differs")
        .hasLineCount(1);
    assertThat(
            caller.out(
                "cd $OUTSIDE; echo 'int main() {}' >m.c; JSH_HOSTS=b jmake -sf /dev/null --eval '1 2: ; gcc m.c -o $@' 1 2 2>&1"))
        .as("a line that also links")
        .contains("warning: gcc on b differs")
        .hasLineCount(1);
  }

  @Test
  void makefilesAndCmakeShipTheirCompilesAndTheSummarySaysWhatStayed() {
    lab.write("wrap", "shift; \"$@\"\n");
    lab.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_subdirectory(sub)\n");
    lab.write("sub/CMakeLists.txt", "add_library(l ../1.c ../2.c)\n");
    lab.write(
        "Makefile",
        """
        all: 1.o 2.o 3.o 4.o 5.o
        1.o: ; gcc -c 1.c
        2.o: ; @echo CC $@; gcc -c 2.c -DX="a b" && test -s $@
        3.o: ; cd sub && /usr/bin/cc -c ../3.c -o ../$@
        4.o: ; sh wrap --mode=compile gcc -c 4.c && env -i PATH=$$PATH gcc -c 4.c
        5.o: ; @set -e; gcc -gsplit-dwarf -c 5.c
        """);
    shell.out("for n in 1 2 3 4 5; do echo \"int f$n;\" >$n.c; done");
    assertThat(shell.out("script -qec jmake /dev/null"))
        .contains("4 shipped", "1 job not shipped: '-gsplit-dwarf'");
    assertThat(shell.out("cmake -B build >/dev/null && script -qec 'jmake -C build' /dev/null"))
        .contains("2 shipped");
  }
}
