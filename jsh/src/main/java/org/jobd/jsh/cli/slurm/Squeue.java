package org.jobd.jsh.cli.slurm;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.HostNames;

/** squeue: lists the detached jobs that run or wait. */
final class Squeue {
  static final Getopt OPTIONS =
      new Getopt(
          """
      A=account: a=all r=array M=clusters: o=format: O=Format: j=jobs: l=long local me n=name: noconvert w=nodelist:,nodes h=noheader
      p=partition: q=qos: S=sort: start t=state:,states u=user:,users v=verbose
      """);

  /** Slurm lists a job for this long after its end, if its state is asked for. */
  private static final long ENDED_JOB_MILLIS = 300_000;

  private static final int MIN_ID_WIDTH = 18;
  private static final int MAX_ID_WIDTH = 32;
  private static final String NULL = "(null)";
  private static final String NOT_APPLICABLE = "N/A";

  private static final Columns<JobRow> COLUMNS =
      new Columns<JobRow>()
          .add("i jobarrayid", "JOBID", JobRow::id)
          .add("A jobid", "JOBID", JobRow::rawId)
          .add("F arrayjobid", "ARRAY_JOB_ID", JobRow::arrayJobId)
          .add("K arraytaskid", "ARRAY_TASK_ID", row -> row.arrayTaskId().orElse(NOT_APPLICABLE))
          .add("j name", "NAME", JobRow::name)
          .add("u username", "USER", JobRow::user)
          .add("U userid", "UID", JobRow::uid)
          .add("P partition", "PARTITION", JobRow::partition)
          .add("cluster", "CLUSTER", row -> SlurmJob.CLUSTER)
          .add("a account", "ACCOUNT", row -> row.label("account").orElse(NULL))
          .add("q qos", "QOS", row -> row.label("qos").orElse(NULL))
          .add("k comment", "COMMENT", row -> row.label("comment").orElse(NULL))
          .add("t statecompact", "ST", row -> row.state().code)
          .add("T state", "STATE", JobRow::state)
          .add("r reason", "REASON", JobRow::reason)
          .add(
              "R reasonlist",
              "NODELIST(REASON)",
              row ->
                  row.reason().equals("None")
                      ? HostNames.foldByPrefix(row.hosts())
                      : "(" + row.reason() + ")")
          .add("N nodelist", "NODELIST", row -> HostNames.foldByPrefix(row.hosts()))
          .add("B batchhost", "EXEC_HOST", row -> row.hosts().stream().findFirst().orElse("n/a"))
          .add(
              "n reqnodes",
              "REQ_NODES",
              row -> HostNames.foldByPrefix(row.spec().constraints().hosts()))
          .add("Y schednodes", "SCHEDNODES", row -> NULL)
          .add("v reservation", "RESERVATION", row -> NULL)
          .add("D numnodes", "NODES", JobRow::hostCount)
          .add("C numcpus", "CPUS", JobRow::cpus)
          .add("c mincpus", "MIN_CPUS", row -> Math.max(1, row.cpus() / row.tasks()))
          .add("numtasks", "TASKS", JobRow::tasks)
          .add("m minmemory", "MIN_MEMORY", row -> JobRow.size(row.memoryBytes()))
          .add("b tres-per-node gres", "TRES_PER_NODE", row -> row.gres().orElse(NOT_APPLICABLE))
          .add("tres-alloc tres", "TRES_ALLOC", JobRow::tres)
          .add(
              "f feature",
              "FEATURES",
              row ->
                  row.resources().requirements().isEmpty()
                      ? NULL
                      : Requirement.join(row.resources().requirements()))
          .add("E dependency", "DEPENDENCY", row -> row.dependencies().orElse(NULL))
          .add("Q p prioritylong priority", "PRIORITY", row -> row.resources().priority())
          .add("y nice", "NICE", row -> -row.resources().priority())
          .add("M timeused", "TIME", row -> SlurmTimes.formatShortLength(row.elapsedMillis()))
          .add(
              "l timelimit",
              "TIME_LIMIT",
              row -> row.limitMillis().map(SlurmTimes::formatShortLength).orElse("UNLIMITED"))
          .add(
              "L timeleft",
              "TIME_LEFT",
              row ->
                  row.limitMillis()
                      .map(
                          limit ->
                              SlurmTimes.formatShortLength(
                                  Math.max(0, limit - row.elapsedMillis())))
                      .orElse("UNLIMITED"))
          .add("V submittime", "SUBMIT_TIME", row -> SlurmTimes.formatPoint(row.submittedMillis()))
          .add(
              "S starttime",
              "START_TIME",
              row ->
                  row.startMillis()
                      .or(
                          () ->
                              Optional.of(row.job().controls().beginMillis())
                                  .filter(begin -> begin > 0))
                      .map(SlurmTimes::formatPoint)
                      .orElse(NOT_APPLICABLE))
          .add(
              "e endtime",
              "END_TIME",
              row -> row.expectedEndMillis().map(SlurmTimes::formatPoint).orElse(NOT_APPLICABLE))
          .add(
              "restartcnt",
              "RESTART_COUNT",
              row -> row.task().map(task -> Math.max(0, task.attempts() - 1)).orElse(0))
          .add("o command", "COMMAND", row -> row.command().orElse(NULL))
          .add("Z workdir", "WORK_DIR", JobRow::directory);

