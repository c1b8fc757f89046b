package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmSignals;
import org.jobd.jsh.status.JobId;

/** scancel: cancels or signals detached jobs and their tasks. */
record Scancel(SlurmCall call) {
  static final Getopt OPTIONS =
      new Getopt(
          "A=account: b=batch M=clusters: f=full me n=name:,jobname w=nodelist: p=partition: q=qos: Q=quiet s=signal: t=state: u=user: v=verbose");

  /** As many ranges of array indices as are sure to fit in one id. */
  private static final Pattern FEW_RANGES = Pattern.compile("[^,]+(,[^,]+){0,19}");

  static void run(SlurmCall call) {
    Scancel scancel = new Scancel(call);
    SlurmOptions options = call.options();
    List<JobId> jobs =
        options.operands().stream()
            .flatMap(ids -> Stream.of(ids.split(",(?![^\\[]*])")))
            .map(call::jobId)
            .toList();
    Optional<JobSignal> signal = scancel.signal();
    if (options
        .last("account", "me", "name", "nodelist", "partition", "qos", "state", "user")
        .isPresent()) {
      Predicate<JobRow> filter =
          call.jobFilter().and(row -> call.caller().requester().mayControl(row.user()));
      Consumer<List<Reply>> select =
          replies -> scancel.send(matching(replies, filter), signal, replies);
      if (!call.soleUser().isEmpty() && !call.caller().requester().mayControl(call.soleUser())) {
        call.fail("Access/permission denied; only root may cancel another user's jobs");
      } else if (jobs.isEmpty()) {
        call.askAll(Query.Verb.QUEUE, call.soleUser(), 0, select);
      } else {
        call.askEach(jobs, job -> call.query(Query.Verb.PROGRESS, job), select);
      }
    } else if (jobs.isEmpty()) {
      call.fail("No job identification provided; give ids, or -u USER");
    } else {
      scancel.send(jobs, signal, List.of());
    }
  }

  /** Returns the signal to send, unless the jobs are to be cancelled. */
  private Optional<JobSignal> signal() {
    SlurmOptions options = call.options();
    JobSignal.Target target =
        options.has("full")
            ? JobSignal.Target.ALL
            : options.has("batch") ? JobSignal.Target.SCRIPT : JobSignal.Target.STEPS;
    return options
        .last("signal")
        .map(SlurmSignals::number)
        .filter(number -> number != Signals.KILL)
        .map(number -> new JobSignal(number, target, 0));
  }

  /**
   * Returns the ids of the tasks that pass the filter. The newest job comes first, so that none
   * starts in a slot that an older one frees.
   */
  private static List<JobId> matching(List<Reply> replies, Predicate<JobRow> filter) {
    List<JobId> ids = new ArrayList<>();
    for (JobDetail job : replies.stream().flatMap(reply -> reply.details().stream()).toList()) {
      List<JobRow> rows =
          JobRow.of(List.of(Reply.of(job)), JobRow.Waiting.GROUPED, row -> true, false);
      JobId id = job.id();
      if (!rows.isEmpty() && rows.stream().allMatch(filter)) {
        ids.add(id);
      } else {
        rows.stream()
            .filter(filter)
            .flatMap(Scancel::tasksOf)
            .forEach(task -> ids.add(new JobId(id.number(), id.host(), task)));
      }
    }
    Collections.reverse(ids);
    return ids;
  }

  /**
   * The name of a job file's array would select its running tasks too, so those that wait are named
   * by their indices.
   */
  private static Stream<String> tasksOf(JobRow row) {
    if (row.group().isEmpty()) {
      return Stream.of(row.spec().label(row.ordinal()));
    } else if (row.spec().array().isArray()) {
      return FEW_RANGES.matcher(row.group().get()).results().map(MatchResult::group);
    }
    return JobRow.of(
            List.of(Reply.of(row.job())),
            JobRow.Waiting.SINGLY,
            other -> other.state() == JobState.PENDING,
            false)
        .stream()
        .flatMap(Scancel::tasksOf);
  }

  /** As in Slurm, a job that is unknown or has ended is no error. */
  private void send(List<JobId> jobs, Optional<JobSignal> signal, List<Reply> earlier) {
    call.askEach(
        jobs,
        job ->
            signal
                .map(call.query(Query.Verb.SIGNAL, job)::withSignal)
                .orElse(call.query(Query.Verb.CANCEL, job)),
        replies -> call.finish("", Stream.concat(earlier.stream(), replies.stream()).toList()));
  }
}
