package org.jobd.jsh.cli.jobctl;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cc.CompileReader;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.cli.jsh.ViewChoice;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code jobctl doctor}: says how a build in the caller's directory would use each host. */
@Command(
    name = "doctor",
    mixinStandardHelpOptions = true,
    description = "Say how a build in this directory would use each host, and what is in the way.")
final class DoctorCommand implements Jobctl.Subcommand {
  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    if (caller.invocation().directory().path().isEmpty()) {
      throw new UsageException("the current directory is gone; change to another");
    }
    boolean asJson = json;
    Environment environment = caller.invocation().environment();
    Set<String> allowed = JshOptions.hostsOrDefault(Set.of(), environment);
    for (String host : allowed) {
      if (!cluster.hostNames().contains(host)) {
        Jobctl.fail(
            caller, "JSH_HOSTS names " + Text.quote(host) + ", which jobd.hosts does not list");
        return;
      }
    }
    boolean allowsViews = ViewChoice.setting(environment).orElse(true);
    Bytes compiler =
        new Bytes(
            Stream.of(environment.get("CC").latin1().split(" "))
                .filter(CompileReader::isCompiler)
                .findFirst()
                .orElse("cc"));
    caller.surveyHosts(
        compiler,
        surveys -> {
          Diagnosis.Build build =
              new Diagnosis.Build(cluster.self(), allowed, compiler.toString(), allowsViews);
          List<Diagnosis> hosts =
              cluster.hosts().stream()
                  .map(host -> new Diagnosis(build, host, surveys.get(host.name())))
                  .toList();
          QueueHealth queue = cluster.queueHealth();
          hosts.forEach(host -> host.noteControllers(queue));
          hosts.stream()
              .filter(host -> host.host.isSelf())
              .forEach(host -> host.notes.addAll(cluster.hostLimits()));
          caller.out(asJson ? Json.array(hosts, DoctorCommand::toJson) : describe(hosts));
          cluster.configError().ifPresent(error -> caller.printError("jobctl", error));
          caller.exit(
              hosts.stream().allMatch(host -> host.problems.isEmpty()) ? 0 : Jobctl.EXIT_FAILED);
        });
  }

  private static Json toJson(Diagnosis host) {
    return new Json()
        .put("name", host.host.name())
        .putOrNull("files", host.files.map(Text::word).orElse(""))
        .put("problems", host.problems)
        .put("notes", host.notes);
  }

  private static String describe(List<Diagnosis> hosts) {
    StringBuilder text = new StringBuilder();
    for (Diagnosis host : hosts) {
      text.append(host.host.name()).append(": ").append(describeUse(host)).append('\n');
      host.problems.forEach(line -> text.append("  problem: " + Text.printable(line) + "\n"));
      host.notes.forEach(line -> text.append("  note: " + Text.printable(line) + "\n"));
    }
    return text.toString();
  }

  private static String describeUse(Diagnosis host) {
    return host.files
        .map(
            files ->
                switch (files) {
                  case VIEW -> "takes any line, in a view of your files";
                  case PREPROCESSED -> "takes preprocessed compiles";
                  case SHARED, SCRATCH -> "takes any line, in this directory";
                })
        .orElse("not used");
  }
}
