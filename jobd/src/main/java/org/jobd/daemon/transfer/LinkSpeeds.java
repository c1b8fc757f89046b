package org.jobd.daemon.transfer;

import java.util.HashMap;
import java.util.Map;
import org.jobd.jsh.wire.ToJob;

/**
 * Learns how fast files reach each host, and compresses them only where the link is slower than
 * that. A compressed transfer is slowed by its own compression, so only plain ones are timed.
 */
public final class LinkSpeeds {
  /** Somewhat below the speed of zlib's fastest level. */
  private static final double FAST_BYTES_A_SECOND = 25e6;

  /** A smaller transfer measures the round trip, and gains little. */
  private static final int LARGE_BYTES = 48 << 10;

  /**
   * Busy CPUs and a cold JVM make a link look slow, so the best speed of late is what counts. It
   * fades by half over this many bytes.
   */
  private static final double HALF_LIFE_BYTES = 2e6;

  /** After so many compressed transfers, a plain one finds out whether the link is still slow. */
  private static final int RUN = 16;

  private static final class Link {
    double bytesASecond = 2 * FAST_BYTES_A_SECOND;
    int compressedInARow;
  }

  /** The files of one job. */
  static final class Measurement {
    private final Link link;
    private final long beganNanos;
    private long sentBytes;
    private boolean compressing;
    private boolean compressed;

    private Measurement(Link link, long beganNanos) {
      this.link = link;
      this.beganNanos = beganNanos;
      this.compressing = link.bytesASecond < FAST_BYTES_A_SECOND && link.compressedInARow < RUN;
    }

    /** It stops trying at the first piece that does not shrink. */
    ToJob.Put pack(ToJob.Put piece) {
      ToJob.Put packed = piece;
      if (compressing && piece.data().remaining() >= LARGE_BYTES) {
        packed = piece.deflate();
        compressing = packed.deflated();
        compressed |= compressing;
      }
      sentBytes += packed.data().remaining();
      return packed;
    }

    /** The last piece has been stored. */
    void end(long nowNanos) {
      if (compressed) {
        link.compressedInARow++;
      } else if (sentBytes >= LARGE_BYTES) {
        link.compressedInARow = 0;
        link.bytesASecond =
            Math.max(
                link.bytesASecond * Math.pow(0.5, sentBytes / HALF_LIFE_BYTES),
                1e9 * sentBytes / Math.max(1, nowNanos - beganNanos));
      }
    }
  }

  private final Map<String, Link> links = new HashMap<>();

  Measurement begin(String host, long nowNanos) {
    return new Measurement(links.computeIfAbsent(host, unknown -> new Link()), nowNanos);
  }
}
