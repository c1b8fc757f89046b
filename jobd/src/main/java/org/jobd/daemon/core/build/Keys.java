package org.jobd.daemon.core.build;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * Names jobs, files and projects by 64-bit FNV-1a hashes, which take little memory and say nothing
 * about users' files. Two things with one key only cost each other time.
 */
public final class Keys {
  /** The key of nothing. */
  public static final long NONE = 0;

  private static final long OFFSET = 0xcbf29ce484222325L;
  private static final long PRIME = 0x100000001b3L;

  private Keys() {}

  /** Returns the key of a command, or of a build by the words of its jmake. */
  public static long ofCommand(String user, Bytes directory, List<Bytes> words) {
    long key = add(add(OFFSET, user), directory.latin1());
    for (Bytes word : words) {
      key = add(key, word.latin1());
    }
    return key;
  }

  /** The same file has one key from every directory, unless it is reached through a link. */
  static long ofFile(String user, Bytes directory, Bytes path) {
    Deque<String> parts = new ArrayDeque<>();
    for (String part : Paths.resolve(directory, path).latin1().split("/", -1)) {
      if (part.equals("..")) {
        parts.pollLast();
      } else if (!part.isEmpty() && !part.equals(".")) {
        parts.add(part);
      }
    }
    long key = add(OFFSET, user);
    for (String part : parts) {
      key = add(key, part);
    }
    return key;
  }

  /** Returns the key of the line of a recipe that follows the line with this key. */
  static long ofNextLine(long line) {
    return add(line, "\n");
  }

  private static long add(long key, String text) {
    long hash = key;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * PRIME;
    }
    return hash * PRIME; // as if a NUL ended the text
  }
}
