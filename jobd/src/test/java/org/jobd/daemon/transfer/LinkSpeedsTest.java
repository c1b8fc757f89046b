package org.jobd.daemon.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToJob;
import org.junit.jupiter.api.Test;

class LinkSpeedsTest {
  private final LinkSpeeds speeds = new LinkSpeeds();
  private final ToJob.Put text =
      new ToJob.Put(Bytes.of("a"), false, false, UTF_8.encode("int x;\n".repeat(8000)));

  /** Sends 560 kB so many times, and returns how often they were compressed. */
  private int carry(String host, int times, long millis) {
    int compressed = 0;
    for (int time = 0; time < times; time++) {
      LinkSpeeds.Measurement transfer = speeds.begin(host, 0);
      compressed += transfer.compressIfUseful(text).deflated() ? 1 : 0;
      for (int piece = 1; piece < 10; piece++) {
        transfer.compressIfUseful(text);
      }
      transfer.end(1_000_000 * millis);
    }
    return compressed;
  }

  @Test
  void aSlowStartDoesNotMakeALinkSlowAndOneThatRecoversIsNoticed() {
    assertThat(carry("b", 2, 500) + carry("b", 20, 5)).isZero();
    assertThat(carry("b", 100, 500)).isGreaterThan(80);
    assertThat(carry("b", 17, 5)).isPositive();
    assertThat(carry("b", 20, 5)).isZero();
  }

  @Test
  void onlyWhatShrinksIsCompressedAndOnlyForASlowLink() {
    carry("near", 5, 1);
    carry("far", 5, 100);
    assertThat(speeds.begin("near", 0).compressIfUseful(text)).isSameAs(text);
    ToJob.Put packed = speeds.begin("far", 0).compressIfUseful(text);
    assertThat(packed.data().remaining()).isLessThan(1000);
    assertThat(packed.inflate()).isEqualTo(text);

    byte[] noise = new byte[56_000];
    new Random(1).nextBytes(noise);
    assertThat(
            speeds
                .begin("far", 0)
                .compressIfUseful(
                    new ToJob.Put(Bytes.of("a"), false, false, ByteBuffer.wrap(noise)))
                .deflated())
        .isFalse();
  }
}
