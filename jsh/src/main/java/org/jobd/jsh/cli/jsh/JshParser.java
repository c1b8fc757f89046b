package org.jobd.jsh.cli.jsh;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Sizes;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/**
 * Splits jsh's arguments into its own options and the command.
 *
 * <p>picocli cannot find that boundary, because {@code -ec} belongs to the shell and {@code -nv} to
 * jsh. So the words of jsh's options are counted first, and picocli sees only those words. make
 * repeats the same options for every recipe line, so the results are cached.
 */
public final class JshParser {
  public static final String REQUIRE_DESCRIPTION =
      "Only hosts whose labels or metrics match: os=debian12, 'gpus>=1'.";
  public static final String RESOURCE_DESCRIPTION =
      "Take N of a host's items, such as GPUs, that no other job holds.";
  private static final int MAX_CACHE_ENTRIES = 64;
  private static final int MAX_OPTION_BYTES = 64 << 10;

  /** The options, and the words after them. */
  public record Parsed(JshOptions options, List<Bytes> command) {}

  @Command(
      name = "jsh",
      mixinStandardHelpOptions = true,
      sortOptions = false,
      customSynopsis = {
        "jsh [OPTIONS] COMMAND [ARG...]",
        "       jsh [OPTIONS] 'SHELL | LINE'",
        "       jsh [OPTIONS] [SH-FLAGS] -c LINE [$0 ARG...]",
        "       jsh [OPTIONS] SCRIPT [ARG...]",
        "       jsh --rsh HOST WORD..."
      },
      description = "Run a command on the best host of the cluster, as if it ran here.%n",
      footer = {
        "",
        "To spread a build:  jmake, or make -j24 SHELL=jsh",
        "The exit status is the job's own, or 255 if jsh itself failed."
      })
  private static final class OptionFields {
    @Option(
        names = "-t",
        paramLabel = "TYPE",
        description = "The job type (default: $JSH_TYPE, else a guess). 'local' runs in place.")
    String type = "";

    @Option(
        names = "-H",
        paramLabel = "HOSTS",
        description = "Choose among these only: b, b,c or n[01-20] (default: $JSH_HOSTS).")
    @Nullable String hosts;

    @Option(names = "--require", paramLabel = "EXPR", description = REQUIRE_DESCRIPTION)
    @SuppressWarnings("unused")
    List<String> require = new ArrayList<>();

    @Option(names = "--cpus", paramLabel = "N", description = "Take N slots of one host.")
    int cpus = 1;

    @Option(
        names = "--mem",
        paramLabel = "SIZE",
        description = "Start only where this much memory is free: 500M, 4G.")
    String memory = "0B";

    @Option(names = "--resource", paramLabel = "NAME=N", description = RESOURCE_DESCRIPTION)
    @SuppressWarnings("unused")
    List<String> resource = new ArrayList<>();

    @Option(
        names = "-C",
        paramLabel = "DIR",
        description = "Run in DIR of the executing host, shared or not.")
    String directory = "";

    @Option(
        names = "--put",
        paramLabel = "FILE",
        description = "Run in a scratch directory that holds a copy of FILE.")
    @SuppressWarnings("unused")
    List<String> puts = new ArrayList<>();

    @Option(
        names = "--get",
        paramLabel = "FILE",
        description = "Run in a scratch directory, and on success bring FILE back.")
    @SuppressWarnings("unused")
    List<String> gets = new ArrayList<>();

    @Option(
        names = "--view",
        description =
            "Let a host that lacks your files run it in a view of them (default for builds).")
    boolean view;

    @Option(names = "--no-view", description = "Use no view (as does JSH_VIEW=no).")
    boolean noView;

    @Option(names = "-n", description = "Give the job no stdin.")
    boolean noStdin;

    @Option(names = "-v", description = "Say on stderr where the job runs, and why.")
    boolean verbose;

    @Option(names = "--tty", description = "Give the job a terminal, for an editor or a shell.")
    boolean tty;

    @Option(
        names = "--all",
        description = "Run on every host (of -H), with no slot. Each line starts with its host.")
    boolean all;

    @Option(names = "--gather", description = "With --all, print equal outputs once, at the end.")
    boolean gather;

    @Option(names = "--stdin", description = "With --all, give every host a copy of stdin.")
    boolean stdin;

    @Option(
        names = "--rsh",
        description =
            "Act as rsh: run the words as a line on HOST, in your home there, with no slot.")
    boolean rsh;

    @Option(
        names = "--shell",
        paramLabel = "PATH",
        description = "The shell for lines (default: $JSH_SHELL, else /bin/sh).")
    String shell = "";

    void check(TransferSpec files) {
      if (!files.equals(TransferSpec.NONE)
          && (all || tty || rsh || !directory.isEmpty() || type.equals(JobTypes.LOCAL))) {
        throw new UsageException(
            "--put and --get run a job in a scratch directory of one host; leave out -C, --all, --tty, --rsh and -t local");
      }
      if (view
          && (noView
              || all
              || tty
              || rsh
              || !directory.isEmpty()
              || !files.equals(TransferSpec.NONE))) {
        throw new UsageException(
            "--view runs a job in your own directory; leave out --no-view, -C, --put, --get, --all, --tty and --rsh");
      }
      if ((gather || stdin) && !all) {
        throw new UsageException("--gather and --stdin go with --all; add that");
      }
      if (all && (tty || rsh || type.equals(JobTypes.LOCAL))) {
        throw new UsageException("--tty, --rsh and -t local are for one host; leave out --all");
      }
      if (stdin && noStdin) {
        throw new UsageException("--stdin gives stdin, and -n takes it away; give one of them");
      }
    }

