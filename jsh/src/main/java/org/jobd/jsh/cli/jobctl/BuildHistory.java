package org.jobd.jsh.cli.jobctl;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.usage.Parsers;

/**
 * {@code jobctl history --build}: lists the ended jobs of one run of jmake, from the host that ran
 * it.
 */
record BuildHistory(
    Cluster cluster, Caller caller, String user, long sinceMillis, int count, boolean asJson) {

  void print(String word) {
    boolean isLast = word.equals("last");
    String self = cluster.self().name();
    Optional<JobId> id =
        isLast
            ? Optional.empty()
            : Optional.of(Parsers.jobId(word, cluster.hostNames()))
                .map(
                    given ->
                        new JobId(given.number(), given.host().isEmpty() ? self : given.host()));
    String owner = isLast && user.isEmpty() ? caller.user() : user;
    ask(
        id.map(JobId::host).orElse(self),
        Search.Subject.BUILDS,
        filter(owner, Set.of(), id, 0),
        1,
        builds -> {
          if (builds.isEmpty()) {
            Jobctl.fail(
                caller,
                id.map(
                        named ->
                            "there is no build "
                                + named
                                + ", or it has left history; `jobctl show` names a job's build")
                    .orElse(
                        "history has no run of jmake by "
                            + owner
                            + " on this host; give a build's id, or -u"));
          } else {
            printJobs(builds.get(0).id());
          }
        });
  }

  private void printJobs(JobId build) {
    ask(
        build.host(),
        Search.Subject.JOBS,
        filter("", JobStatus.State.ENDED, Optional.of(build), sinceMillis),
        count,
        rows -> {
          List<JobStatus> jobs =
              new ArrayList<>(rows.stream().map(row -> ((Row.Job) row).status()).toList());
          Collections.reverse(jobs);
          caller.out(asJson ? Json.array(jobs, JobViews::json) : JobViews.historyOfBuild(jobs));
          caller.exit(0);
        });
  }

  private static Search.Filter filter(
      String owner, Set<JobStatus.State> states, Optional<JobId> build, long fromMillis) {
    return new Search.Filter(
        "", owner, "", states, build, Optional.empty(), fromMillis, Search.Filter.END_OF_TIME);
  }

  private void ask(
      String host,
      Search.Subject subject,
      Search.Filter filter,
      int limit,
      Consumer<List<Row>> next) {
    cluster.ask(
        host,
        Query.forSearch(Search.of(subject, filter, limit)),
        reply -> {
          if (!reply.failed() && reply.findings().orElse(null) instanceof Findings.Page page) {
            next.accept(page.rows());
          } else {
            Jobctl.fail(caller, reply.error().orElse(host + " gave no answer; see its log"));
          }
        });
  }
}
