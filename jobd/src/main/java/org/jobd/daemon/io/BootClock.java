package org.jobd.daemon.io;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * CLOCK_BOOTTIME, which the supervisors read too. Unlike the JVM's own clock it goes on while the
 * machine is suspended, as the clocks of the other hosts do, so a lease cannot outlast a sleep.
 *
 * <p>A native call costs more than the JVM's two clocks together. It is made only when those have
 * moved apart, which they do in every suspension.
 */
public final class BootClock {
  private static final int CLOCK_BOOTTIME = 7;
  private static final long MAX_DRIFT_MILLIS = 50;

  /** How far the wall clock and the boot clock are ahead of the JVM's monotonic one. */
  private record Offsets(long wallMillis, long bootMillis) {}

  private static volatile @Nullable Offsets offsets;

  private static final class Libc {
    static {
      Native.register(Libc.class, Platform.C_LIBRARY_NAME);
    }

    static native int clock_gettime(int clock, Pointer time);
  }

  private BootClock() {}

  /**
   * Until this is called the clock is the monotonic one, which spares short commands loading JNA.
   */
  public static synchronized void countSuspensions() {
    try (Memory time = new Memory(2L * Native.LONG_SIZE)) {
      Libc.clock_gettime(CLOCK_BOOTTIME, time);
      long monotonicNanos = System.nanoTime();
      long bootNanos =
          time.getNativeLong(0).longValue() * 1_000_000_000
              + time.getNativeLong(Native.LONG_SIZE).longValue();
      Offsets before = offsets;
      offsets =
          new Offsets(
              System.currentTimeMillis() - monotonicNanos / 1_000_000,
              Math.max(
                  (bootNanos - monotonicNanos) / 1_000_000,
                  before == null ? Long.MIN_VALUE : before.bootMillis));
    }
  }

  static long millis() {
    long monotonic = System.nanoTime() / 1_000_000;
    Offsets known = offsets;
    if (known == null) {
      return monotonic;
    }
    if (Math.abs(System.currentTimeMillis() - monotonic - known.wallMillis) <= MAX_DRIFT_MILLIS) {
      return monotonic + known.bootMillis;
    }
    countSuspensions();
    return millis();
  }
}
