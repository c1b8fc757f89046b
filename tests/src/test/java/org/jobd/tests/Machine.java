package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.security.auth.module.UnixSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What some tests need of the machine. They skip without it, except in CI, where they fail. */
final class Machine {
  private Machine() {}

  static void needsRoot() {
    needs(new UnixSystem().getUid() == 0, "root");
  }

  static void needsPrograms(String... names) {
    for (String name : names) {
      needs(
          Stream.of(System.getenv("PATH").split(":"))
              .anyMatch(folder -> Files.isExecutable(Path.of(folder, name))),
          name + " on the PATH");
    }
  }

  /** Returns the folder that has Ninja 1.13 and CMake 3.29, or later ones. */
  static Path newBuildTools() {
    String folder = System.getenv("NEW_BUILD_TOOLS");
    needs(folder != null, "Ninja 1.13 and CMake 3.29, in the folder that NEW_BUILD_TOOLS names");
    return Path.of(folder);
  }

  static void needs(boolean present, String what) {
    if ("true".equals(System.getenv("CI"))) {
      assertThat(present).as("CI has " + what).isTrue();
    }
    assumeTrue(present, "this test needs " + what);
  }
}
