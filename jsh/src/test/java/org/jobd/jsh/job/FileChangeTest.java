package org.jobd.jsh.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileChangeTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "relative",
        "/a/../b",
        "/a/..",
        "/a/./b",
        "/a//b",
        "/a/",
        "/a\0b",
        "/proc/self/cwd/x",
        "/sys"
      })
  void aPathThatNoViewCouldHaveWrittenIsRefused(String path) {
    assertThatThrownBy(() -> FileChange.of(FileChange.Action.CREATE, path, 0))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/a", "/a/..b", "/process", "/a b/\n"})
  void anyOtherPathIsTaken(String path) {
    assertThat(FileChange.of(FileChange.Action.TOUCH, path, 0).changedPath())
        .contains(new Bytes(path));
  }
}
