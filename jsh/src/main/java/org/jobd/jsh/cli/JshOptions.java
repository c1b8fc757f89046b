package org.jobd.jsh.cli;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.HostNames;

/**
 * jsh's own options, as typed.
 *
 * @param type empty if not given, as are the shell and the directory
 * @param help the text to print instead of running anything
 */
record JshOptions(
    String type,
    Set<String> hosts,
    Bytes shell,
    Bytes directory,
    boolean noStdin,
    boolean verbose,
    Optional<String> help) {
  static final JshOptions NONE =
      new JshOptions("", Set.of(), Bytes.EMPTY, Bytes.EMPTY, false, false, Optional.empty());

  /**
   * Returns the hosts that a pattern names.
   *
   * @param source the option or variable that it came from
   */
  static Set<String> hosts(String source, Bytes pattern) {
    try {
      return new LinkedHashSet<>(HostNames.expand(pattern.toString()));
    } catch (IllegalArgumentException e) {
      throw new UsageException(source + ": " + e.getMessage());
    }
  }
}
