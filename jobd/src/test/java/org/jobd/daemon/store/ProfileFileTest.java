package org.jobd.daemon.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.core.build.BuildProfile;
import org.jobd.daemon.core.build.JobProfile;
import org.jobd.daemon.core.build.Profiles;
import org.jobd.daemon.io.EventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileFileTest {
  private static final Profiles.Snapshot STORED =
      new Profiles.Snapshot(
          List.of(Map.entry(-1L, new JobProfile(2, 3, 4, -5, 6))),
          List.of(Map.entry(-7L, new BuildProfile(8, 9, 10, -11))));

  @TempDir Path state;

  private Profiles.Snapshot read() throws IOException {
    EventLoop loop = new EventLoop();
    Profiles profiles = new Profiles();
    ProfileFile file = new ProfileFile(loop, state, profiles);
    file.open();
    file.close(EventLoop.millis() + 60_000);
    loop.stop();
    loop.run();
    return profiles.snapshot();
  }

  @Test
  void whatIsWrittenIsReadBackAndAFileThatIsCutShortIsIgnored() throws IOException {
    new ProfileFile(new EventLoop(), state, new Profiles()).write(STORED);
    assertThat(read()).isEqualTo(STORED);

    byte[] whole = Files.readAllBytes(state.resolve("profiles"));
    for (int length : List.of(0, 3, 20, whole.length - 1)) {
      Files.write(state.resolve("profiles"), Arrays.copyOf(whole, length));
      assertThat(read().jobs()).isEmpty();
    }
  }
}
