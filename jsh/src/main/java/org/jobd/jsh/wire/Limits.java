package org.jobd.jsh.wire;

/** Sizes that both ends of a connection rely on. frame.h and launcher.h repeat them for C. */
public final class Limits {
  /** The limit on a command's arguments plus its environment. */
  public static final int MAX_REQUEST_BYTES = 8 << 20;

  static final String REQUEST_TOO_LARGE =
      "the arguments and environment are over the limit of 8 MiB; pass some in a file";

  /** Leaves room for the largest request and the other fields of its frame. */
  public static final int MAX_FRAME_BYTES = MAX_REQUEST_BYTES + (1 << 20);

  /** Linux allows no more arguments: it counts one pointer per word against at most 6 MiB. */
  public static final int MAX_WORDS = 700_000;

  /** The most bytes of a stream that one frame carries. */
  public static final int CHUNK_BYTES = 64 << 10;

  private Limits() {}
}
