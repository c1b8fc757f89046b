package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random recipes must leave the same tree, output and status in views as under plain make. {@code
 * -Dseeds=N} tries N makefiles in place of the usual few.
 */
class ViewDifferentialIT {
  private static final int RECIPES = 12;

  /** The last names need quotes, and one is not UTF-8. */
  private static final List<String> NAMES =
      List.of(
          "a",
          "b",
          "c",
          "d",
          "d/a",
          "d/b",
          "d/e",
          "d/e/a",
          "n",
          "n/a",
          "l",
          "l/a",
          "'x y'",
          "./-z",
          "\"$(printf '\\377')\"");

  /**
   * Each has two names and a number. Lists are sorted, since a new name's place in one is unknown.
   */
  private static final List<String> COMMANDS =
      List.of(
          "echo %3$s >%1$s",
          "echo %3$s >%1$s",
          "echo %3$s >>%1$s",
          "cat %1$s >%2$s",
          "cat %1$s",
          ": >%1$s",
          "cp %1$s %2$s",
          "cp -a %1$s %2$s",
          "mv %1$s %2$s",
          "mv %1$s %2$s",
          "ln %1$s %2$s",
          "ln -s %1$s %2$s",
          "ln -sfn %1$s %2$s",
          "chmod 7%3$s5 %1$s",
          "rm %1$s",
          "rm -rf %1$s",
          "mkdir %1$s",
          "mkdir -p %1$s",
          "rmdir %1$s",
          "touch %1$s",
          "touch -d 200%3$s-01-01 %1$s",
          "truncate -s %3$s %1$s",
          "ls -A %1$s",
          "readlink %1$s",
          "[ %1$s -ef %2$s ]",
          "find . -printf '%%p %%y %%m\\n' | sort",
          "find . -type f -printf '%%p %%s %%n\\n' | sort");

  private static final String FILES =
      "mkdir -p d/e; echo 1 >a; echo 2 >b; echo 3 >d/a; ln d/a d/b; ln -s d l; echo 4 >'x y'";

  private static ViewLab views;

  @BeforeAll
  static void start() {
    views = new ViewLab("");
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

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 8));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void recipesDoInViewsWhatTheyDoHere(int seed) {
    Random random = new Random(seed);
    StringBuilder makefile =
        new StringBuilder("all: $(addprefix t,$(shell seq " + RECIPES + "))\n");
    for (int target = 1; target <= RECIPES; target++) {
      makefile.append("t").append(target).append(":\n");
      for (int line = 0; line < 3; line++) {
        // Each recipe has a directory and a log of its own, so their order does not matter.
        makefile
            .append("\t@mkdir -p logs; cd $@.dir; { ")
            .append(commands(random).replace("$", "$$"))
            .append("} >../logs/$@.")
            .append(line)
            .append(" 2>&1\n");
      }
      makefile.append("\t@cat logs/$@.2; exit ").append(random.nextInt(8) / 7).append("\n");
    }
    views.lab.write("Makefile", makefile.toString());
    String setup =
        "for n in $(seq " + RECIPES + "); do (mkdir t$n.dir; cd t$n.dir; " + FILES + "); done";
    String rest =
        " -f ../Makefile -k -j6 -Otarget >../out 2>&1; echo $?; sort ../out; find . -type f -mtime +99 -printf '%p %TY\\n' | sort";

    ViewLab.Result here = views.run(setup, "make" + rest);
    String logs = views.root.out("grep -r '' p/logs | sort");
    ViewLab.Result away = views.run(setup, "JSH_TYPE=default jmake" + rest);
    assertThat(views.root.out("grep -r '' p/logs | sort"))
        .as("the logs of %s", makefile)
        .isEqualTo(logs);
    assertThat(away).as("what %s leaves", makefile).isEqualTo(here);
    assertThat(views.history(4 * RECIPES))
        .as("most lines stay in their views")
        .filteredOn(job -> job.get("files").asText().equals("view"))
        .hasSizeGreaterThan(2 * RECIPES);
  }

  private static String commands(Random random) {
    StringBuilder line = new StringBuilder();
    for (int count = 1 + random.nextInt(5); count > 0; count--) {
      line.append(
              pick(COMMANDS, random)
                  .formatted(pick(NAMES, random), pick(NAMES, random), random.nextInt(8)))
          .append("; echo $?; ");
    }
    return line.toString();
  }

  private static String pick(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
