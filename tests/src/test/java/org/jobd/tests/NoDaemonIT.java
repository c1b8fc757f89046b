package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no daemon, jsh runs a compiler here and nothing else. */
class NoDaemonIT {
  private Shell shell;

  @BeforeEach
  void haveNoDaemon(@TempDir Path folder) {
    shell = new Shell(folder, folder).with("JOBD_SOCKET", folder.resolve("none"));
  }

  private Shell.Outcome call(String words) {
    String program = words.substring(words.indexOf("./"));
    return shell.run("ln -s /bin/echo " + program + "; jsh " + words + " 'a  b'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "./cc",
        "./clang++-18",
        "./aarch64-linux-gnu-gcc-12.2",
        "-t gcc ./c++",
        "./rustc",
        "./x86_64-w64-mingw32-gcc-posix"
      })
  void aCompilerRuns(String words) {
    assertThat(call(words)).isEqualTo(new Shell.Outcome(0, "a  b\n", ""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"./tool", "./acc", "./clang-tidy", "-t gcc ./tool", "-H b ./gcc"})
  void anyOtherCallFails(String words) {
    Shell.Outcome outcome = call(words);
    assertThat(outcome.status()).isEqualTo(255);
    assertThat(outcome.err()).contains("no jobd at");
  }
}
