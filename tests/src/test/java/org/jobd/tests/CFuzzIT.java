package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CFuzzIT {
  @Test
  void damagedFramesNeverMakeTheCDecodersStray(@TempDir Path scratch) {
    Shell shell =
        new Shell(scratch, Path.of("..").toAbsolutePath())
            .with("OUT", scratch.resolve("fuzz"))
            .with(
                "CC",
                "gcc -g -D_GNU_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all");
    Machine.needs(
        shell.run("echo 'int main(void) {}' | $CC -xc -o $OUT - && $OUT").status() == 0,
        "gcc's sanitizers");
    shell.out(
        "$CC -Ijsh/src/main/c/common -Ijobd/src/main/c/{root,supervisor} -o $OUT tests/src/test/c/fuzz_frames.c jsh/src/main/c/common/*.c jobd/src/main/c/supervisor/launch.c");
    // A refusal ends the real programs, so what it leaves allocated is no leak.
    assertThat(shell.words("ASAN_OPTIONS=detect_leaks=0 $OUT 1 300000"))
        .as("accepted, refused")
        .hasSize(2)
        .allMatch(count -> Long.parseLong(count) > 10_000);
  }
}
