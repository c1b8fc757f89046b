package org.jobd.jsh.cli.submit;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.usage.UsageException;

/** The names of sbatch's options, sorted into supported, ignored and refused. */
final class SbatchNames {
  /** Options that do not affect what runs, when, where or with which files. */
  static final Set<String> IGNORED =
      Set.of(
          "account",
          "comment",
          "mail-type",
          "mail-user",
          "partition",
          "qos",
          "wckey",
          "requeue",
          "parsable",
          "quiet",
          "verbose");

  /** The ignored and supported options that take no value. */
  static final Set<String> FLAGS =
      Set.of(
          "exclusive",
          "hold",
          "ignore-pbs",
          "no-requeue",
          "parsable",
          "quiet",
          "requeue",
          "verbose");

  private static final Set<String> SUPPORTED =
      words(
          """
          array chdir cpus-per-task dependency error exclusive export hold ignore-pbs input job-name
          kill-on-invalid-dep mem mem-per-cpu nice no-requeue nodelist nodes ntasks ntasks-per-node
          open-mode output priority time
          """);

  /**
   * An unknown option is refused too. These options are listed so that an abbreviation means the
   * same as in sbatch.
   */
  private static final Set<String> REFUSED =
      words(
          """
          acctg-freq batch bb bbf begin cluster-constraint clusters constraint container contiguous
          core-spec cores-per-socket cpu-freq cpus-per-gpu deadline delay-boot distribution exclude
          export-file extra-node-info get-user-env gid gpu-bind gpu-freq gpus gpus-per-node
          gpus-per-socket gpus-per-task gres gres-flags help hint licenses mcs-label mem-bind
          mem-per-gpu mincpus network no-kill nodefile ntasks-per-core ntasks-per-gpu
          ntasks-per-socket overcommit oversubscribe power prefer profile propagate reboot
          reservation signal sockets-per-node spread-job switches test-only thread-spec
          threads-per-core time-min tmp uid usage use-min-nodes version wait wait-all-nodes wrap
          """);

  private static final Map<Character, String> LONG_NAME_BY_LETTER =
      words(
              """
              A=account a=array b=begin C=constraint c=cpus-per-task D=chdir d=dependency e=error
              F=nodefile G=gpus H=hold i=input J=job-name L=licenses M=clusters N=nodes n=ntasks
              o=output p=partition Q=quiet q=qos t=time v=verbose W=wait w=nodelist x=exclude
              """)
          .stream()
          .collect(toMap(pair -> pair.charAt(0), pair -> pair.substring(2)));

  private SbatchNames() {}

  private static Set<String> words(String text) {
    return Set.of(text.strip().split("\\s+"));
  }

  /**
   * Returns the full name of an option that is supported or ignored.
   *
   * @param spelling such as {@code -J}, {@code --job-name} or {@code --job}
   * @throws UsageException for any other option
   */
  static String resolve(String spelling) {
    String name =
        spelling.startsWith("--")
            ? expandAbbreviation(spelling)
            : LONG_NAME_BY_LETTER.getOrDefault(spelling.charAt(1), spelling);
    if (!SUPPORTED.contains(name) && !IGNORED.contains(name)) {
      throw Sbatch.refusal(spelling, remedy(name));
    }
    return name;
  }

  private static String expandAbbreviation(String spelling) {
    String prefix = spelling.substring(2);
    List<String> names =
        Stream.of(IGNORED, SUPPORTED, REFUSED)
            .flatMap(Set::stream)
            .filter(name -> !prefix.isEmpty() && name.startsWith(prefix))
            .sorted()
            .toList();
    if (names.isEmpty() || names.contains(prefix)) {
      return prefix;
    }
    if (names.size() > 1) {
      throw new UsageException(
          Sbatch.quote(spelling)
              + " could be --"
              + String.join(" or --", names)
              + "; write it in full");
    }
    return names.get(0);
  }

  private static String remedy(String name) {
    return switch (name) {
      case "constraint", "prefer", "tmp" ->
          "ask for a host's labels or metrics with `#JSH --require`";
      case "gres", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task", "licenses" ->
          "choose a host that has them with `#JSH --require`, and share them out with a job type's slots";
      case "exclude", "nodefile", "clusters" -> "name the hosts to choose among with `#JSH -H`";
      case "begin" -> "use --hold, and run `jobctl release` at that time";
      case "deadline", "time-min" -> "limit the job with --time alone";
      case "mincpus", "cpus-per-gpu" -> "use --cpus-per-task";
      case "mem-per-gpu" -> "use --mem";
      case "signal" -> "to have the job save its state, use `#JSH --checkpoint`";
      case "wait" -> "run `jobctl wait` with the id that is printed";
      case "wrap" -> "put the command in the script";
      default -> "remove it if the job can do without";
    };
  }
}
