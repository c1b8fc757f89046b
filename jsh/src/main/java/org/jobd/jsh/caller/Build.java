package org.jobd.jsh.caller;

import java.util.List;
import java.util.OptionalInt;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/**
 * A run of make or Ninja that the caller starts as its child.
 *
 * @param traceFile empty for none
 * @param summarize print a summary at the end
 * @param enclosingJob the job that called jmake, whose slot the recipes may use; empty for none
 * @param arguments the words that jmake was given, which with its directory name the project
 */
public record Build(
    Program make, List<Bytes> arguments, Bytes traceFile, boolean summarize, String enclosingJob) {
  /** The environment variable that tells the daemon which build a job belongs to. */
  public static final String ID_VARIABLE = "JSH_BUILD";

  /** Set where jmake has raised -j, to the number of lines that may run in place at once. */
  public static final String IN_PLACE_VARIABLE = "JSH_IN_PLACE";

  public static OptionalInt inPlaceLimit(Environment environment) {
    String limit = environment.get(IN_PLACE_VARIABLE).latin1();
    return !limit.isEmpty() && limit.matches("[1-9][0-9]{0,8}")
        ? OptionalInt.of(Integer.parseInt(limit))
        : OptionalInt.empty();
  }
}
