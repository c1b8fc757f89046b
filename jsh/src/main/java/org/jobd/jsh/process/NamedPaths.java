package org.jobd.jsh.process;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * Guesses which paths a command names. Before and after a job, a network file system is made to
 * refresh each path, so a wrong guess costs one lookup and does no harm.
 */
public final class NamedPaths {
  private static final int MAX_PATHS = 200;
  private static final String SEPARATORS = "\n;&|()<>'\"`=,";
  private static final List<String> OPTIONS =
      List.of("-I", "-L", "-o", "-MF", "-isystem", "-iquote", "@");

  private NamedPaths() {}

  /** Finds possible paths in a program's arguments. In shell lines, blanks separate paths too. */
  public static List<Bytes> of(List<Bytes> words, boolean forShell) {
    List<Bytes> paths = new ArrayList<>();
    String separators = forShell ? SEPARATORS + " \t" : SEPARATORS;
    for (Bytes word : words) {
      String text = word.latin1();
      for (int start = 0, end = 0; end <= text.length() && paths.size() < MAX_PATHS; end++) {
        if (end == text.length() || separators.indexOf(text.charAt(end)) >= 0) {
          add(text.substring(start, end), paths);
          start = end + 1;
        }
      }
    }
    return paths;
  }

  private static void add(String word, List<Bytes> paths) {
    String path = word;
    for (String option : OPTIONS) {
      path = word.startsWith(option) ? word.substring(option.length()) : path;
    }
    if (!path.isEmpty() && path.charAt(0) != '-' && path.length() < Paths.MAX_BYTES) {
      paths.add(new Bytes(path));
    }
  }

  /**
   * Merges two lists without duplicates. Sorting puts the paths of one directory together, so that
   * each directory is refreshed only once.
   */
  public static List<Bytes> sortedUnion(List<Bytes> first, List<Bytes> second) {
    Set<String> sorted = new TreeSet<>();
    first.forEach(path -> sorted.add(path.latin1()));
    second.forEach(path -> sorted.add(path.latin1()));
    sorted.remove("");
    List<Bytes> paths = new ArrayList<>(sorted.size());
    sorted.forEach(path -> paths.add(new Bytes(path)));
    return paths;
  }
}
