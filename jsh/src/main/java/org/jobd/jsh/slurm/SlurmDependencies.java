package org.jobd.jsh.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;

/**
 * The value of {@code --dependency}: conditions joined by commas if all are needed, or by {@code ?}
 * if any will do.
 */
public record SlurmDependencies(List<Dependency> conditions, JobControls.Needs needs) {
  public static final SlurmDependencies NONE =
      new SlurmDependencies(List.of(), JobControls.Needs.ALL);
  private static final Pattern JOB = Pattern.compile("(.+?)(?:_\\*)?(?:\\+([0-9]{1,6}))?");

  public static SlurmDependencies parse(SlurmOption option, Set<String> listedHosts) {
    String text = option.value();
    if (text.isEmpty() || text.equals("0")) {
      return NONE;
    }
    if (text.contains("?") && text.contains(",")) {
      throw option.refusal("join all the conditions with commas, or all with ?");
    }
    List<Dependency> conditions = new ArrayList<>();
    for (String condition : text.split("[,?]", -1)) {
      List<String> words =
          List.of(
              (condition.matches("[0-9].*") ? "afterany:" + condition : condition).split(":", -1));
      Dependency.Kind kind =
          Stream.of(Dependency.Kind.values())
              .filter(known -> known.slurmName.equalsIgnoreCase(words.get(0)))
              .findAny()
              .filter(known -> (known == Dependency.Kind.SINGLETON) == (words.size() == 1))
              .orElseThrow(
                  () ->
                      option.refusal(
                          "write singleton, or after, afterany, afterok, afternotok or aftercorr with :ID"));
      if ((kind == Dependency.Kind.SINGLETON || kind == Dependency.Kind.CORRESPONDING)
          && text.contains("?")) {
        throw option.refusal("join " + kind.slurmName + " to the others with a comma");
      }
      if (kind == Dependency.Kind.SINGLETON) {
        conditions.add(new Dependency(kind, new JobId(0, "")));
      }
      words.stream().skip(1).forEach(job -> conditions.add(onJob(kind, job, option, listedHosts)));
    }
    return new SlurmDependencies(
        conditions, text.contains("?") ? JobControls.Needs.ANY : JobControls.Needs.ALL);
  }

  private static Dependency onJob(
      Dependency.Kind kind, String text, SlurmOption option, Set<String> listedHosts) {
    Matcher job = JOB.matcher(text);
    if (!job.matches()) {
      throw option.error(
          "lacks a job's id after a colon; check that the earlier submission succeeded");
    }
    if (job.group(2) != null && kind != Dependency.Kind.STARTED) {
      throw option.refusal("only `after` takes a delay");
    }
    try {
      JobId id = Parsers.jobId(job.group(1), listedHosts);
      return new Dependency(
          kind, id, job.group(2) == null ? 0 : Integer.parseInt(job.group(2)), id.toString());
    } catch (UsageException e) {
      throw new UsageException(option.location() + e.getMessage());
    }
  }
}
