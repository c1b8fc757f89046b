package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a build learns from its earlier runs. Orders are checked, and never times. */
@ParameterizedClass
@ValueSource(strings = {"make", "MAKE_4_4"})
class HistoryIT {
  /** Each line notes how many lines run with it. */
  private static final String COUNTING =
      "touch on.$@; ls on.* | wc -l >>counts; sleep 0.3; rm on.$@";

  private static Lab lab;

  @Parameter String which;
  private Shell shell;

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "slots = 1\nmemory = 500M").up();
  }

  @BeforeEach
  void chooseMake() {
    String program = which.equals("make") ? which : System.getenv(which);
    Machine.needs(program != null, "GNU Make 4.4, named by MAKE_4_4");
    shell = lab.on("a").with("JMAKE_MAKE", program);
  }

  @AfterEach
  void reset() {
    lab.reset();
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  /** The first two jobs hold both slots until all the others are waiting. */
  private List<String> orderOfStarts(String goal, int jobs) {
    shell.out("rm -f log go");
    Shell.Started build = shell.start("jmake -s " + goal);
    Wait.until("every job has come", () -> shell.json("jobctl jobs --json").size() == jobs);
    lab.write("go", "");
    assertThat(build.outcome().status()).isZero();
    return lab.read("log").lines().toList();
  }

  private static String recipe(String more) {
    return "\n\t@echo $@ >>log; until [ -e go ]; do sleep 0.02; done; " + more + "\n";
  }

  @Test
  void theStartOfALongPathGoesFirstAlsoAfterARestart() {
    String goal = "path-" + which;
    lab.write(
        "Makefile",
        ("G: G1 G2 G3 G4 G5 G6 G7 G8 Gend\nGend: Gstart"
                + recipe("sleep 4")
                + "G1 G2 G3 G4 G5 G6 G7 G8 Gstart:"
                + recipe(""))
            .replace("G", goal));
    assertThat(orderOfStarts(goal, 9).indexOf(goal + "start")).isGreaterThan(5);

    lab.host("a").daemon.signal("TERM");
    lab.host("a").daemon.outcome();
    lab.host("a").start();
    lab.awaitUp();
    assertThat(orderOfStarts(goal, 9).indexOf(goal + "start")).isLessThan(4);
  }

  @Test
  void withNoHistoryTheLargestInputGoesFirst() {
    shell.out("for n in 1 2 3 4 5 6 7 8; do echo >$n.in; done; head -c 900000 /dev/zero >big.in");
    lab.write(
        "Makefile",
        "all: $(addsuffix ." + which + ",1 2 3 4 5 6 7 8 big)\n%." + which + ": %.in" + recipe(""));
    assertThat(orderOfStarts("all", 9).indexOf("big." + which)).isLessThan(4);
  }

  private int mostAtOnce() {
    return lab.read("counts")
        .lines()
        .mapToInt(line -> Integer.parseInt(line.strip()))
        .max()
        .orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"JSH_TYPE = local", "SHELL = nice /bin/sh", "# /dev/fd/9"})
  void aRaisedJobCountDoesNotReachLinesThatRunHere(String setting) {
    lab.write(
        "Makefile",
        setting
            + "\nall: $(addprefix t,$(shell seq 12))\nt%:\n\t@"
            + COUNTING
            + (setting.startsWith("#") ? "; : /dev/fd/9" : "")
            + "\n");
    shell.out("jmake");
    assertThat(lab.read("counts")).hasLineCount(12);
    assertThat(mostAtOnce()).as("two slots and two more").isLessThanOrEqualTo(4);
  }

  @Test
  void aJobCountThatIsGivenStands() {
    lab.write(
        "Makefile",
        "JSH_TYPE = local\nall: $(addprefix t,$(shell seq 12))\nt%:\n\t@" + lab.meeting(12) + "\n");
    shell.out("jmake -j12");
    assertThat(lab.read("met")).hasLineCount(12);
  }

  @Test
  void aSubMakeThatBuildsHereGetsTheUsualJobCount() {
    lab.write(
        "Makefile",
        "all:\n\t@unset MAKEFILES; $(MAKE) -s sub\nsub:\n\t@echo $(filter -j%,$(MAKEFLAGS))\n");
    assertThat(shell.out("jmake")).isEqualTo("-j4\n");
  }
}
