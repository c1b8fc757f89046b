package org.jobd.jsh.cc;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompileTest {
  private static Compile read(String line) {
    return CompileReader.read(List.of(line.split(" ")), Environment.EMPTY);
  }

  private static String text(List<Bytes> words) {
    return words.stream().map(Bytes::toString).collect(joining(" "));
  }

  @Test
  void eachStepGetsItsOwnOptions() {
    Compile compile =
        read("g++ -O2 -I inc -DX=1 -MMD -Wa,--noexecstack -c src/a.c --param n=1 -o o.d/a.b.o");
    assertThat(text(compile.preprocessCommand(Compile.Family.GCC)))
        .isEqualTo(
            "g++ -O2 -I inc -DX=1 -MMD --param n=1 -MF o.d/a.b.d -MQ o.d/a.b.o -fpch-preprocess -E -x c++ src/a.c");
    assertThat(text(compile.compileCommand(Compile.Family.GCC, Bytes.of("/src"))))
        .isEqualTo(
            "g++ -O2 -Wa,--noexecstack --param n=1 -c -x c++-cpp-output input.i -o output.o");
    assertThat(read("cc -c ../x.y.c").output()).isEqualTo(Bytes.of("x.y.o"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-march=native",
        "-mtune=native",
        "-fplugin=x.so",
        "-fprofile-use",
        "-fprofile-arcs",
        "--coverage",
        "-gsplit-dwarf",
        "-save-temps",
        "-fstack-usage",
        "-fmodules-ts",
        "-include-pch x",
        "-fno-working-directory",
        "-fsanitize=address,undefined",
        "-fdiagnostics-format=sarif-file",
        "-frecord-gcc-switches",
        "-Wa,-adhln=x.lst",
        "-Wp,-C",
        "-Xclang -x",
        "-B/opt",
        "-specs=x",
        "-fsanitize=undefined",
        "-flto",
        "-fdump-tree-all",
        "-mllvm -x",
        "-Werror=misleading-indentation",
        "-S",
        "-E",
        "-M",
        "-v",
        "@options",
        "b.c",
        "-o -",
        "-o /dev/null",
        "-o",
        "-",
        "-fnew"
      })
  void whatIsNotKnownToBeSafeStaysAtHome(String options) {
    assertThat(read("gcc -c a.c " + options).whyNotShippable()).isNotEmpty();
  }

  /** What Meson, CMake and Debian's packaging pass by default, and other everyday options. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "-Ia.p -fdiagnostics-color=always -D_FILE_OFFSET_BITS=64 -Wall -Winvalid-pch -Wextra -Wpedantic -std=c11 -O0 -g -fPIC -pthread -MD -MQ a.o -MF a.o.d",
        "-Xclang -fcolor-diagnostics -pipe -fsanitize=address -fno-omit-frame-pointer -fvisibility=hidden",
        "-O3 -DNDEBUG -std=gnu++17 -fPIE -fvisibility-inlines-hidden -isystem /opt/x -MD -MT a.o -MF a.o.d",
        "-Wdate-time -D_FORTIFY_SOURCE=2 -g -O2 -ffile-prefix-map=/b=. -fstack-protector-strong -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection -mbranch-protection=standard",
        "-fno-lto -fno-fat-lto-objects -fno-plt -g3 -ggdb3 -ftree-loop-vectorize -fuse-ld=lld -fsanitize=thread"
      })
  void everydayOptionsAreShipped(String options) {
    assertThat(read("gcc -c a.c " + options).whyNotShippable()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gcc -c a.S",
        "gcc -c a.h",
        "gcc -x c-header -c a.c",
        "./gcc -c a.c",
        "gcc -c",
        "gcc -x c -c /dev/stdin",
        "gcc -c a.c -o ./a.c"
      })
  void soDoesAnyOtherInput(String line) {
    assertThat(read(line).whyNotShippable()).isNotEmpty();
  }

  /**
   * The expected line has CC for the word that is put in, and is empty if the line is left alone.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "echo CC a; gcc -c a.c | echo CC a; gcc -c a.c",
        "cd d && X=1 /usr/bin/cc -c a.c && (gcc-12 -c \"b.c\") | cd d && X=1 CC /usr/bin/cc -c a.c && (CC gcc-12 -c \"b.c\")",
        "sh ./libtool --tag=CC --mode=compile /bin/gcc -c a.c; | sh ./libtool --tag=CC --mode=compile CC /bin/gcc -c a.c;",
        "sh ./libtool --mode=compile /bin/gcc -c a.c; | ~~",
        "echo '/bin/gcc -c a.c' /bin/gcc -c b.c; | ~~",
        "echo ${x:-; /bin/gcc -c a.c} | ~~",
        "echo $(/bin/gcc -c a.c) | ~~",
        "cat <<E; gcc -c a.c | ~~",
        "distcc gcc -c a.c; | ~~",
        "gcc -o a a.o; grep -c x y | ~~"
      })
  void onlyACompilerThatIsCertainlyCalledIsIntercepted(String line, String expected) {
    TransferSpec transferSpec =
        new Typed().with("PATH", "/bin").of("jsh", "-c", line).request.transferSpec();
    assertThat(
            transferSpec instanceof TransferSpec.CompileLine found
                ? found.inPlace().argv().get(2).toString().replace("'/libexec/jsh-cc'", "CC")
                : "")
        .isEqualTo(expected);
  }

  @Test
  void filesOutsideTheDirectoryGoToTheTopAndMustNotCollide() {
    assertThat(
            new Typed()
                .of("jsh", "--put", "./a//b", "--put=../c", "--get", "/x/d", "true")
                .request
                .transferSpec())
        .isEqualTo(
            new TransferSpec.Files(
                List.of(
                    new TransferSpec.FileMapping(Bytes.of("a/b"), Bytes.of("a/b")),
                    new TransferSpec.FileMapping(Bytes.of("../c"), Bytes.of("c"))),
                List.of(new TransferSpec.FileMapping(Bytes.of("/x/d"), Bytes.of("d")))));
    assertThat(new Typed().of("jsh", "--put", "c", "--put", "/c", "true").err)
        .contains("same path");
    assertThat(new Typed().of("jsh", "--get", "a/..", "true").err).contains("does not name a file");
    assertThat(new Typed().of("jsh", "--get", "a", "-C", "/", "true").err).contains("leave out -C");
  }
}
