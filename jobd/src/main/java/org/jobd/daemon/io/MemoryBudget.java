package org.jobd.daemon.io;

/** Bytes that many buffers share, so that together they cannot outgrow the heap. */
public final class MemoryBudget {
  private long freeBytes;

  public MemoryBudget(long bytes) {
    freeBytes = bytes;
  }

  /** Takes all of it or none. */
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
