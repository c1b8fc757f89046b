package org.jobd.jsh.cli.jobctl;

import java.util.List;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.HostNames;

/** jobctl's listings as JSON, for the web console to serve. */
public final class JsonDocuments {
  private JsonDocuments() {}

  public static String hosts(List<HostStatus> hosts, QueueHealth queue) {
    return Json.array(hosts, host -> HostsCommand.toJson(host, queue));
  }

  public static String jobs(List<JobStatus> jobs) {
    return Json.array(jobs, JobViews::json);
  }

  /** Returns all that the console's page shows. */
  public static String overview(
      List<HostStatus> hosts, QueueHealth queue, Reply jobs, Reply history, long nowMillis) {
    return new Json()
        .put("now", nowMillis)
        .put(
            "self",
            hosts.stream().filter(HostStatus::isSelf).map(HostStatus::name).findFirst().orElse(""))
        .putOrNull("trouble", jobs.error().or(history::error).orElse(""))
        .put("hosts", hosts.stream().map(host -> HostsCommand.toJson(host, queue)).toList())
        .put("jobs", jobs.jobs().stream().map(JsonDocuments::jsonWithHosts).toList())
        .put("history", history.jobs().stream().map(JsonDocuments::jsonWithHosts).toList())
        .render();
  }

  private static Json jsonWithHosts(JobStatus job) {
    return JobViews.json(job).put("hosts", hostsOf(job));
  }

  /** Returns a job's hosts. A long list of hosts is truncated, perhaps in the middle of a range. */
  private static List<String> hostsOf(JobStatus job) {
    try {
      return job.host().isEmpty()
          ? List.of()
          : HostNames.expand(job.host().replaceFirst(",[^,]*\\.\\.\\.$", ""));
    } catch (IllegalArgumentException e) {
      return List.of();
    }
  }
}
