package org.jobd.jsh.cli;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jobd.jsh.job.HostStatus;
import org.jobd.jsh.job.JobStatus;

/** What the commands can learn from the daemon. */
public interface Cluster {
  /** Returns every listed host, in the order of jobd.hosts. */
  List<HostStatus> hosts();

  /** Returns the {@code match} of each type that has one in jobd.conf, in that order. */
  Map<String, Pattern> typeRules();

  /** Asks every host that is up for the jobs submitted there. */
  void jobs(Consumer<Jobs> answer);

  /**
   * The cluster's jobs.
   *
   * @param silent the hosts whose jobs are missing, because they did not answer in time
   */
  record Jobs(List<JobStatus> jobs, List<String> silent) {}
}
