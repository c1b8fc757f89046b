package org.jobd.jsh.process;

import java.util.List;
import org.jobd.jsh.text.Bytes;

/**
 * A command and its environment. The first word is looked up in that environment's PATH.
 *
 * @param scriptShell the shell that runs the first word if that is a readable file but not
 *     executable; empty for none
 */
public record Program(List<Bytes> argv, Environment environment, Bytes scriptShell) {
  /**
   * A value of {@code scriptShell} that makes a script an error. The check is left until exec,
   * which alone can tell that the first word is a script.
   */
  public static final Bytes REFUSE_SCRIPTS = new Bytes("-n");

  public Program {
    if (argv.isEmpty()) {
      throw new IllegalArgumentException("the command is empty");
    }
    argv = List.copyOf(argv);
  }

  /** Returns the size of the arguments and the environment. */
  public int sizeBytes() {
    return environment.block().latin1().length()
        + argv.stream().mapToInt(word -> word.latin1().length() + 1).sum();
  }

  public Program withEnvironment(Environment changed) {
    return new Program(argv, changed, scriptShell);
  }
}
