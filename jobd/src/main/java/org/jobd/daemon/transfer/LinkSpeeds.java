package org.jobd.daemon.transfer;

import java.util.HashMap;
import java.util.Map;
import org.jobd.jsh.wire.ToJob;

/**
 * Estimates how fast files reach each host, and compresses them only if the link is slower than
 * compression. Only uncompressed transfers are timed, because compression itself slows a transfer.
 */
public final class LinkSpeeds {
  /** Somewhat below the speed of zlib's fastest level. */
  private static final double FAST_BYTES_PER_SECOND = 25e6;

  /** A smaller transfer mostly measures latency, and gains little from compression. */
  private static final int LARGE_BYTES = 48 << 10;

  /**
   * Busy CPUs and a cold JVM make a link look slow, so the estimate is the best recent speed. The
   * estimate decays by half for every this many bytes sent.
   */
  private static final double HALF_LIFE_BYTES = 2e6;

  /** After this many compressed transfers, an uncompressed one measures the link again. */
  private static final int MAX_COMPRESSED_IN_A_ROW = 16;

  private static final class Estimate {
    double bytesPerSecond = 2 * FAST_BYTES_PER_SECOND;
    int compressedInARow;
  }

  /** Times, and perhaps compresses, the upload of one job's files. */
  static final class Measurement {
    private final Estimate estimate;
    private final long beganNanos;
    private long sentBytes;
    private boolean compressing;
    private boolean compressed;

    private Measurement(Estimate estimate, long beganNanos) {
      this.estimate = estimate;
      this.beganNanos = beganNanos;
      this.compressing =
          estimate.bytesPerSecond < FAST_BYTES_PER_SECOND
              && estimate.compressedInARow < MAX_COMPRESSED_IN_A_ROW;
    }

    /** Compression stops at the first piece that does not shrink. */
    ToJob.Put compressIfUseful(ToJob.Put piece) {
      ToJob.Put packed = piece;
      if (compressing && piece.data().remaining() >= LARGE_BYTES) {
        packed = piece.deflate();
        compressing = packed.deflated();
        compressed |= compressing;
      }
      sentBytes += packed.data().remaining();
      return packed;
    }

    /** Called when the host has stored the last piece. */
    void end(long nowNanos) {
      if (compressed) {
        estimate.compressedInARow++;
      } else if (sentBytes >= LARGE_BYTES) {
        estimate.compressedInARow = 0;
        estimate.bytesPerSecond =
            Math.max(
                estimate.bytesPerSecond * Math.pow(0.5, sentBytes / HALF_LIFE_BYTES),
                1e9 * sentBytes / Math.max(1, nowNanos - beganNanos));
      }
    }
  }

  private final Map<String, Estimate> estimates = new HashMap<>();

  Measurement begin(String host, long nowNanos) {
    return new Measurement(estimates.computeIfAbsent(host, unknown -> new Estimate()), nowNanos);
  }
}
