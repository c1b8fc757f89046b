package org.jobd.daemon.service;

import static java.util.Objects.requireNonNull;

import java.nio.file.FileSystems;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.build.BuildProfile;
import org.jobd.daemon.core.build.Keys;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.peer.PeerRpc;
import org.jobd.daemon.sensor.ScriptRunner;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;

/** The service through which jsh and jobctl query and control the cluster. */
public final class ClusterService implements Cluster {
  private static final int MAX_CONCURRENT_CLUSTER_QUERIES = 4;

  private final EventLoop loop;
  private final String self;
  private final Node node;
  private final PeerRpc rpc;
  private final Reloader reloader;
  private final QueryService queries;
  private final SubmitService submissions;
  private final ScriptRunner scripts;

  /**
   * The replies of all hosts are held in memory together, so only a few cluster-wide queries of
   * each kind run at once.
   */
  private final Map<Query.Verb, Throttle> clusterQueries = new EnumMap<>(Query.Verb.class);

  private Map<String, Pattern> typeRules = Map.of();
  private String profile = "";

  /** Takes a factory, because the {@link SubmitService} queries hosts through {@link #ask}. */
  public ClusterService(
      EventLoop loop,
      String self,
      Node node,
      PeerRpc rpc,
      Reloader reloader,
      QueryService queries,
      ScriptRunner scripts,
      Function<Cluster, SubmitService> submitServiceFactory) {
    this.loop = loop;
    this.self = self;
    this.node = node;
    this.rpc = rpc;
    this.reloader = reloader;
    this.queries = queries;
    this.scripts = scripts;
    this.submissions = submitServiceFactory.apply(this);
  }

  public void configure(Settings settings) {
    typeRules = settings.typePatterns();
    profile = settings.policy().profile();
  }

  @Override
  public List<HostStatus> hosts() {
    return node.membership().statuses();
  }

  @Override
  public void ask(String host, Query query, Consumer<Reply> answer) {
    if (host.isEmpty() && SlurmIds.contains(query.jobNumber())) {
      askInTurn(hostsForSlurmId(query.jobNumber()).iterator(), query, answer);
    } else if (host.isEmpty() || host.equals(self)) {
      answer(query, answer);
    } else {
      rpc.ask(host, query, answer);
    }
  }

  /**
   * A block of ids can pass to another host when jobd.hosts changes, so the others are asked too.
   */
  private List<String> hostsForSlurmId(long id) {
    Map<String, Long> blocks = SlurmIds.blocks(hostNames());
    Predicate<HostStatus> hasBlock =
        host -> blocks.getOrDefault(host.name(), 0L) == SlurmIds.blockOf(id);
    return Stream.concat(
            hosts().stream().filter(hasBlock),
            hosts().stream()
                .filter(hasBlock.negate())
                .filter(host -> host.isSelf() || host.isReachable()))
        .map(HostStatus::name)
        .toList();
  }

  private void askInTurn(Iterator<String> hosts, Query query, Consumer<Reply> answer) {
    ask(
        hosts.next(),
        query,
        reply -> {
          if (reply.isUnknownJob() && hosts.hasNext()) {
            askInTurn(hosts, query, later -> answer.accept(later.isUnknownJob() ? reply : later));
          } else {
            answer.accept(reply);
          }
        });
  }

  /** Answers a query about the jobs that were submitted here. The callback runs later. */
  public void answer(Query query, Consumer<Reply> answer) {
    if (query.verb() != Query.Verb.RETRY) {
      queries.answer(query, answer);
      return;
    }
    queries.answer(
        query.withCount(Query.NO_TASKS),
        found -> {
          if (found.failed() || node.admission().isClosed()) {
            answer.accept(found.failed() ? found : Reply.refusal(STOPPING));
          } else {
            submissions.retry(query, found, answer);
          }
        });
  }

  @Override
  public OptionalLong takeSlurmId() {
    return submissions.takeSlurmIds(1);
  }

  @Override
  public HostStatus self() {
    return node.membership().ownStatus();
  }

