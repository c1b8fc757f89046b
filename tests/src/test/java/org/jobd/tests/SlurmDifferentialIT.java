package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each script in src/test/resources/slurm runs on a real Slurm and on jobd, and the two must agree.
 */
class SlurmDifferentialIT {
  private static final Path SCRIPTS = Path.of("src/test/resources/slurm").toAbsolutePath();

  /** Ids differ in length, and so in the blanks that align them. */
  private static final Pattern ID =
      Pattern.compile("(?m)(?:^ *)?(?<![0-9])([0-9]{8}|[12][0-9]{9})(?![0-9])");

  private static Lab lab;
  private static Rival slurm;

  @BeforeAll
  static void start() {
    lab = new Lab(List.of("node1", "node2"), "slots = 4", "").start();
    slurm = Rival.slurm(lab, 2);
    lab.awaitUp();
  }

  @AfterAll
  static void stop() {
    try {
      if (slurm != null) {
        slurm.close();
      }
    } finally {
      lab.close();
    }
  }

  @AfterEach
  void reset() {
    slurm.slurmShell().out("scancel --me");
    lab.slurmOn("node1").out("scancel --me");
    lab.reset();
  }

  static Stream<String> scripts() {
    return Stream.of(SCRIPTS.toFile().list()).filter(name -> name.endsWith(".sh")).sorted();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("scripts")
  void outputsFilesAndStatusesAgree(String script) {
    Shell.Started real = start(slurm.slurmShell(), "real", script);
    Shell.Started ours = start(lab.slurmOn("node1"), "ours", script);
    String expected = withIdsNumbered(real.outcome().out());
    assertThat(expected).contains("\nstatus 0\n").hasSizeGreaterThan(50);
    assertThat(withIdsNumbered(ours.outcome().out()))
        .as("stderr: %s", ours.outcome().err())
        .isEqualTo(expected);
  }

  /** Runs a script, and then prints its status and every file that it has left. */
  private static Shell.Started start(Shell shell, String folder, String script) {
    return shell
        .with("SCRIPT", SCRIPTS.resolve(script))
        .start(
            """
            mkdir %1$s && cd %1$s && sh "$SCRIPT"
            printf '\\nstatus %%s\\n' $?
            find . -type f | sort | while read -r file; do echo "== $file"; cat "$file"; done
            """
                .formatted(folder));
  }

  private static String withIdsNumbered(String text) {
    List<String> ids = ID.matcher(text).results().map(id -> id.group(1)).distinct().toList();
    return ID.matcher(text).replaceAll(id -> "ID" + ids.indexOf(id.group(1)));
  }
}
