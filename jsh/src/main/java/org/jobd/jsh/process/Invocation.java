package org.jobd.jsh.process;

import java.util.List;
import java.util.Map;
import org.jobd.jsh.text.Bytes;

/**
 * A launcher's description of its own process.
 *
 * @param directory the working one; its path is empty if it has been removed
 * @param ignoredSignals bit N is set if signal N is ignored
 * @param parent the parent process's name
 * @param pipes the inode behind each inherited pipe above stderr, by descriptor
 */
public record Invocation(
    List<Bytes> argv,
    Environment environment,
    Directory directory,
    int umask,
    int ignoredSignals,
    Stdio stdio,
    Bytes parent,
    Map<Integer, Long> pipes) {

  /** What is behind a descriptor. The order is the protocol's. */
  public enum FileKind {
    CLOSED,
    DEV_NULL,
    REGULAR,
    PIPE,
    SOCKET,
    TERMINAL,
    OTHER
  }

  /**
   * The first three descriptors.
   *
   * @param merged stdout and stderr are one file
   * @param captured stdout is a pipe, and not the parent's own stdout
   */
  public record Stdio(
      FileKind stdin,
      FileKind stdout,
      FileKind stderr,
      boolean merged,
      boolean captured,
      TerminalSize window) {}

  public Invocation {
    if (argv.isEmpty()) {
      throw new IllegalArgumentException("the program has no name");
    }
    argv = List.copyOf(argv);
    pipes = Map.copyOf(pipes);
  }

  /** Returns the name that the launcher was called by. */
  public String name() {
    return argv.get(0).basename().latin1();
  }

  public List<Bytes> arguments() {
    return argv.subList(1, argv.size());
  }

  /** Returns whether some make is among the caller's ancestors. */
  public boolean underMake() {
    return environment.has("MAKELEVEL");
  }

  public Invocation with(Environment other) {
    return new Invocation(argv, other, directory, umask, ignoredSignals, stdio, parent, pipes);
  }
}