    ResourceRequest resources(ParseResult parsed) {
      if (cpus < 1 || cpus > ResourceRequest.MAX_CPUS) {
        throw new UsageException("--cpus takes a number from 1 to " + ResourceRequest.MAX_CPUS);
      }
      long memoryBytes;
      try {
        memoryBytes = Sizes.parse(new Bytes(memory).toString());
      } catch (IllegalArgumentException e) {
        throw new UsageException("--mem: " + e.getMessage());
      }
      ResourceRequest resources =
          ResourceRequest.attached(
              cpus,
              memoryBytes,
              JshOptions.requirements(parsed.matchedOptionValue("--require", List.of())),
              JshOptions.items(parsed.matchedOptionValue("--resource", List.of())));
      if (JshOptions.reservesMore(resources) && (all || rsh || type.equals(JobTypes.LOCAL))) {
        throw new UsageException(
            "--cpus, --mem and --resource need a slot; leave out --all, --rsh and -t local");
      }
      return resources;
    }

    Set<JshOptions.Flag> flags() {
      Map<JshOptions.Flag, Boolean> given =
          Map.of(
              JshOptions.Flag.NO_STDIN,
              noStdin,
              JshOptions.Flag.VERBOSE,
              verbose,
              JshOptions.Flag.TTY,
              tty,
              JshOptions.Flag.RSH,
              rsh,
              JshOptions.Flag.ALL,
              all,
              JshOptions.Flag.GATHER,
              gather,
              JshOptions.Flag.STDIN,
              stdin,
              JshOptions.Flag.VIEW,
              view,
              JshOptions.Flag.NO_VIEW,
              noView);
      return given.entrySet().stream()
          .filter(Map.Entry::getValue)
          .map(Map.Entry::getKey)
          .collect(Collectors.toUnmodifiableSet());
    }
  }

  private final OptionFields fields = new OptionFields();
  private final CommandLine parser = Parsers.create(fields);
  private final Map<List<Bytes>, JshOptions> cache = new HashMap<>();

  public Parsed parse(List<Bytes> arguments) {
    int count = 0;
    for (int optionWords;
        count < arguments.size()
            && (optionWords = wordCount(arguments.get(count).latin1())) > 0; ) {
      count = Math.min(count + optionWords, arguments.size());
    }
    return new Parsed(
        options(arguments.subList(0, count)), arguments.subList(count, arguments.size()));
  }

  /** Returns the number of words in the option that starts here, or 0 if it is not jsh's option. */
  private int wordCount(String word) {
    if (word.startsWith("--")) {
      int equals = word.indexOf('=');
      return equals < 0
          ? wordCount(findOption(word))
          : Math.min(1, wordCount(findOption(word.substring(0, equals))));
    }
    if (word.length() < 2 || word.charAt(0) != '-') {
      return 0;
    }
    for (int i = 1; i < word.length(); i++) {
      int optionWords = wordCount(findOption("-" + word.charAt(i)));
      if (optionWords != 1) {
        return i == word.length() - 1 ? optionWords : Math.min(1, optionWords);
      }
    }
    return 1;
  }

  private static int wordCount(CommandLine.Model.@Nullable OptionSpec option) {
    return option == null ? 0 : 1 + option.arity().min();
  }

  private CommandLine.Model.@Nullable OptionSpec findOption(String name) {
    return parser.getCommandSpec().optionsMap().get(name);
  }

  private JshOptions options(List<Bytes> words) {
    JshOptions cached = words.isEmpty() ? JshOptions.NONE : cache.get(words);
    if (cached == null) {
      cached = parseOptions(words.stream().map(Bytes::latin1).toList());
      if (cache.size() == MAX_CACHE_ENTRIES) {
        cache.clear();
      }
      cache.put(List.copyOf(words), cached);
    }
    return cached;
  }

  private JshOptions parseOptions(List<String> words) {
    if (words.stream().mapToLong(word -> word.length() + 1).sum() > MAX_OPTION_BYTES) {
      throw new UsageException("the options are over the limit of 64 KiB; name hosts by ranges");
    }
    ParseResult parsed;
    try {
      parsed = parser.parseArgs(words.toArray(String[]::new));
    } catch (ParameterException e) {
      throw new UsageException(new Bytes(Parsers.errorMessage(e)).toString());
    }
    TransferSpec files =
        FileOptions.read(
            parsed.matchedOptionValue("--put", List.of()),
            parsed.matchedOptionValue("--get", List.of()));
    fields.check(files);
    return new JshOptions(
        new Bytes(fields.type).toString(),
        fields.hosts == null ? Set.of() : JshOptions.hosts("-H", new Bytes(fields.hosts)),
        fields.resources(parsed),
        new Bytes(fields.shell),
        new Bytes(fields.directory),
        "",
        fields.flags(),
        files,
        Parsers.help(parsed));
  }

  public CommandSpec spec() {
    return parser.getCommandSpec();
  }
}
