package org.jobd.daemon.peer;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.cli.Cluster.Jobs;
import org.jobd.jsh.job.HostStatus;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Text;
import org.jspecify.annotations.Nullable;

/** Puts jobctl's questions and requests to other hosts, and does not wait for ever. */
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

  /** The callback gets the trouble, or nothing. */
  public void drain(String host, List<HostStatus> hosts, boolean on, Consumer<String> done) {
    HostStatus status =
        hosts.stream().filter(listed -> listed.name().equals(host)).findFirst().orElse(null);
    if (status == null) {
      done.accept(
          "unknown host "
              + Text.quote(host)
              + "; jobd.hosts lists "
              + Text.some(hosts.stream().map(HostStatus::name).toList()));
      return;
    }
    CompletableFuture<String> outcome = new CompletableFuture<>();
    boolean asked =
        status.state() != HostStatus.State.DOWN
            && status.state() != HostStatus.State.SUSPECT
            && links.ask(
                host,
                new Upstream.Drain(on),
                reply ->
                    outcome.complete(
                        reply instanceof Downstream.Done answer
                            ? answer.trouble()
                            : "it misunderstood"));
    loop.after(
        asked ? PATIENCE_MILLIS : 0,
        () ->
            outcome.complete(
                asked
                    ? "it has not answered; see `jobctl hosts`"
                    : "it cannot be reached from here; see `jobctl hosts`"));
    var unused =
        outcome.thenAccept(trouble -> done.accept(trouble.isEmpty() ? "" : host + ": " + trouble));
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
          && links.ask(
              host.name(),
              new Upstream.ListJobs(),
              reply ->
                  answered(
                      host.name(),
                      reply instanceof Downstream.Jobs listing ? listing.jobs() : List.of()))) {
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
