package org.jobd.jsh.cli.jsh;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JshTest {
  private static Typed jsh(String words) {
    return new Typed().of(("jsh," + words).split(","));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      value = {
        "gcc,-c,-t,@x => gcc,-c,-t,@x",
        "-t,gcc,-vHb,--,-odd => -odd",
        "-tgcc,--shell=bash,a | b => bash,-c,a | b",
        "-v,-ec,line,zero => /bin/sh,-ec,line,zero",
        "-eu,-o,pipefail,-c,line => /bin/sh,-eu,-o,pipefail,-c,line",
        "-vc,line => /bin/sh,-vc,line",
        "-x,script,arg => /bin/sh,-x,script,arg",
        "-n,a b => /bin/sh,-c,a b"
      })
  void optionsEndAtTheFirstWordThatIsNotOne(String typed, String argv) {
    assertThat(jsh(typed).argv()).containsExactly(argv.split(","));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      value = {
        "-v => no command",
        "-t => Missing required parameter",
        "-z,x => unknown option '-z'",
        "--all-of-it,x => unknown option",
        "-c => needs a line",
        "--rsh,b => one host and a command",
        "--rsh,bob@b,ls => jobs run as you",
        "-n,-c,x => do not run",
        "-H,n[1-,x => -H: 'n[1-' is not a range"
      })
  void aMistakeGetsOneLineAnd255(String typed, String cause) {
    Typed call = jsh(typed);
    assertThat(call.status).isEqualTo(255);
    assertThat(call.err).startsWith("jsh: ").contains(cause).hasLineCount(1);
  }

  @Test
  void optionsBeatTheEnvironmentAndAreNotCarriedOver() {
    Typed call = new Typed().with("JSH_TYPE", "link").with("JSH_HOSTS", "n[1-2]");
    assertThat(call.of("jsh", "-t", "gcc", "-H", "B", "x").request.constraints())
        .extracting(Constraints::type, Constraints::hosts)
        .containsExactly("gcc", Set.of("b"));
    assertThat(call.of("jsh", "-v", "x").request.constraints())
        .extracting(Constraints::type, Constraints::hosts)
        .containsExactly("link", Set.of("n1", "n2"));
  }

  @Test
  void aRelativeDirectoryStartsFromTheCallers() {
    Typed call = jsh("-C,out,x");
    assertThat(call.request.launch().location().directory()).hasToString("/src/out");
    assertThat(call.variable("PWD")).isEqualTo("/src/out");
  }

  @Test
  void underTheNameShEveryFlagIsTheShells() {
    assertThat(new Typed().of("/x/sh", "-v", "-n", "-c", "line").argv())
        .containsExactly("/bin/sh", "-v", "-n", "-c", "line");
  }

  @Test
  void insideAJobItRunsInPlaceUnlessItNamesHostsItself() {
    assertThat(new Typed().with("JOBD_JOB", "1@a").with("JSH_HOSTS", "b").of("jsh", "x").exec)
        .isNotNull();
    assertThat(
            new Typed()
                .with("JOBD_JOB", "1@a")
                .of("jsh", "-H", "b", "x")
                .request
                .constraints()
                .slots())
        .isZero();
  }

  @Test
  void anOpenJobserverMarksARecursiveLine() {
    Typed open =
        new Typed()
            .fromMake()
            .with("MAKEFLAGS", " -j4 --jobserver-auth=3,4 --jobserver-auth=-2,-2");
    open.pipes = Map.of(3, 77L, 4, 77L);
    assertThat(open.of("jsh", "-H", "b", "-c", "anything").exec).isNotNull();

    Typed others = new Typed().fromMake().with("MAKEFLAGS", " -j4 --jobserver-auth=3,4");
    others.pipes = Map.of(3, 77L, 4, 78L);
    assertThat(others.of("jsh", "-c", "make x").exec).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "make -C x,true",
    "cd x && /usr/bin/make,true",
    "cmake -E x,false",
    "cc -o make.o x,false",
    "ls make/x,false"
  })
  void withNoJobserverTheTextTells(String line, boolean inPlace) {
    assertThat(new Typed().fromMake().of("jsh", "-c", line).exec != null).isEqualTo(inPlace);
  }

  @Test
  void makesHandlesAreRemovedButNotItsVariables() {
    Typed call =
        new Typed()
            .with(
                "MAKEFLAGS",
                "ks -Ia\\ -j1 -j8 --jobserver-auth=fifo:/tmp/f --sync-mutex=fnm:/m -- V=a\\ -j9 -j2")
            .with("MFLAGS", "-j8 -k")
            .with("CARGO_MAKEFLAGS", "-j8")
            .of("jsh", "x");
    assertThat(call.variable("MAKEFLAGS")).isEqualTo("ks -Ia\\ -j1 -- V=a\\ -j9 -j2");
    assertThat(call.variable("MFLAGS")).isEqualTo("-k");
    assertThat(call.variable("CARGO_MAKEFLAGS")).isEmpty();
  }

  @Test
  void aLineThatMakeWouldRunWithNoShellGetsNone() {
    assertThat(new Typed().fromMake().of("jsh", "-c", "echo 'a\\tb;' '' -DA=1 x\\ y \\\n z").argv())
        .containsExactly("echo", "a\\tb;", "", "-DA=1", "x y", "z");
  }

  @ParameterizedTest
  @ValueSource(strings = {"A=1 cc", "cd x", "echo a; echo b", "echo 'open", "cc *.c", ""})
  void anyOtherLineGetsOne(String line) {
    assertThat(new Typed().fromMake().of("jsh", "-c", line).argv())
        .containsExactly("/bin/sh", "-c", line);
  }

  @Test
  void aNamedHostBeatsALocalTypeFromTheEnvironment() {
    assertThat(new Typed().with("JSH_TYPE", "local").of("jsh", "-H", "b", "x").request).isNotNull();
    assertThat(jsh("-t,local,-H,b,x").err).contains("give one of them");
  }

  @Test
  void aCommandThatNamesAnInheritedDescriptorRunsInPlace() {
    assertThat(jsh("diff,/dev/fd/63,x").exec).isNotNull();
    assertThat(jsh("diff,/dev/fd/0,x").exec).isNull();
  }

  @Test
  void helpIsOnlyOursBeforeTheCommand() {
    assertThat(Commands.help(Bytes.list("jsh", "-t", "gcc", "--help")))
        .hasValueSatisfying(text -> assertThat(text).contains("-H"));
    assertThat(Commands.help(Bytes.list("jsh", "gcc", "--help"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"b,ls,-l", "-l,ann,B,ls,-l", "ann@b,-n,ls -l"})
  void rshJoinsItsWordsAndTakesNoSlot(String words) {
    Typed call = jsh("--rsh," + words);
    assertThat(call.argv()).containsExactly("/bin/sh", "-c", "ls -l");
    assertThat(call.request.constraints())
        .isEqualTo(new Constraints("ann", "default", Set.of("b"), 0, List.of()));
    assertThat(call.request.launch().location().directory()).isEqualTo(Launch.Location.HOME);
  }
}
