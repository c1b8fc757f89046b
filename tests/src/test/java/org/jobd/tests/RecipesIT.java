package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the command for each build tool in docs/guides/builds.md, as it is written there. */
class RecipesIT extends SharedLab {
  private static final String FILES =
      """
      cp "$DIST"/../../make-integration/sample/*.[ch] .
      mkdir bin ran
      printf '#!/bin/sh\\nmktemp "%s/ran/${JOBD_TYPE:-here}.XXXXXX" >/dev/null; exec %s "$@"\\n' "$PWD" "$(command -v gcc)" >bin/gcc
      chmod +x bin/gcc
      """;

  private static final String MAKEFILE =
      "mandelbrot: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n";
  private static final String CMAKE =
      "cmake_minimum_required(VERSION 3.16)\nproject(m C)\nfile(GLOB all *.c)\nadd_executable(mandelbrot ${all})\n";

  private static final String PASSES_IN_A_JOB =
      "#include <stdlib.h>\nint main(void) { return !getenv(\"JOBD_JOB\"); }\n";

  /** Returns the commands in the table's row of that name. */
  private static String recipe(String name) {
    String row =
        Disk.read(Shell.DIST.resolve("../../docs/guides/builds.md"))
            .lines()
            .filter(line -> line.startsWith("| " + name + " |"))
            .findFirst()
            .orElseThrow();
    return row.substring(row.indexOf('`') + 1, row.indexOf('`', row.indexOf('`') + 1))
        .replace("\\|", "|");
  }

  private static void assertSpreads(String name, String check) {
    shell.with("DIST", Shell.DIST).out(FILES);
    Shell build = shell.with("CC", "gcc").with("CCACHE_DIR", lab.work.resolve("cache"));
    build.out("PATH=$PWD/bin:$PATH; " + recipe(name));
    assertThat(shell.words("ls ran").stream().filter(file -> file.startsWith("gcc.")).count())
        .as("compiles that ran as jobs")
        .isGreaterThanOrEqualTo(6);
    assertThat(shell.out(check)).contains("########");
  }

  @ParameterizedTest
  @ValueSource(strings = {"make", "make, with no jmake", "ccache", "ccache, with no jmake"})
  void makefile(String name) {
    Machine.needsPrograms(name.startsWith("ccache") ? "ccache" : "make");
    lab.write("Makefile", MAKEFILE);
    assertSpreads(name, "./mandelbrot");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CMake", "CMake and Ninja", "cmake --build", "Ninja, with no jmake"})
  void cmake(String name) {
    Machine.needsPrograms("cmake", "ninja");
    lab.write("CMakeLists.txt", CMAKE);
    assertSpreads(name, "build/mandelbrot");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Meson", "meson compile"})
  void meson(String name) {
    Machine.needsPrograms("meson", "ninja");
    lab.write(
        "meson.build",
        "project('m', 'c')\nexecutable('mandelbrot', 'draw.c', 'escape.c', 'main.c', 'point.c', 'shade.c', 'view.c')\n");
    assertSpreads(name, "build/mandelbrot");
  }

  @Test
  void mesonTest() {
    Machine.needsPrograms("meson", "ninja");
    lab.write("t.c", PASSES_IN_A_JOB);
    lab.write("meson.build", "project('t', 'c')\ntest('t', executable('t', 't.c'))\n");
    assertThat(shell.out("meson setup build; " + recipe("meson test"))).containsPattern("Ok: +1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ctest", "ctest, before CMake 3.29"})
  void ctest(String name) {
    Machine.needsPrograms("cmake");
    String path = name.equals("ctest") ? "PATH=" + Machine.newBuildTools() + ":$PATH; " : "";
    lab.write("t.c", PASSES_IN_A_JOB);
    lab.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(t C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(NAME t COMMAND t)\n");
    assertThat(shell.out(path + recipe(name))).contains("100% tests passed");
  }

  @Test
  void cargo() {
    Machine.needsPrograms("cargo");
    lab.write("Cargo.toml", "[package]\nname = \"host\"\nversion = \"0.1.0\"\n");
    lab.write("src/main.rs", "fn main() { println!(\"{}\", env!(\"JOBD_HOST\")); }\n");
    // A cargo that rustup has installed looks for its toolchain in the real home directory.
    Shell rust =
        shell
            .with("JSH_HOSTS", "b")
            .with(
                "RUSTUP_HOME",
                System.getenv()
                    .getOrDefault("RUSTUP_HOME", System.getProperty("user.home") + "/.rustup"));
    assertThat(rust.out(recipe("cargo") + " && target/debug/host")).isEqualTo("b\n");
  }

  @Test
  void autotools() {
    Machine.needsPrograms("autoreconf", "automake");
    lab.write(
        "configure.ac",
        "AC_INIT([m], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
    lab.write(
        "Makefile.am",
        "bin_PROGRAMS = mandelbrot\nmandelbrot_SOURCES = draw.c escape.c main.c point.c shade.c view.c\n");
    shell.out("autoreconf -i");
    assertSpreads("autotools", "./mandelbrot");
  }

  @Test
  void xargs() {
    assertSpreads("xargs", "gcc *.o && ./a.out");
  }

  @Test
  void rsync() {
    Machine.needsPrograms("rsync");
    shell.out(
        "mkdir src; seq 300000 >'src/a b'; "
            + recipe("rsync").replace("eagle:", "b:" + lab.work + "/"));
    shell.out("rsync -a -e 'jsh --rsh' b:$PWD/copy/ back/ && diff -r src back");
    assertThat(shell.out("jsh --rsh b 'echo $JOBD_HOST;' pwd")).isEqualTo("b\n" + lab.root + "\n");
  }
}
