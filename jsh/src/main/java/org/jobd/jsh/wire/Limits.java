package org.jobd.jsh.wire;

/** Sizes that both ends of a connection rely on. frame.h repeats those that C needs. */
public final class Limits {
  /** Arguments plus environment. */
  public static final int REQUEST_BYTES = 8 << 20;

  static final String REQUEST_TOO_LARGE =
      "the arguments and environment are over the limit of 8 MiB; pass some in a file";

  /** A request, and all that travels with it. */
  public static final int FRAME_BYTES = REQUEST_BYTES + (1 << 20);

  /** Linux passes no more: it counts a pointer a word against at most 6 MiB. */
  public static final int WORDS = 700_000;

  /** The most of a stream that one frame carries. */
  public static final int CHUNK_BYTES = 64 << 10;

  private Limits() {}
}
