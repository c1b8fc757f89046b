package org.jobd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WatchTest {
  @Test
  void anEditCountsOnceAndOnlyWhenTheFileHasSettled(@TempDir Path folder) throws IOException {
    Layout layout = Layout.inDirectory(folder, false);
    Watch watch = new Watch(layout);
    assertThat(watch.edited()).isFalse();
    Files.writeString(layout.hosts(), "");
    assertThat(watch.edited()).isFalse();
    Files.writeString(layout.hosts(), "a\n");
    assertThat(List.of(watch.edited(), watch.edited(), watch.edited()))
        .containsExactly(false, true, false);
  }
}