  @Override
  public void hasUser(String name, Consumer<Boolean> answer) {
    // The JDK accepts any number as a uid, so a numeric name proves nothing.
    loop.offload(
        () -> FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName(name),
        user -> answer.accept(!name.matches("[-+]?[0-9]+")),
        unknown -> answer.accept(false));
  }

  @Override
  public void askAll(Query query, Consumer<Reply> answer) {
    clusterQueries
        .computeIfAbsent(query.verb(), verb -> new Throttle(MAX_CONCURRENT_CLUSTER_QUERIES))
        .request(
            permit ->
                gather(
                    query,
                    reply -> {
                      permit.release();
                      answer.accept(reply);
                    }));
  }

  private void gather(Query query, Consumer<Reply> answer) {
    Map<String, Reply> replies = new HashMap<>();
    List<HostStatus> hosts = hosts();
    for (HostStatus host : hosts) {
      Consumer<Reply> onReply =
          reply -> {
            replies.put(host.name(), reply);
            if (replies.size() == hosts.size()) {
              answer.accept(mergeReplies(query, hosts, replies));
            }
          };
      if (host.isSelf() || host.isReachable()) {
        ask(host.name(), query, onReply);
      } else {
        onReply.accept(
            host.state() == HostStatus.State.DOWN && query.verb() != Query.Verb.CANCEL_ALL
                ? Reply.of(List.of())
                : Reply.temporaryFailure(
                    host.name() + " is " + Text.word(host.state()) + ", so its jobs are left out"));
      }
    }
  }

  private Reply mergeReplies(Query query, List<HostStatus> hosts, Map<String, Reply> byHost) {
    List<Reply> replies =
        hosts.stream().map(host -> requireNonNull(byHost.get(host.name()))).toList();
    List<JobStatus> jobs = replies.stream().flatMap(reply -> reply.jobs().stream()).toList();
    if (query.verb() == Query.Verb.HISTORY) {
      jobs =
          jobs.stream()
              .sorted(
                  Comparator.<JobStatus>comparingLong(job -> job.usage().endMillis())
                      .thenComparingLong(JobStatus::number))
              .skip(Math.max(0, jobs.size() - query.count()))
              .toList();
    }
    Reply own = requireNonNull(byHost.get(self));
    List<String> errors = replies.stream().flatMap(reply -> reply.error().stream()).toList();
    return new Reply(
        errors.isEmpty() ? Optional.empty() : Optional.of(Text.abbreviateList(errors)),
        !own.failed()
                || !own.jobs().isEmpty()
                || !own.details().isEmpty()
                || query.verb() == Query.Verb.LIST
            ? Reply.ErrorKind.TEMPORARY
            : Reply.ErrorKind.PERMANENT,
        jobs,
        replies.stream().flatMap(reply -> reply.details().stream()).toList(),
        replies.stream().flatMap(reply -> reply.usage().stream()).toList());
  }

  @Override
  public void submit(Submission submission, Consumer<Reply> answer) {
    if (node.admission().isClosed()) {
      answer.accept(Reply.refusal(STOPPING));
    } else {
      submissions.submit(submission, answer);
    }
  }

  @Override
  public Map<String, Pattern> typeRules() {
    return typeRules;
  }

  @Override
  public OptionalDouble jobsDuringCriticalPath(
      String user, Bytes directory, List<Bytes> arguments) {
    return node.profiles().build(Keys.ofCommand(user, directory, arguments)).stream()
        .mapToDouble(BuildProfile::jobsDuringCriticalPath)
        .findFirst();
  }

  @Override
  public void drain(String host, boolean on, Consumer<Optional<String>> done) {
    rpc.drain(host.isEmpty() ? self : host, on, reply -> done.accept(reply.error()));
  }

  @Override
  public void reload(Consumer<Optional<String>> done) {
    reloader.reload(done);
  }

  @Override
  public Optional<String> configError() {
    return reloader.error();
  }

  @Override
  public boolean hasProfileScript() {
    return !profile.isEmpty();
  }

  @Override
  public void runProfileScript(String job, Consumer<String> answer, Consumer<String> failed) {
    scripts.run(
        profile,
        job,
        result -> {
          if (result.error().isEmpty()) {
            answer.accept(result.output());
          } else {
            failed.accept(result.error().get());
          }
        });
  }
}
