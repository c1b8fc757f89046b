package org.jobd.daemon.core.admission;

import java.util.ArrayList;
import java.util.List;

/**
 * Keeps jobs that are expected to take much memory from running here together. An expectation is a
 * guess, so a job that has the host's memory to itself always fits.
 */
final class ExpectedMemory {
  private final List<Long> claims = new ArrayList<>();
  private long claimedBytes;
  private long mostClaimedSinceSample;
  private long usableBytes;

  ExpectedMemory(long freeBytes) {
    usableBytes = freeBytes;
  }

  /** Returns the memory that the claims may add up to. */
  long usableBytes() {
    return usableBytes;
  }

  /**
   * The claiming jobs hold anything from none to all of their claims, which bounds the estimate.
   */
  void sample(long freeBytes) {
    usableBytes = Math.min(Math.max(usableBytes, freeBytes), freeBytes + mostClaimedSinceSample);
    mostClaimedSinceSample = claimedBytes;
  }

  void claim(long bytes) {
    if (bytes > 0) {
      claims.add(bytes);
      claimedBytes += bytes;
      mostClaimedSinceSample = Math.max(mostClaimedSinceSample, claimedBytes);
    }
  }

  void release(long bytes) {
    if (bytes > 0) {
      claims.remove(Long.valueOf(bytes));
      claimedBytes -= bytes;
    }
  }

  boolean fits(long bytes) {
    return bytes == 0 || claims.isEmpty() || claimedBytes + bytes <= usableBytes;
  }

  /**
   * Returns whether a job may pass an older one that does not fit. It may if the older one would
   * still fit once the jobs of its own size or more have ended.
   */
  boolean mayPass(long bytes, long waitingBytes) {
    long smallerBytes =
        claims.stream().filter(claim -> claim < waitingBytes).mapToLong(claim -> claim).sum();
    return bytes == 0 || smallerBytes + bytes + waitingBytes <= usableBytes;
  }
}
