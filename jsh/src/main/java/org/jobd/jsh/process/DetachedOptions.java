package org.jobd.jsh.process;

import java.nio.ByteBuffer;
import org.jobd.jsh.text.Bytes;

/**
 * What a supervisor needs, beyond a {@link Launch}, to run a job that nobody is attached to.
 *
 * @param limitMillis 0 for none
 * @param stdout the file; so is stderr, unless the launch has the two as one
 * @param hostFile if there is one, the value {@link #HOST_FILE} in the environment stands for it
 * @param script if there is one, the word {@link #SCRIPT} in the command stands for it
 */
public record DetachedOptions(
    long limitMillis,
    Bytes stdout,
    Bytes stderr,
    Opening opening,
    Bytes hostFile,
    ByteBuffer script) {
  /** detach.c has these two as well. */
  public static final Bytes SCRIPT = new Bytes("/proc/self/fd/231");

  public static final Bytes HOST_FILE = new Bytes("/proc/self/fd/232");

  /** How the files are opened. The order is the protocol's. */
  public enum Opening {
    TRUNCATE,
    APPEND,
    APPEND_OR_DISCARD
  }
}
