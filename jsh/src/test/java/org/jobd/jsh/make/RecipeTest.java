package org.jobd.jsh.make;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.shell.ShellLine;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where the lines of a jmake build go. */
class RecipeTest {
  private static String typeOf(Typed call) {
    return call.exec != null ? "in place" : call.request.constraints().type();
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '~',
      value = {
        "gcc -c x.c => gcc",
        "echo '  CC x.o'; set -e; aarch64-linux-gnu-gcc-12 -Wp,-MD,x.d -c -o x.o x.c && mv a b => gcc",
        "cd /b && /usr/bin/c++ -E x.cc => gcc",
        "/bin/bash ../libtool --tag=CC --mode=compile clang -c x.c => gcc",
        "/bin/bash ../libtool --tag=CC --mode=compile ccache clang -c x.c => in place",
        "cd sub && jsh gcc -c x.c => in place",
        "cmake --build sub => in place",
        "sh -c 'true' && cc -Wl,-E -o x x.o => link",
        "rm -f l.a; ar -c r l.a x.o => link",
        "/bin/bash libtool --mode=link $CC -o x => link",
        "cmake -E cmake_link_script link.txt => link",
        "python3 gen.py -c x.cc => default",
        "sleep 1; echo gcc -c => default",
        "echo $(date) => default",
        "echo \"a `sed p x`\" => default",
        "x=$(cat f); echo $x => default",
        "cmake -E env tool => default",
        "echo \"gcc -c; $X\" 2>&1 >>log # sleep => in place",
        "if [ ! -d $(dirname a/b) ]; then mkdir -p a; fi => in place",
        "for f in a b; do rm -f $f $((1+2)); done => in place",
        "(cd x && /usr/bin/cmake -E cmake_echo_color --green 'Building; x') => in place"
      })
  void aLineIsJudgedByAllItsCommands(String line, String type) {
    assertThat(typeOf(new Typed().recipe(line))).isEqualTo(type);
  }

  @Property(seed = "1", tries = 20_000)
  void anyLineIsReadToItsEnd(@ForAll("jumbles") String line) {
    assertThat(ShellLine.commands(line)).allMatch(words -> !words.isEmpty());
  }

  @Provide
  Arbitrary<String> jumbles() {
    return Arbitraries.strings().withChars("a2 \n\\'\"`$(){}<>&|;#=\0").ofMaxLength(30);
  }

  @Test
  void aTypeThatWasAskedForBeatsTheGuess() {
    assertThat(typeOf(new Typed().with("JSH_KIND", "test ").recipe("echo x"))).isEqualTo("test");
    assertThat(typeOf(new Typed().with("JSH_KIND", "local").recipe("gcc -c x.c")))
        .isEqualTo("in place");
  }

  @Test
  void aRuleComesFirstAndReplacesTheGuessForItsType() {
    Map<String, Pattern> rules = Map.of("link", Pattern.compile("-shared"));
    for (String[] example :
        new String[][] {
          {"gcc -c -shared x", "link"}, {"gcc -o x x.o", "default"}, {"gcc -c x", "gcc"}
        }) {
      Typed call = new Typed();
      call.rules = rules;
      assertThat(typeOf(call.recipe(example[0]))).isEqualTo(example[1]);
    }
  }

  @Test
  void aRuleThatWouldNeverEndIsNamed() {
    Typed call = new Typed();
    call.rules = Map.of("slow", Pattern.compile("(.*a){30}x"));
    assertThat(call.recipe("a".repeat(60)).err).contains("types.slow.match");
  }

  @Test
  void theJobSeesNothingOfTheHook() {
    Typed call =
        new Typed()
            .with("JSH_TARGET", "x")
            .with("JSH_BUILD", "1")
            .with("MAKEFILES", "/lib/jsh.mk mine.mk")
            .recipe("cc x");
    assertThat(call.program().environment().block())
        .hasToString("MAKELEVEL=1\0MAKEFILES=mine.mk\0");
  }

  @Test
  void everyPathThatARecipeNamesIsRevalidated() {
    Request job =
        new Typed()
            .with("JSH_TARGET", "obj/a.o")
            .with("JSH_PREREQS", "a.c")
            .with("JSH_FOLDERS", "./ gen/")
            .recipe("cc -Iinc -Wp,-MD,deps/a.d a.c >log")
            .request;
    assertThat(job.launch().location().inputs())
        .containsAll(Bytes.list("obj/a.o", "a.c", "gen/", "inc"));
    assertThat(job.possibleOutputs()).containsAll(Bytes.list("obj/a.o", "deps/a.d", "log"));
  }

  @Test
  void filesOutsideTheWorkingDirectoryMustBeSharedToo() {
    Typed call =
        new Typed()
            .with("JSH_TARGET", "/out/x.o")
            .with("JSH_PREREQS", "a/b.h /src/c.h /usr/include/d.h ../e/f.c /usr/src/g/h.c")
            .recipe("cc x");
    assertThat(call.request.otherPaths()).isEqualTo(Bytes.list("/out", "/src/../e", "/usr/src/g"));
    assertThat(typeOf(new Typed().with("JSH_TARGET", "/tmp/cc1.ltrans0.o").recipe("cc x")))
        .isEqualTo("in place");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "all | all",
        "-j all | -j2 all",
        "-kj | -kj2",
        "-j 7 | -j 7",
        "-j7 --jobs | -j7 --jobs=2",
        "-f -j | -f -j",
        "-Cproj -fj | -Cproj -fj",
        "--file -j -- -j | --file -j -- -j"
      })
  void jmakeGivesAMissingOrBareJobsANumber(String typed, String passed) {
    assertThat(new Typed().of(("jsh-build jsh.mk make " + typed).split(" ")).argv())
        .containsExactly(("make " + passed).split(" "));
    assertThat(new Typed().of("jsh-build", "jsh.mk", "make").variable("MAKEFLAGS"))
        .startsWith(" -j2 ");
  }

  @Test
  void jmakeLeavesTheJobsOfMakeflagsAndTheUsersMakefiles() {
    Typed call =
        new Typed()
            .with("MAKEFLAGS", "k -j3 -- A=1")
            .with("MAKEFILES", "mine.mk")
            .of("jsh-build", "/lib/jsh.mk", "make");
    assertThat(call.argv()).containsExactly("make");
    assertThat(call.variable("MAKEFLAGS")).isEqualTo("k -j3 --jobserver-style=pipe -- A=1");
    assertThat(call.variable("MAKEFILES")).isEqualTo("/lib/jsh.mk mine.mk");
  }
}
