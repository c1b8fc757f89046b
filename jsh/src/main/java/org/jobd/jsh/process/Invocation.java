package org.jobd.jsh.process;

import java.util.List;
import java.util.Map;
import org.jobd.jsh.text.Bytes;

/**
 * How a command was called, as reported by its launcher: the native program behind jsh, jmake and
 * jobctl.
 *
 * @param directory the working directory; its path is empty if the directory has been removed
 * @param ignoredSignals bit N is set if signal N is ignored
 * @param pipes the inode behind each inherited pipe above stderr, by descriptor
 */
public record Invocation(
    List<Bytes> argv,
    Environment environment,
    Directory directory,
    int umask,
    int ignoredSignals,
    Stdio stdio,
    Bytes parentName,
    Map<Integer, Long> pipes) {

  /** The kind of file behind a descriptor. The order is part of the protocol. */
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
   * The launcher's stdin, stdout and stderr.
   *
   * @param merged stdout and stderr are the same file
   * @param captured stdout is a pipe that differs from the parent's stdout, as in {@code
   *     $(command)}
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

  /** Returns whether some make or jmake is among the caller's ancestors. */
  public boolean isUnderMake() {
    return environment.has("MAKELEVEL") || environment.has("JSH_BUILD");
  }

  public Invocation with(Environment other) {
    return new Invocation(argv, other, directory, umask, ignoredSignals, stdio, parentName, pipes);
  }
}
