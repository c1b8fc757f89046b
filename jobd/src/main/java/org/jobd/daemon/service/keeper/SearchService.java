package org.jobd.daemon.service.keeper;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.JobStatus;

/**
 * Answers a {@link Search} of one keeper's jobs, from the core for what goes on and from the store.
 */
record SearchService(KeptJobs jobs) {
  /** Up to this many jobs, the reasons for their waits are searched too. */
  private static final int MAX_EXPLAINED = 2000;

  /** The present work is shown no further back than this, however long a task has run. */
  private static final long MAX_LONG_TASK_MILLIS = 3_600_000;

  /** The core is asked first, so that what ends meanwhile is found twice and not missed. */
  void search(Search search, Consumer<Reply> answer) {
    Findings live = Findings.none(search).plus(live(search), search);
    Search.Filter filter = search.filter();
    boolean wantsOnlyLive =
        search.subject() != Search.Subject.BUILDS
            && !filter.states().isEmpty()
            && filter.states().stream().noneMatch(JobStatus.State::hasEnded);
    if (search.subject() == Search.Subject.TROUBLE || wantsOnlyLive) {
      answer.accept(Reply.of(live));
    } else if (filter.build().filter(build -> !build.host().equals(jobs.name())).isPresent()) {
      answer.accept(Reply.of(Findings.none(search)));
    } else {
      jobs.store()
          .search(
              search,
              stored ->
                  answer.accept(
                      stored.withFindings(
                          Optional.of(
                              stored
                                  .findings()
                                  .map(found -> live.plus(found, search))
                                  .orElse(live)))));
    }
  }

  private Findings live(Search search) {
    return switch (search.subject()) {
      case JOBS -> liveJobs(search);
      case ATTEMPTS -> page(search, liveAttempts(search).toList());
      case SILENT_ATTEMPTS ->
          page(search, liveAttempts(search).filter(row -> row.status().isSilent()).toList());
      case TIMELINE -> new Findings.Timeline(liveAttempts(search).toList(), Map.of());
      case WORK -> work(search);
      case BUILDS, CRITICAL_PATH -> Findings.none(search);
      case TROUBLE ->
          new Findings.Troubles(
              jobs.store().error().map(error -> jobs.name() + ": " + error).stream().toList());
    };
  }

  private Findings liveJobs(Search search) {
    boolean explainsAll = !search.filter().text().isEmpty() && jobs.batch().size() <= MAX_EXPLAINED;
    UnaryOperator<JobStatus> explain =
        job ->
            job.state() == JobStatus.State.QUEUED || jobs.batch().has(job.number())
                ? jobs.findAttached(job.number())
                    .map(AttachedJob::status)
                    .or(() -> jobs.batch().find(job.number()))
                    .orElse(job)
                : job;
    List<Row.Job> matching =
        Stream.concat(
                jobs.allAttached().map(AttachedJob::briefStatus), jobs.batch().briefStatuses())
            .map(
                job ->
                    new Row.Job(explainsAll ? explain.apply(job) : job)
                        .shifted(-search.clockAheadMillis()))
            .filter(row -> row.matches(search.filter()))
            .toList();
    Findings.Page page = page(search, matching);
    return new Findings.Page(
        page.total(),
        page.rows().stream()
            .map(row -> ((Row.Job) row).status())
            .<Row>map(job -> new Row.Job(job.withReason(explain.apply(job).reason())))
            .toList());
  }

  private static Findings.Page page(Search search, List<? extends Row> matching) {
    return new Findings.Page(
        matching.size(),
        matching.stream()
            .<Row>map(row -> row)
            .filter(row -> row.key(search.order()) <= search.maxKey())
            .sorted(Row.listedBy(search.order()))
            .limit(search.limit())
            .toList());
  }

  private Stream<Row.Attempt> liveAttempts(Search search) {
    Stream<Row.Attempt> attached =
        jobs.allAttached()
            .flatMap(
                job -> {
                  JobStatus status = job.briefStatus();
                  return job.attempts().stream().map(attempt -> Row.Attempt.of(status, attempt));
                });
    return Stream.concat(attached, jobs.batch().runningAttempts())
        .map(row -> asFarAsKnown(row).shifted(-search.clockAheadMillis()))
        .filter(row -> row.matches(search.filter()));
  }

  private Row.Attempt asFarAsKnown(Row.Attempt row) {
    String host = row.status().host();
    return jobs.membership()
        .whySilent(host)
        .filter(why -> !row.status().state().hasEnded())
        .map(
            why ->
                row.with(
                    row.status().silentSince(jobs.membership().lastHeardWallMillis(host), why)))
        .orElse(row);
  }

  private Findings work(Search search) {
    long now = System.currentTimeMillis() - search.clockAheadMillis();
    List<Long> starts =
        liveAttempts(search).map(row -> row.status().startMillis()).sorted().toList();
    return starts.stream()
        .filter(start -> start >= now - Findings.Work.PAUSE_MILLIS)
        .findFirst()
        .map(start -> new Findings.Work(Findings.Work.Kind.RUNNING, start, now))
        .orElse(
            starts.isEmpty()
                ? Findings.Work.NONE
                : new Findings.Work(
                    Findings.Work.Kind.LONG_TASKS,
                    Math.max(starts.get(0), now - MAX_LONG_TASK_MILLIS),
                    now));
  }
}
