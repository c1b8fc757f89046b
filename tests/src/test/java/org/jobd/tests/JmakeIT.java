package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs with the machine's make, and with the GNU Make 4.4 that {@code MAKE_4_4} names. */
@ParameterizedClass
@ValueSource(strings = {"make", "MAKE_4_4"})
class JmakeIT extends SharedLab {
  private static final String INTERRUPTIBLE =
      "echo $$$$ >pid; for i in $$(seq 2000); do sleep 0.05; done";

  @Parameter String which;
  private Shell make;

  @BeforeEach
  void chooseMake() {
    String program = which.equals("make") ? which : System.getenv(which);
    Machine.needs(program != null, "GNU Make 4.4, named by MAKE_4_4");
    make = shell.with("JMAKE_MAKE", program);
  }

  static Stream<Path> makefiles() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("src/test/resources/makefiles"))) {
      return files.sorted().toList().stream();
    }
  }

  /** Each makefile's header gives its arguments and the right output. */
  @ParameterizedTest
  @MethodSource("makefiles")
  void buildsAsMakeDoes(Path makefile) {
    String text = Disk.read(makefile);
    lab.write("Makefile", text);
    String line =
        "printf 'one\\ntwo\\n' | JSH_TYPE=default JSH_HOSTS=b jmake -s"
            + header(text, "ARGS:").get(0)
            + " 2>&1";
    assertThat(make.out(line).lines()).containsExactlyElementsOf(header(text, "WANT: "));
  }

  private static List<String> header(String text, String name) {
    return text.lines()
        .filter(line -> line.startsWith("# " + name))
        .map(line -> line.substring(2 + name.length()))
        .toList();
  }

  @Test
  void aPlusLineRunsInPlaceWithJshAsTheShell() {
    lab.write(
        "rules.mk",
        "all:\n\t+@echo marked $${JOBD_JOB:-local}\n\t@echo plain $${JOBD_JOB:+remote}\n");
    lab.write("top.mk", "include rules.mk\n");
    assertThat(make.out("$JMAKE_MAKE -j2 -sf top.mk SHELL=jsh"))
        .isEqualTo("marked local\nplain remote\n");
  }

  @Test
  void aSubMakeThatLosesTheHookIsWarnedOfOnce() {
    lab.write("Makefile", "all: 1 2\n1 2:\n\t@unset MAKEFILES; $(MAKE) -s sub\nsub: ; @:\n");
    assertThat(make.run("jmake").err()).contains("MAKEFILES", "this host alone").hasLineCount(1);
  }

  @Test
  void guessesTypesAndKeepsTrivialLinesHere() {
    lab.write("x.c", "int main(void) { return 0; }\n");
    lab.write(
        "Makefile",
        "all:\n\t@echo $${JOBD_TYPE:-here}\n\t@echo $$JOBD_TYPE; gcc -c x.c\n\t@echo $$JOBD_TYPE; gcc -o x x.o\n\t@./x; echo $$JOBD_TYPE\n");
    assertThat(make.words("jmake")).containsExactly("here", "gcc", "link", "default");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-j"})
  void fillsTheClusterAndTracesIt(String jobs) {
    lab.write("Makefile", "all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\t@" + lab.meeting(6) + " '\"<'\n");
    make.out("JMAKE_TRACE=trace.json jmake " + jobs);
    List<JsonNode> events =
        make.json("cat trace.json")
            .get("traceEvents")
            .valueStream()
            .filter(event -> event.get("ph").asText().equals("X"))
            .toList();
    assertThat(events)
        .extracting(event -> event.get("name").asText())
        .containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6");
    assertThat(events)
        .extracting(event -> event.get("pid") + "/" + event.get("tid"))
        .doesNotHaveDuplicates();
    assertThat(events)
        .extracting(event -> event.at("/args/host").asText())
        .containsOnly("a", "b", "c");
  }

  @Test
  void endsAsMakeDoesAndKeepsExportedFunctions() {
    lab.write("Makefile", "SHELL = bash\nall:\n\t@greet; false\n");
    Shell.Outcome outcome = make.run("greet() { echo hello; }; export -f greet; jmake");
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.out()).isEqualTo("hello\n");
    assertThat(make.run("JMAKE_TRACE=no/such/file jmake").err())
        .contains("cannot write no/such/file")
        .hasLineCount(1);
    assertThat(make.run("JMAKE_MAKE=no-make jmake").status()).isEqualTo(127);
  }

  @ParameterizedTest
  @CsvSource({"INT,2,true", "TERM,15,true", "TERM,15,false"})
  void aTargetThatIsWrittenAfterTheSignalIsRemoved(String signal, int number, boolean wholeGroup) {
    lab.write(
        "Makefile",
        "out:\n\t@trap 'while [ -e $@ ]; do sleep 0.01; done; echo late >$@; exit 0' INT TERM; echo half >$@; "
            + INTERRUPTIBLE
            + "\n");
    Shell.Started build = make.start("exec jmake");
    lab.pidIn("pid");
    Processes.signal(signal, wholeGroup ? -build.process().pid() : build.process().pid());
    assertThat(build.outcome().status()).isEqualTo(128 + number);
    assertThat(lab.work.resolve("out")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".PRECIOUS: out\n"})
  void aTargetThatMakeKeptIsMadeAgain(String precious) {
    String first = precious.isEmpty() ? "" : "echo half >$@; ";
    lab.write(
        "Makefile",
        precious
            + "out: in\n\t@trap 'sleep 0.3; echo late >>$@; exit 1' INT; "
            + first
            + INTERRUPTIBLE
            + "\n");
    Shell.Started build = make.start("touch -d 2020-01-01 out; touch -d 2021-01-01 in; exec jmake");
    lab.pidIn("pid");
    build.signalGroup("INT");
    build.outcome();
    assertThat(lab.read("out")).endsWith("late\n");
    assertThat(make.run("make -q").status()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void soIsOneWhoseLauncherHearsOfTheStartLate(boolean signalledFirst) {
    lab.write("Makefile", ".PRECIOUS: out\nout: in\n\t@echo half >$@; " + INTERRUPTIBLE + "\n");
    String blocker =
        shell.out("jobctl submit -H b --exclusive 'echo $$ >blocker; exec sleep 100'").strip();
    lab.pidIn("blocker");
    lab.write("in", "");
    Shell.Started build = make.start("JSH_HOSTS=b exec jmake");
    Wait.until("the recipe waits", () -> shell.out("jobctl jobs").contains("waiting for a slot"));
    long launcher =
        build
            .process()
            .descendants()
            .map(ProcessHandle::pid)
            .filter(pid -> Processes.name(pid).equals("jsh-recipe"))
            .findFirst()
            .orElseThrow();
    Processes.signal("STOP", launcher);
    Wait.until("it is stopped", () -> Processes.state(launcher).equals("T"));
    shell.out("jobctl cancel " + blocker);
    lab.pidIn("pid");
    if (!signalledFirst) {
      Processes.signal("CONT", launcher);
      Wait.until("it has read its frames", () -> Processes.state(launcher).equals("S"));
    }
    build.signalGroup("INT");
    Processes.signal("CONT", launcher);
    build.outcome();
    assertThat(make.run("make -q").status()).isEqualTo(1);
  }

  @Test
  void withNoDaemonItWarnsOnceAndBuildsHere() {
    lab.write("Makefile", "all:\n\t@expr 1\n\t@jmake sub\nsub:\n\t@expr 2\n");
    Shell.Outcome outcome = make.run("JOBD_SOCKET=$PWD/none jmake -s -j1");
    assertThat(outcome.out()).isEqualTo("1\n2\n");
    assertThat(outcome.err())
        .startsWith("jmake: building on this host alone: no jobd")
        .hasLineCount(1);
  }

  @Test
  void worksFromAnOddPath() {
    lab.write("Makefile", "all:\n\t@$(MAKE) sub\nsub:\n\t@printenv JOBD_TYPE\n");
    assertThat(
            make.with("ODD", "my tools (a&b) #1 $x")
                .out("cp -a " + Shell.DIST + " \"$ODD\"; \"./$ODD/bin/jmake\" -s"))
        .isEqualTo("default\n");
  }

  @Test
  void aPreciousFileThatIsSavedByRenameIsKept() {
    lab.write(
        "Makefile",
        ".PRECIOUS: out\nout:\n\t@trap 'echo saved >new; mv new $@; exit 1' INT; echo first >$@; "
            + INTERRUPTIBLE
            + "\n");
    Shell.Started build = make.start("exec jmake");
    lab.pidIn("pid");
    build.signalGroup("INT");
    build.outcome();
    assertThat(lab.read("out")).isEqualTo("saved\n");
  }

  @Test
  void aSimpleLineKeepsExportedFunctionsAndFindsTheDaemonFromAnywhere() {
    lab.write("sub/Makefile", "all:\n\t@bash -c greet\n");
    assertThat(
            make.out(
                "greet() { echo $JOBD_TYPE; }; export -f greet; JOBD_SOCKET=../a/jobd.sock jmake -sC sub"))
        .isEqualTo("default\n");
  }

  @Test
  void aBuildInsideANestedJobDoesNotWaitForTheSlotsOfItsAncestors() {
    lab.write("Makefile", "all:\n\t@printenv JOBD_TYPE\n");
    assertThat(
            make.words(
                "for i in $(seq 6); do jsh -c '"
                    + lab.meeting(6)
                    + "; jsh -H b jmake; sh meet' & done; wait"))
        .hasSize(6);
  }
}
