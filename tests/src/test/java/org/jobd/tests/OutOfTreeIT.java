package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Host b shares the build folder, but has older sources of its own at the same path. */
class OutOfTreeIT {
  private static Lab lab;
  private static Shell shell;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("ninja", "ccache");
    lab = new Lab("ab", "");
    Path sources = lab.root.resolve("src");
    lab.on("a").out("mkdir " + sources);
    lab.hide("b", sources);
    shell = lab.up().on("a").with("S", sources).with("JSH_HOSTS", "b");
    Machine.needs(lab.host("a").sees("b").path("views").asBoolean(), "user namespaces and FUSE");
    shell.out("jsh -H b -C / -c 'echo old >$S/v.h'; echo new >$S/v.h");
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      cd SOURCES && cat v.h >$$OLDPWD/out
      gcc -E -P -isystem SOURCES t.c -o out
      gcc -E -P @options t.c -o out
      ccache gcc -S -I SOURCES -Dnew='int new;' -Dold='int old;' -c t.c -o out
      ccache gcc @options -Dnew='int new;' -Dold='int old;' -c t.c -o out
      """)
  void aLineOfNinjasReadsTheCallersSources(String line) {
    lab.write("t.c", "#include <v.h>\n");
    lab.write(
        "build.ninja",
        "rule run\n  command = "
            + line.replace("SOURCES", lab.root.resolve("src").toString())
            + "\nbuild out: run\n");
    shell.out("echo -I$S >options; rm -f out; jmake");
    assertThat(lab.read("out")).contains("new").doesNotContain("old");
  }
}
