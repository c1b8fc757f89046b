package org.jobd.jsh.cli;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jobd.jsh.job.HostStatus;
import org.jobd.jsh.job.JobStatus;

/** What the commands can learn from the daemon, and ask of it. */
public interface Cluster {
  /** Returns every listed host, in the order of jobd.hosts. */
  List<HostStatus> hosts();

  /** Returns the {@code match} of each type that has one in jobd.conf, in that order. */
  Map<String, Pattern> typeRules();

  /** Asks every host that is up for the jobs submitted there. */
  void jobs(Consumer<Jobs> answer);

  /**
   * Drains or resumes a host, or this one if none is named. The callback gets the trouble, if any.
   */
  void drain(String host, boolean on, Consumer<String> done);

  /** Reads the daemon's files again. The callback gets the trouble, if any. */
  void reload(Consumer<String> done);

  /** Returns why the daemon's files are not in force as they stand; empty if they are. */
  String fileTrouble();

  /**
   * The cluster's jobs.
   *
   * @param silent the hosts whose jobs are missing, because they did not answer in time
   */
  record Jobs(List<JobStatus> jobs, List<String> silent) {}
}