  private Squeue() {}

  /** Ids have more digits here than in Slurm, so their column grows to hold an array's indices. */
  private static String defaultFormat(SlurmOptions options, List<JobRow> rows) {
    int idWidth =
        rows.stream()
            .mapToInt(row -> Math.min(MAX_ID_WIDTH, row.id().length()))
            .reduce(MIN_ID_WIDTH, Math::max);
    return "%."
        + idWidth
        + "i %.9P %.8j %.8u "
        + (options.has("start")
            ? "%.2t %.19S %.6D %20Y %R"
            : options.has("long") ? "%.8T %.10M %.9l %.6D %R" : "%.2t %.10M %.6D %R");
  }

  static void run(SlurmCall call) {
    call.requireNoOperands();
    SlurmOptions options = call.options();
    Comparator<JobRow> order =
        COLUMNS.order(options).thenComparing(row -> row.state() != JobState.PENDING);
    boolean withEnded =
        options.last("state").map(JobState::parse).orElse(Set.of()).stream()
            .anyMatch(JobState::hasEnded);
    long since = System.currentTimeMillis() - ENDED_JOB_MILLIS;
    Predicate<JobRow> filter =
        call.jobFilter()
            .and(row -> row.endMillis().map(end -> withEnded && end >= since).orElse(true))
            .and(row -> !options.has("start") || row.state() == JobState.PENDING);
    List<JobId> jobs =
        options.last("jobs").stream()
            .flatMap(ids -> ids.items().stream())
            .map(call::jobId)
            .toList();
    Consumer<List<Reply>> print =
        replies -> {
          if (jobs.size() == 1 && replies.get(0).isUnknownJob()) {
            call.failForUnknownJob();
            return;
          }
          List<JobRow> rows =
              JobRow.of(
                  replies,
                  options.has("array") ? JobRow.Waiting.SINGLY : JobRow.Waiting.GROUPED,
                  filter,
                  withEnded);
          call.finish(
              Columns.render(
                  COLUMNS.chosenBy(call, defaultFormat(options, rows)),
                  rows.stream().sorted(order).toList(),
                  options),
              replies);
        };
    if (jobs.isEmpty()) {
      call.askAll(withEnded ? Query.Verb.ACCOUNT : Query.Verb.QUEUE, call.soleUser(), since, print);
    } else {
      call.askEach(
          jobs, job -> call.query(withEnded ? Query.Verb.SHOW : Query.Verb.PROGRESS, job), print);
    }
  }
}
