package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks which C file uses which, from the symbols of the compiled files. */
class CStructureIT {
  private static final String COMMON = "jsh/src/main/c/common/*.c";
  private static final String LAUNCHER = "jsh/src/main/c/*.c " + COMMON;
  private static final String SPAWNER = "jobd/src/main/c/{root,supervisor}/*.c " + COMMON;

  private static final String VIEW = "jobd/src/main/c/view/*.c " + COMMON;

  /** All the code that runs as root under --system. */
  private static final String ROOT =
      "jobd/src/main/c/root/*.c jsh/src/main/c/common/{frame,util}.c";

  private record Symbols(List<String> defined, List<String> used) {}

  private static final Map<String, Symbols> SYMBOLS = new HashMap<>();
  private static Shell shell;

  @BeforeAll
  static void compile(@TempDir Path scratch) {
    shell =
        new Shell(scratch, Path.of("..").toAbsolutePath())
            .with("CC", "gcc -D_GNU_SOURCE -Ijsh/src/main/c/common -Ijobd/src/main/c/root")
            .with("OBJECT", scratch.resolve("file.o"));
    for (String file : new TreeSet<>(files(LAUNCHER + " " + SPAWNER + " " + VIEW))) {
      shell.out("$CC -c -o $OBJECT " + file);
      SYMBOLS.put(file, new Symbols(symbols("--defined-only"), symbols("--undefined-only")));
    }
  }

  private static List<String> symbols(String which) {
    return shell.words("nm -gP " + which + " $OBJECT | cut -d' ' -f1");
  }

  private static List<String> files(String patterns) {
    return shell.words("echo " + patterns);
  }

  /** Returns the symbols that one file uses and another defines. */
  private static List<String> uses(String from, String to) {
    return SYMBOLS.get(from).used.stream().filter(SYMBOLS.get(to).defined::contains).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {LAUNCHER, SPAWNER, VIEW})
  void noFilesUseEachOtherInACycle(String program) {
    List<String> left = new ArrayList<>(files(program));
    for (int round = left.size(); round > 0; round--) {
      List<String> others = List.copyOf(left);
      left.removeIf(from -> others.stream().allMatch(to -> uses(from, to).isEmpty()));
    }
    assertThat(left).as("files that are in a cycle, or use one").isEmpty();
  }

  @Test
  void theRootCodeIsUnder700LinesWithItsHeaders() {
    List<String> files = shell.words("$CC -MM " + ROOT + " | grep -oE '\\S+\\.[ch]\\b' | sort -u");
    assertThat(files).containsAll(files(ROOT)).anyMatch(file -> file.endsWith(".h"));
    assertThat(shell.out("cat " + String.join(" ", files)).lines().count()).isLessThan(700);
  }

  @Test
  void theRootCodeCallsTheRestOnlyWhereItHasBecomeTheUser() {
    List<String> root = files(ROOT);
    Set<String> entries = new TreeSet<>();
    for (String to : files(SPAWNER)) {
      if (!root.contains(to)) {
        root.forEach(from -> entries.addAll(uses(from, to)));
      }
    }
    assertThat(entries).containsExactly("remove_if_stale", "run_supervisor");
  }

  /** setfsuid only narrows root's rights to the JVM's, to open a run record. */
  @Test
  void theUserChangesInOnePlaceAndNeverChangesBack() {
    List<String> calls = new ArrayList<>();
    SYMBOLS.forEach(
        (file, symbols) ->
            symbols.used.stream()
                .filter(name -> name.matches("set(e|re|res|fs)?[ug]id"))
                .forEach(name -> calls.add(Path.of(file).getFileName() + " " + name)));
    assertThat(calls)
        .containsExactlyInAnyOrder(
            "account.c setresgid", "account.c setresuid", "record.c setfsuid");
  }
}
