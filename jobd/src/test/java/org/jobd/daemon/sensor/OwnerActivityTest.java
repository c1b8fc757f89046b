package org.jobd.daemon.sensor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnerActivityTest {
  @TempDir Path root;
  private long now;

  private void process(int pid, String name, int parent, int terminal, long ticks)
      throws IOException {
    Files.writeString(
        Files.createDirectories(root.resolve("proc/" + pid)).resolve("stat"),
        pid
            + " ("
            + name
            + ") S "
            + parent
            + " 1 1 "
            + terminal
            + " 0 0 0 0 0 0 "
            + ticks
            + " 0 0 0 20 0\n");
  }

  private void type(int terminal) throws IOException {
    Path device =
        Files.write(
            Files.createDirectories(root.resolve("dev/pts")).resolve(Integer.toString(terminal)),
            new byte[0]);
    Files.setAttribute(device, "lastAccessTime", FileTime.fromMillis(now));
  }

  private boolean seen(OwnerActivity activity) throws IOException {
    return activity.checkActive(now += 1000);
  }

  @Test
  void onlyWhatIsNotOursCounts() throws IOException {
    OwnerActivity activity = new OwnerActivity(root);
    process(1, "init", 0, 0, 0);
    process(10, "jobd-spawn", 1, 0, 0);
    process(11, "cc1", 10, 136 << 8, 0);
    process(20, "a) b", 1, 136 << 8 | 1, 5000);
    type(0);
    type(1);
    assertThat(seen(activity)).isFalse();

    process(11, "cc1", 10, 136 << 8, 100);
    process(20, "a) b", 1, 136 << 8 | 1, 5010);
    type(0);
    assertThat(seen(activity)).as("a busy job, typed at, on an idle desktop").isFalse();

    type(1);
    assertThat(List.of(seen(activity), seen(activity))).containsExactly(true, false);

    process(21, "game", 20, 0, 80);
    assertThat(List.of(seen(activity), seen(activity))).containsExactly(true, false);
  }
}
