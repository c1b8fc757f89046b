package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.wire.ToJob;
import org.junit.jupiter.api.Test;

class LinkSpeedsTest {
  private final LinkSpeeds speeds = new LinkSpeeds();
  private final ToJob.Put text =
      new ToJob.Put(Bytes.of("a"), false, false, UTF_8.encode("int x;\n".repeat(8000)));

  private void carry(String host, long millis) {
    LinkSpeeds.Transfer transfer = speeds.begin(host, 0);
    transfer.pack(text);
    transfer.end(1_000_000 * millis);
  }

  @Test
  void onlyWhatShrinksIsCompressedAndOnlyForASlowLink() {
    carry("near", 1);
    carry("near", 100);
    carry("far", 100);
    assertThat(speeds.begin("near", 0).pack(text)).isSameAs(text);
    ToJob.Put packed = speeds.begin("far", 0).pack(text);
    assertThat(packed.data().remaining()).isLessThan(1000);
    assertThat(packed.inflate()).isEqualTo(text);

    byte[] noise = new byte[56_000];
    new Random(1).nextBytes(noise);
    assertThat(
            speeds
                .begin("far", 0)
                .pack(new ToJob.Put(Bytes.of("a"), false, false, ByteBuffer.wrap(noise)))
                .deflated())
        .isFalse();
  }
}
