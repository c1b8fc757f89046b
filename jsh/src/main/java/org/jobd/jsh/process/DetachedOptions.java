package org.jobd.jsh.process;

import java.nio.ByteBuffer;
import org.jobd.jsh.text.Bytes;

/**
 * The settings that a supervisor needs, beyond a {@link Launch}, to run a detached job.
 *
 * @param timeLimitMillis 0 for none
 * @param stdout the file for stdout
 * @param stderr the file for stderr; unused if the launch sends stderr to stdout
 * @param hostFile the content of the MPI host file, if any, which the job reads at {@link
 *     #HOST_FILE}
 * @param script the content of the job's script, if any, which the job reads at {@link #SCRIPT}
 */
public record DetachedOptions(
    long timeLimitMillis,
    Bytes stdout,
    Bytes stderr,
    WriteMode writeMode,
    Bytes hostFile,
    ByteBuffer script) {
  /** The descriptor numbers in this path and the next must match those in detached.c. */
  public static final Bytes SCRIPT = new Bytes("/proc/self/fd/231");

  public static final Bytes HOST_FILE = new Bytes("/proc/self/fd/232");

  /** How the output files are opened. The order is part of the protocol. */
  public enum WriteMode {
    TRUNCATE,
    APPEND,
    APPEND_OR_DISCARD
  }
}
