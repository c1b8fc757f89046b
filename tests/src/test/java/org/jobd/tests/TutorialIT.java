package org.jobd.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Types the {@code console} blocks of docs/tutorial.md into one shell, and compares what each
 * command prints with the page. The built product stands in for the tutorial's {@code ./install},
 * which {@link PackagesIT} tests.
 */
class TutorialIT {
  private static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```console( varies)?\n(.*?)^```$");

  /** A line with the prompt "$ ", any more with the prompt "> ", and then the output. */
  private static final Pattern STEP =
      Pattern.compile("(?m)^(\\$ .*\n(?:> .*\n)*)((?:(?!\\$ ).*\n)*)");

  private static final String END_OF_STEP = "--- end of step ---\n";

  /** One command, and the output that the page shows for it. */
  private record Step(String command, String output, boolean varies) {
    /** Returns shell code that runs the command, and exits if the command fails. */
    String script() {
      return "{\n" + command + "} 2>&1 || exit\nprintf %s '" + END_OF_STEP + "'\n";
    }

    void check(String printed) {
      if (varies) {
        assertThat(shape(printed)).as(command).containsExactlyInAnyOrderElementsOf(shape(output));
      } else {
        assertThat(printed.replaceAll("(?m) +$", "")).as(command).isEqualTo(output);
      }
    }
  }

  private final Path home = Disk.scratch();
  private final Shell shell = new Shell(home, REPOSITORY);

  @AfterEach
  void stop() {
    shell.killAll();
    shell.run("jobd down");
    Disk.remove(home);
  }

  /** Returns the lines of an output without its figures and the widths of its columns. */
  private static List<String> shape(String output) {
    return output
        .lines()
        .map(line -> line.replaceAll("[-+]?[0-9][0-9.]*[MGT]?", "N").replaceAll(" +", " ").strip())
        .toList();
  }

  private static Stream<Step> steps(MatchResult block) {
    boolean varies = block.group(1) != null;
    return STEP.matcher(block.group(2))
        .results()
        .map(step -> new Step(step.group(1).replaceAll("(?m)^[$>] ", ""), step.group(2), varies));
  }

  @Test
  void everyCommandPrintsWhatThePageShows() {
    String page = Disk.read(REPOSITORY.resolve("docs/tutorial.md"));
    List<Step> steps = BLOCK.matcher(page).results().flatMap(TutorialIT::steps).toList();
    assertThat(steps)
        .as("a step for each prompt on the page")
        .isNotEmpty()
        .hasSize((int) page.lines().filter(line -> line.strip().startsWith("$ ")).count());

    Shell.Outcome session = shell.run(steps.stream().map(Step::script).collect(joining()));
    assertThat(session.status())
        .as("the status after:%n%s%s", session.out(), session.err())
        .isZero();
    String[] printed = session.out().split(END_OF_STEP, -1);
    for (int i = 0; i < steps.size(); i++) {
      steps.get(i).check(printed[i]);
    }
  }
}
