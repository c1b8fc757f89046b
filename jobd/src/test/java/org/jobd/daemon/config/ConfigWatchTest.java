package org.jobd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigWatchTest {
  @Test
  void anEditCountsOnceAndOnlyWhenTheFileHasSettled(@TempDir Path folder) throws IOException {
    DaemonPaths paths = DaemonPaths.inDirectory(folder, false);
    ConfigWatch watch = new ConfigWatch(paths);
    assertThat(watch.pollForEdit()).isFalse();
    Files.writeString(paths.hosts(), "");
    assertThat(watch.pollForEdit()).isFalse();
    Files.writeString(paths.hosts(), "a\n");
    assertThat(List.of(watch.pollForEdit(), watch.pollForEdit(), watch.pollForEdit()))
        .containsExactly(false, true, false);
  }
}
