package org.jobd.jsh.cc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.jobd.jsh.cli.Typed;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Which jobs are kept on their caller's host, because they make code for the CPU that they run on.
 */
class NativeOptionsTest {
  private final Typed call = new Typed();

  @BeforeEach
  void writeFiles() {
    call.files.putAll(
        Map.of(
            "./flags", "-O2 -march=native\n",
            "./outer", "-g @flags\n",
            "./plain", "-O2\n",
            "./sub/link.txt", "cc -flto -mtune=native a.o\n",
            "./build.sh", "gcc -march=native -c a.c\n",
            "./other.sh", "echo native\n"));
  }

  private boolean staysHere() {
    return call.request.constraints().hosts().equals(Set.of("here"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '~',
      value = {
        "gcc -march=native a.c -o a => true",
        "nice gcc -mcpu=native+crc -c a.c => true",
        "gfortran -mtune='native' -c a.f90 => true",
        "echo CC; rustc -C target-cpu=native a.rs => true",
        "icx -xHost -c a.c => true",
        "gcc -march=$ARCH -c a.c => true",
        "gcc @flags -c a.c => true",
        "gcc @outer a.c => true",
        "gcc @missing a.c => true",
        "gcc $(cat flags) a.c => true",
        "cd sub && cmake -E cmake_link_script link.txt => true",
        "sh build.sh => true",
        "gcc @plain -march=x86-64-v2 -c native.c => false",
        "sh other.sh --mode=native => false",
        "dig @missing => false"
      })
  void wherePossibleTheOptionIsFound(String line, boolean stays) {
    call.recipe(line);
    assertThat(staysHere()).isEqualTo(stays);
  }

  @ParameterizedTest
  @CsvSource({"jsh cargo build, true", "jsh sleep 1, false", "jsh -H b cargo build, false"})
  void theEnvironmentCountsForABuildThatNamesNoHost(String command, boolean stays) {
    call.with("RUSTFLAGS", "-Ctarget-cpu=native").of(command.split(" "));
    assertThat(staysHere()).isEqualTo(stays);
  }

  @ParameterizedTest
  @CsvSource({
    "jsh -H b, true",
    "jsh --put a.c, true",
    "jsh -H b -C /there, false",
    "jsh --rsh b, false"
  })
  void onlyAJobThatIsPlainlyMeantForAnotherHostLeaves(String jsh, boolean stays) {
    call.of((jsh + " gcc -march=native a.c").split(" "));
    assertThat(staysHere()).isEqualTo(stays);
  }
}
