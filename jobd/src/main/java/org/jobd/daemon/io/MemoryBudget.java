package org.jobd.daemon.io;

/** A limit on the bytes that many buffers hold together, so that they cannot fill the heap. */
public final class MemoryBudget {
  private long freeBytes;

  public MemoryBudget(long bytes) {
    freeBytes = bytes;
  }

  /** Takes all the requested bytes, or takes none and returns false. */
  public boolean tryTake(long bytes) {
    if (bytes > freeBytes) {
      return false;
    }
    freeBytes -= bytes;
    return true;
  }

  public void giveBack(long bytes) {
    freeBytes += bytes;
  }
}
