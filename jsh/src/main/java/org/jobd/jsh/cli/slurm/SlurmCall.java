package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** One call of one of Slurm's commands, and the ways in which it can end. */
record SlurmCall(
    String name, int usageStatus, Cluster cluster, Caller caller, SlurmOptions options) {
  Environment environment() {
    return caller.invocation().environment();
  }

  /** Returns an option's value, or else that of a variable. */
  Optional<String> valueOr(String option, String variable) {
    return options
        .value(option)
        .or(
            () ->
                Optional.of(environment().get(variable).latin1())
                    .filter(value -> !value.isEmpty()));
  }

  void requireNoOperands() {
    if (!options.operands().isEmpty()) {
      throw new UsageException(
          "Unrecognized option: "
              + SlurmOption.quote(options.operands().get(0))
              + "; see `"
              + name
              + " --help`");
    }
  }

  JobId jobId(String word) {
    try {
      return JobId.parse(new Bytes(word).toString().replaceFirst("_\\*$", ""), cluster.hostNames());
    } catch (IllegalArgumentException e) {
      throw new UsageException(
          "Invalid job id " + SlurmOption.quote(word) + "; give the number that sbatch printed");
    }
  }

  /** Sends queries about jobs all at once, and answers with the replies in the same order. */
  void askEach(List<JobId> jobs, Function<JobId, Query> query, Consumer<List<Reply>> answer) {
    askFrom(0, jobs, query, new ArrayList<>(), answer);
  }

  private void askFrom(
      int first,
      List<JobId> jobs,
      Function<JobId, Query> query,
      List<Reply> replies,
      Consumer<List<Reply>> answer) {
    int end = Math.min(jobs.size(), first + Cluster.MAX_PENDING_QUERIES);
    if (first == end) {
      answer.accept(replies);
      return;
    }
    Map<Integer, Reply> arrived = new TreeMap<>();
    IntStream.range(first, end)
        .forEach(
            i ->
                cluster.ask(
                    jobs.get(i).host(),
                    query.apply(jobs.get(i)),
                    reply -> {
                      boolean fits =
                          caller.reserveMemory(
                              reply.details().stream().mapToLong(JobDetail::sizeBytes).sum());
                      arrived.put(
                          i,
                          fits
                              ? reply
                              : Reply.refusal(
                                  "jobd has no memory left for so many jobs; name fewer"));
                      if (arrived.size() == end - first) {
                        replies.addAll(arrived.values());
                        reportingUsageErrors(() -> askFrom(end, jobs, query, replies, answer));
                      }
                    }));
  }

  Query query(Query.Verb verb, JobId job) {
    return Query.forJob(verb, caller.requester(), job);
  }

  /** Asks every host for one user's detached jobs, or for everyone's if the name is empty. */
  void askAll(Query.Verb verb, String user, long sinceMillis, Consumer<List<Reply>> answer) {
    cluster.askAll(
        Query.forJobsOf(
            verb, caller.requester(), Text.shorten(user, 200), Math.max(0, sinceMillis)),
        reply -> reportingUsageErrors(() -> answer.accept(List.of(reply))));
  }

  /**
   * Returns the user that the options select, or an empty string if that is not exactly one name.
   */
  String soleUser() {
    return options.has("me")
        ? caller.user()
        : options
            .last("user")
            .map(SlurmOption::items)
            .filter(users -> users.size() == 1 && !users.get(0).matches("[0-9]+"))
            .map(users -> new Bytes(users.get(0)).toString())
            .orElse("");
  }

  /** Returns the test that the options which select jobs make together. */
  Predicate<JobRow> jobFilter() {
    Predicate<String> user = options.has("me") ? caller.user()::equals : options.filter("user");
    Predicate<String> jobName = options.filter("name");
    Predicate<String> partition = options.filter("partition");
    Predicate<String> account = options.filter("account");
    Predicate<String> qos = options.filter("qos");
    Optional<Set<String>> hosts = options.last("nodelist").map(SlurmOption::hosts);
    Set<JobState> states =
        options.last("state").map(JobState::parse).orElse(EnumSet.allOf(JobState.class));
    return row ->
        states.contains(row.state())
            && (user.test(row.user()) || user.test(row.uid()))
            && jobName.test(row.name())
            && (partition.test(row.partition()) || partition.test(SlurmJob.CLUSTER))
            && account.test(row.label("account").orElse(""))
            && qos.test(row.label("qos").orElse(""))
            && hosts.map(named -> row.hosts().stream().anyMatch(named::contains)).orElse(true);
  }

  void finish(String output) {
    caller.out(output);
    caller.exit(0);
  }

  /**
   * Prints a listing. One that lacks a host's jobs fails, or a workflow tool would take those jobs
   * to have ended.
   */
  void finish(String listing, List<Reply> replies) {
    caller.out(listing);
    List<String> errors =
        replies.stream()
            .filter(reply -> !reply.isUnknownJob())
            .flatMap(reply -> reply.error().stream())
            .distinct()
            .toList();
    errors.forEach(this::printError);
    caller.exit(errors.isEmpty() ? 0 : 1);
  }

  void warn(String message) {
    if (!options.has("quiet")) {
      caller.printError(name, "warning: " + message);
    }
  }

  void printError(String message) {
    caller.printError(name, "error: " + message);
  }

  void fail(String message) {
    printError(message);
    caller.exit(1);
  }

  /** Tools look for these very words. */
  void failForUnknownJob() {
    caller.err("slurm_load_jobs error: Invalid job id specified\n");
    caller.exit(1);
  }

  void invalid(String message) {
    printError(message);
    caller.exit(usageStatus);
  }

  void reportingUsageErrors(Runnable step) {
    try {
      step.run();
    } catch (UsageException e) {
      invalid(String.valueOf(e.getMessage()));
    }
  }
}
