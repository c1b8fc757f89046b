package org.jobd.jsh.resource;

import java.util.List;
import org.jobd.jsh.text.Text;

/**
 * How a job is told to save its state.
 *
 * @param signal the signal's name without SIG; empty for a job that saves nothing
 * @param periodMillis the time between checkpoints; 0 to save only before an eviction
 */
public record Checkpoint(String signal, long periodMillis) {
  public static final Checkpoint NONE = new Checkpoint("", 0);
  public static final List<String> SIGNALS =
      List.of("USR1", "USR2", "HUP", "INT", "QUIT", "TERM", "ALRM", "TSTP", "URG", "XCPU", "WINCH");

  public Checkpoint {
    if (!signal.isEmpty() && !SIGNALS.contains(signal)) {
      throw new IllegalArgumentException(
          Text.quote(signal)
              + " is not a signal to save at; use one of "
              + String.join(", ", SIGNALS));
    }
  }

  public boolean isEnabled() {
    return !signal.isEmpty();
  }
}
