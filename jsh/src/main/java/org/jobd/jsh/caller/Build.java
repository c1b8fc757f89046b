package org.jobd.jsh.caller;

import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/**
 * A run of make or Ninja that the caller starts as its child.
 *
 * @param traceFile empty for none
 * @param summarize print a summary at the end
 * @param enclosingJob the job that called jmake, whose slot the recipes may use; empty for none
 */
public record Build(Program make, Bytes traceFile, boolean summarize, String enclosingJob) {
  /** The environment variable that tells the daemon which build a job belongs to. */
  public static final String ID_VARIABLE = "JSH_BUILD";
}
