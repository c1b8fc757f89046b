package org.jobd.jsh.text;

/** Path operations that touch no file system, since a path may be another user's or host's. */
public final class Paths {
  public static final int MAX_BYTES = 4096;

  private static final Bytes CURRENT_DIRECTORY = new Bytes(".");

  private Paths() {}

  /** Returns the directory that holds a file. */
  public static Bytes dirname(Bytes file) {
    int slash = file.latin1().lastIndexOf('/');
    return slash < 0
        ? CURRENT_DIRECTORY
        : new Bytes(file.latin1().substring(0, Math.max(1, slash)));
  }

  /** Returns whether the path equals {@code tree} or lies below it. */
  public static boolean isWithin(Bytes path, Bytes tree) {
    String inner = path.latin1();
    String outer = tree.latin1();
    return inner.startsWith(outer)
        && (inner.length() == outer.length()
            || outer.endsWith("/")
            || inner.charAt(outer.length()) == '/');
  }

  /**
   * Resolves a path against a directory. The result is empty if the path is relative and the
   * directory is empty, which stands for a removed directory.
   */
  public static Bytes resolve(Bytes from, Bytes to) {
    if (to.latin1().startsWith("/")) {
      return to;
    }
    return to.isEmpty() || from.isEmpty()
        ? from
        : new Bytes((from.is("/") ? "" : from.latin1()) + "/" + to.latin1());
  }

  /** Returns whether the path is relative, is not empty, and has no {@code ..} component. */
  public static boolean staysInside(Bytes path) {
    return !path.isEmpty()
        && !path.latin1().startsWith("/")
        && !("/" + path.latin1() + "/").contains("/../");
  }

  /** Replaces a file's suffix, or appends the suffix if the name has none. */
  public static Bytes withSuffix(Bytes file, String suffix) {
    String path = file.latin1();
    int dot = path.lastIndexOf('.');
    return new Bytes((dot > path.lastIndexOf('/') ? path.substring(0, dot) : path) + suffix);
  }
}
