package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** scontrol: shows jobs and hosts in full, and holds, releases, requeues and drains them. */
record Scontrol(SlurmCall call, List<String> words) {
  static final Getopt OPTIONS =
      new Getopt("a=all M=clusters: d=details local o=oneliner Q=quiet v=verbose");

  static final String COMMANDS =
      "show job|node|partition|hostnames|hostlist|config [NAME] | hold|release|requeue ID... | update NodeName=HOSTS State=DRAIN|RESUME | ping";

  static void run(SlurmCall call) {
    new Scontrol(
            call,
            call.options().operands().stream()
                .flatMap(word -> Stream.of(word.split("=", 2)))
                .toList())
        .dispatch();
  }

  private String word(int position) {
    return position < words.size() ? words.get(position).toLowerCase(Locale.ROOT) : "";
  }

  private void dispatch() {
    switch (word(0)) {
      case "show" -> show();
      case "hold", "uhold" -> control(Query.Verb.HOLD);
      case "release" -> control(Query.Verb.RELEASE);
      case "requeue" -> control(Query.Verb.REQUEUE);
      case "update" -> update();
      case "ping" ->
          call.finish("Slurmctld(primary) at " + call.cluster().self().name() + " is UP\n");
      default -> throw refusal();
    }
  }

  private UsageException refusal() {
    return new UsageException(
        SlurmOption.quote(String.join(" ", call.options().operands()))
            + " cannot be obeyed here; use "
            + COMMANDS);
  }

  private void show() {
    switch (word(1)) {
      case "job", "jobs", "jobid" -> showJobs();
      case "node", "nodes" -> showNodes();
      case "partition", "partitions", "part" ->
          print(Stream.of(Records.partition(call.cluster().hosts())), List.of());
      case "hostname", "hostnames" ->
          call.finish(
              hostsIn(
                      words.size() > 2
                          ? words.get(2)
                          : call.environment().get("SLURM_JOB_NODELIST").latin1())
                  .stream()
                  .map(host -> host + "\n")
                  .collect(joining()));
      case "hostlist" -> call.finish(HostNames.foldByPrefix(hostsIn(word(2))) + "\n");
      case "hostlistsorted" ->
          call.finish(
              HostNames.foldByPrefix(
                      hostsIn(word(2)).stream()
                          .sorted(Comparator.comparing(String::length).thenComparing(name -> name))
                          .toList())
                  + "\n");
      case "config" ->
          call.finish(
              "%-23s = %s\n"
                  .repeat(3)
                  .formatted(
                      "ClusterName",
                      SlurmJob.CLUSTER,
                      "MaxArraySize",
                      ArraySpec.MAX_TASKS,
                      "SLURM_VERSION",
                      SlurmCommands.VERSION));
      default -> throw refusal();
    }
  }

  private static List<String> hostsIn(String pattern) {
    try {
      return HostNames.expand(new Bytes(pattern).toString().strip().replaceAll("\\s+", ","));
    } catch (IllegalArgumentException e) {
      throw new UsageException(
          pattern.isEmpty()
              ? "host list is empty; give one, or run this in a job"
              : String.valueOf(e.getMessage()));
    }
  }

  private void showJobs() {
    Consumer<List<Reply>> show =
        replies -> {
          List<JobRow> rows =
              JobRow.of(replies, JobRow.Waiting.GROUPED, row -> true, words.size() > 2);
          if (replies.get(0).isUnknownJob()) {
            call.failForUnknownJob();
          } else if (rows.isEmpty()) {
            call.finish(replies.get(0).failed() ? "" : "No jobs in the system\n", replies);
          } else {
            print(rows.stream().map(Records::job), replies);
          }
        };
    if (words.size() > 2) {
      call.askEach(
          List.of(call.jobId(words.get(2))), job -> call.query(Query.Verb.SHOW, job), show);
    } else {
      call.askAll(Query.Verb.QUEUE, "", 0, show);
    }
  }

  private void showNodes() {
    Set<String> names =
        words.size() > 2 ? new LinkedHashSet<>(hostsIn(words.get(2))) : call.cluster().hostNames();
    Optional<String> unknown =
        names.stream().filter(Predicate.not(call.cluster().hostNames()::contains)).findFirst();
    if (unknown.isPresent()) {
      call.caller().out("Node " + unknown.get() + " not found\n");
      call.caller().exit(1);
    } else {
      print(
          call.cluster().hosts().stream()
              .filter(host -> names.contains(host.name()))
              .map(NodeRow::new)
              .map(Records::node),
          List.of());
    }
  }

  private void print(Stream<List<String>> records, List<Reply> replies) {
    boolean oneLine = call.options().has("oneliner");
    StringBuilder text = new StringBuilder();
    records.forEach(
        lines ->
            Columns.requireRoom(
                text.append(
                    lines.stream()
                        .map(Text::printable)
                        .collect(joining(oneLine ? " " : "\n   ", "", oneLine ? "\n" : "\n\n")))));
    call.finish(text.toString(), replies);
  }

  private void control(Query.Verb verb) {
    List<JobId> jobs =
        words.stream()
            .skip(word(1).matches("job|jobid") ? 2 : 1)
            .flatMap(ids -> Stream.of(ids.split(",(?![^\\[]*])")))
            .map(call::jobId)
            .toList();
    if (jobs.isEmpty()) {
      throw refusal();
    }
    call.askEach(
        jobs,
        job -> call.query(verb, job),
        replies ->
            call.finish(
                "",
                replies.stream()
                    .map(
                        reply ->
                            reply.isUnknownJob()
                                ? Reply.refusal(
                                    "Invalid job id specified: " + reply.error().orElseThrow())
                                : reply)
                    .toList()));
  }

  private void update() {
    Map<String, String> settings = new HashMap<>();
    for (int i = 1; i < words.size(); i += 2) {
      settings.put(word(i), word(i + 1));
    }
    settings.remove("reason");
    String hosts = settings.getOrDefault("nodename", settings.getOrDefault("node", ""));
    String state = settings.getOrDefault("state", "");
    if (settings.size() != 2 || hosts.isEmpty() || !state.matches("drain|resume|undrain|idle")) {
      throw refusal();
    }
    if (call.caller().mayControlDaemon()) {
      drain(hostsIn(hosts).iterator(), state.equals("drain"));
    } else {
      call.fail("only root may drain or resume a host; use sudo");
    }
  }

  private void drain(Iterator<String> hosts, boolean on) {
    if (hosts.hasNext()) {
      call.cluster()
          .drain(
              hosts.next(), on, error -> error.ifPresentOrElse(call::fail, () -> drain(hosts, on)));
    } else {
      call.finish("");
    }
  }
}
