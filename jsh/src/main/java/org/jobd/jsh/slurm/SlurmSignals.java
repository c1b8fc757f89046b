package org.jobd.jsh.slurm;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.resource.JobSignal;

/** Signals, as Slurm's options name them. */
public final class SlurmSignals {
  /** In the order of their numbers, from 1. */
  private static final List<String> NAMES =
      List.of(
          "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
              .split(" "));

  private static final Pattern WARNING =
      Pattern.compile("(?i)(?:([BR]{1,2}):)?([^@]*)(?:@([0-9]{1,5}))?");
  private static final long DEFAULT_WARNING_SECONDS = 60;

  private SlurmSignals() {}

  /** Reads the signal that is an option's value. */
  public static int number(SlurmOption option) {
    return number(option.value(), option);
  }

  private static int number(String text, SlurmOption option) {
    int number =
        text.matches("[0-9]{1,2}")
            ? Integer.parseInt(text)
            : NAMES.indexOf(text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "")) + 1;
    if (number < 1 || number > NAMES.size()) {
      throw option.error("names no signal; write one as USR1 or 10");
    }
    return number;
  }

  /** Reads sbatch's {@code --signal=[B:]SIGNAL[@SECONDS]}. */
  public static JobSignal warning(SlurmOption option) {
    Matcher parts = WARNING.matcher(option.value());
    if (!parts.matches()) {
      throw option.refusal("write it as USR1@60, or as B:USR1@60 for the script itself");
    }
    boolean script =
        parts.group(1) != null && parts.group(1).toUpperCase(Locale.ROOT).contains("B");
    return new JobSignal(
        number(parts.group(2), option),
        script ? JobSignal.Target.SCRIPT : JobSignal.Target.STEPS,
        1000 * (parts.group(3) == null ? DEFAULT_WARNING_SECONDS : Long.parseLong(parts.group(3))));
  }
}
