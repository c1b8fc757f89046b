package org.jobd.jsh.process;

import java.util.function.Predicate;
import org.jobd.jsh.text.Bytes;

/**
 * A process's environment variables, with their order and bytes preserved.
 *
 * @param block {@code NAME=value} entries, each ended by NUL. The two daemons that a job passes
 *     through read only a few variables, so the block is searched and never parsed.
 */
public record Environment(Bytes block) {
  public static final Environment EMPTY = new Environment(Bytes.EMPTY);

  public Environment {
    if (!block.isEmpty() && !block.latin1().endsWith("\0")) {
      throw new IllegalArgumentException("the last variable has no end");
    }
  }

  public boolean has(String name) {
    return find(name) >= 0;
  }

  /** Returns the value, or no bytes if the variable is not set. */
  public Bytes get(String name) {
    int start = find(name);
    return start < 0
        ? Bytes.EMPTY
        : new Bytes(block.latin1().substring(start + name.length() + 1, end(start)));
  }

  public Environment with(String name, String text) {
    return with(name, Bytes.of(text));
  }

  public Environment with(String name, Bytes value) {
    return new Environment(
        new Bytes(without(name).block.latin1().concat(name + '=' + value.latin1() + '\0')));
  }

  /** Sets a variable, or removes it if the value is empty. */
  public Environment withUnlessEmpty(String name, Bytes value) {
    return value.isEmpty() ? without(name) : with(name, value);
  }

  public Environment without(String name) {
    Environment rest = this;
    for (int start; (start = rest.find(name)) >= 0; ) {
      String all = rest.block.latin1();
      rest =
          new Environment(
              new Bytes(all.substring(0, start).concat(all.substring(rest.end(start) + 1))));
    }
    return rest;
  }

  public Environment without(Predicate<String> names) {
    StringBuilder kept = new StringBuilder();
    for (int start = 0; start < block.latin1().length(); start = end(start) + 1) {
      String entry = block.latin1().substring(start, end(start) + 1);
      kept.append(names.test(entry.substring(0, Math.max(0, entry.indexOf('=')))) ? "" : entry);
    }
    return new Environment(new Bytes(kept.toString()));
  }

  private int find(String name) {
    String all = block.latin1();
    String prefix = name.concat("=");
    int start = all.indexOf(prefix);
    while (start > 0 && all.charAt(start - 1) != '\0') {
      start = all.indexOf(prefix, start + 1);
    }
    return start;
  }

  private int end(int start) {
    return block.latin1().indexOf('\0', start);
  }
}
