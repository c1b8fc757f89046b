package org.jobd.daemon.local;

import java.util.HashMap;
import java.util.Map;
import org.jobd.jsh.wire.ToJob;

/**
 * Learns how fast files reach each host, and compresses them only where the link is slower than
 * that.
 */
final class LinkSpeeds {
  /** Somewhat below the speed of zlib's fastest level. */
  private static final double FAST_BYTES_A_SECOND = 25e6;

  /** A smaller transfer measures the round trip, and gains little. */
  private static final int LARGE_BYTES = 48 << 10;

  /** Busy CPUs make a link look slow now and then, so the best of late is what counts. */
  private static final double DECAY = 0.95;

  /** The files of one job. */
  final class Transfer {
    private final String host;
    private final long beganNanos;
    private long sentBytes;
    private boolean compressing;

    private Transfer(String host, long beganNanos) {
      this.host = host;
      this.beganNanos = beganNanos;
      this.compressing = speeds.getOrDefault(host, 2 * FAST_BYTES_A_SECOND) < FAST_BYTES_A_SECOND;
    }

    /** It stops trying at the first piece that does not shrink. */
    ToJob.Put pack(ToJob.Put piece) {
      ToJob.Put packed = piece;
      if (compressing && piece.data().remaining() >= LARGE_BYTES) {
        packed = piece.deflate();
        compressing = packed.deflated();
      }
      sentBytes += packed.data().remaining();
      return packed;
    }

    /** The last piece has been stored. */
    void end(long nowNanos) {
      if (sentBytes >= LARGE_BYTES) {
        speeds.merge(
            host,
            1e9 * sentBytes / Math.max(1, nowNanos - beganNanos),
            (old, fresh) -> Math.max(DECAY * old, fresh));
      }
    }
  }

  private final Map<String, Double> speeds = new HashMap<>();

  Transfer begin(String host, long nowNanos) {
    return new Transfer(host, nowNanos);
  }
}
