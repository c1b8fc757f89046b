package org.jobd.jsh.process;

import java.util.List;
import org.jobd.jsh.text.Bytes;

/**
 * What to execute. The first word is looked up in the environment's own PATH.
 *
 * @param scriptShell runs the first word if that is a readable file but no program; empty for none
 */
public record Program(List<Bytes> argv, Environment environment, Bytes scriptShell) {
  /** As the script shell: a script is an error. Only exec can tell that the word is one. */
  public static final Bytes REFUSE_SCRIPTS = new Bytes("-n");

  public Program {
    if (argv.isEmpty()) {
      throw new IllegalArgumentException("the command is empty");
    }
    argv = List.copyOf(argv);
  }

  /** Returns the size of its arguments and environment. */
  public int bytes() {
    return environment.block().latin1().length()
        + argv.stream().mapToInt(word -> word.latin1().length() + 1).sum();
  }

  public Program withEnvironment(Environment changed) {
    return new Program(argv, changed, scriptShell);
  }
}
