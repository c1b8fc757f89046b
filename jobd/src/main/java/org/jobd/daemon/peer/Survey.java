package org.jobd.daemon.peer;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.cli.Cluster.Jobs;
import org.jobd.jsh.job.HostStatus;
import org.jobd.jsh.job.JobStatus;
import org.jspecify.annotations.Nullable;

/** Gathers the jobs that were submitted on each host. */
public final class Survey {
  private static final long PATIENCE_MILLIS = 2000;

  private final EventLoop loop;
  private final Links links;

  public Survey(EventLoop loop, Links links) {
    this.loop = loop;
    this.links = links;
  }

  public void jobs(List<HostStatus> hosts, Consumer<Jobs> answer) {
    Round round = new Round(answer);
    for (HostStatus host : hosts) {
      if (host.state() != HostStatus.State.DOWN) {
        round.ask(host);
      }
    }
    loop.after(round.pending == 0 ? 0 : PATIENCE_MILLIS, round::finish);
  }

  private final class Round {
    private final Map<String, Optional<List<JobStatus>>> byHost = new LinkedHashMap<>();
    private @Nullable Consumer<Jobs> answer;
    private int pending;

    Round(Consumer<Jobs> answer) {
      this.answer = answer;
    }

    void ask(HostStatus host) {
      byHost.put(host.name(), Optional.empty());
      if (host.state() != HostStatus.State.SUSPECT
          && links.listJobs(host.name(), jobs -> answered(host.name(), jobs))) {
        pending++;
      }
    }

    void answered(String host, List<JobStatus> jobs) {
      byHost.put(host, Optional.of(jobs));
      if (--pending == 0) {
        finish();
      }
    }

    void finish() {
      if (answer != null) {
        List<JobStatus> jobs = new ArrayList<>();
        List<String> silent = new ArrayList<>();
        byHost.forEach(
            (host, listed) -> listed.ifPresentOrElse(jobs::addAll, () -> silent.add(host)));
        answer.accept(new Jobs(jobs, silent));
      }
      answer = null;
      byHost.clear();
    }
  }
}
