package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.usage.UsageException;

/** The states of a Slurm job. Some never occur here, but scripts may still select by them. */
enum JobState {
  PENDING("PD"),
  RUNNING("R"),
  COMPLETING("CG"),
  COMPLETED("CD"),
  CANCELLED("CA"),
  FAILED("F"),
  TIMEOUT("TO"),
  OUT_OF_MEMORY("OOM"),
  NODE_FAIL("NF"),
  PREEMPTED("PR"),
  SUSPENDED("S"),
  CONFIGURING("CF"),
  STOPPED("ST"),
  REQUEUED("RQ"),
  RESIZING("RS"),
  BOOT_FAIL("BF"),
  DEADLINE("DL");

  final String code;

  JobState(String code) {
    this.code = code;
  }

  boolean hasEnded() {
    return compareTo(COMPLETED) >= 0 && compareTo(PREEMPTED) <= 0;
  }

  static Set<JobState> parse(SlurmOption option) {
    Set<JobState> states = EnumSet.noneOf(JobState.class);
    for (String word : option.items()) {
      List<JobState> named =
          Stream.of(values())
              .filter(
                  state ->
                      Stream.of("all", state.code, state.name()).anyMatch(word::equalsIgnoreCase))
              .toList();
      if (named.isEmpty()) {
        throw new UsageException(
            "Invalid job state specified: "
                + SlurmOption.quote(word)
                + "; the states are "
                + Stream.of(values()).map(Enum::name).collect(joining(",")));
      }
      states.addAll(named);
    }
    return states;
  }
}
