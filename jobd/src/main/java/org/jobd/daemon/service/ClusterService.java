package org.jobd.daemon.service;

import java.nio.file.FileSystems;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.build.BuildProfile;
import org.jobd.daemon.core.build.Keys;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.PeerRpc;
import org.jobd.daemon.sensor.ScriptRunner;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.daemon.service.keeper.Keeper;
import org.jobd.daemon.service.keeper.KeptJobs;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service through which jsh and jobctl query and control the cluster. */
public final class ClusterService implements Cluster {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private final EventLoop loop;
  private final String self;
  private final Node node;
  private final PeerRpc rpc;
  private final Reloader reloader;
  private final ScriptRunner scripts;
  private final Supplier<JobId> newId;
  private final Keeper own;
  private final RunService runs;
  private final JobRouter router;
  private final ClusterQueries clusterQueries;
  private final ClusterSearch clusterSearch;
  private final SubmitService submissions;
  private Map<String, Pattern> typeRules = Map.of();
  private String profile = "";
  private List<String> hostLimits = List.of();

  public ClusterService(
      EventLoop loop,
      Node node,
      PeerRpc rpc,
      SqliteJobStore store,
      JobNumbers numbers,
      Reloader reloader,
      ScriptRunner scripts) {
    this.loop = loop;
    this.self = node.name();
    this.node = node;
    this.rpc = rpc;
    this.reloader = reloader;
    this.scripts = scripts;
    this.newId = () -> new JobId(numbers.next(), self);
    this.own =
        new Keeper(
            loop,
            new KeptJobs(
                self, node.batch(), store, Optional.of(node.attached()), node.membership()),
            this,
            this::slurmBlock);
    this.runs = new RunService(self, node.detachedRuns());
    QueueClient controllers = new QueueClient(loop, node, rpc, numbers);
    this.router = new JobRouter(node, own, this::askHost, controllers);
    this.clusterQueries = new ClusterQueries(node, this::askHost, controllers);
    this.clusterSearch = new ClusterSearch(node, this::askHost, controllers, clusterQueries);
    this.submissions =
        new SubmitService(node, own, controllers, new DependencyResolver(this), newId);
  }

  private OptionalLong slurmBlock() {
    Long block = SlurmIds.blocks(hostNames()).get(self);
    return block == null ? OptionalLong.empty() : OptionalLong.of(block);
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
  public QueueHealth queueHealth() {
    return node.controllers().health();
  }

  @Override
  public void ask(String host, Query query, Consumer<Reply> answer) {
    if (!query.verb().namesJob()) {
      askHost(host.isEmpty() ? self : host, query, answer);
    } else if (host.isEmpty() && SlurmIds.contains(query.jobNumber())) {
      router.ask(query, answer);
    } else {
      router.ask(query.withJobHost(host.isEmpty() ? self : host), answer);
    }
  }

  private void askHost(String host, Query query, Consumer<Reply> answer) {
    if (host.equals(self)) {
      answer(query, answer);
    } else {
      rpc.ask(host, query, answer);
    }
  }

  /**
   * Answers a query about the jobs that this host keeps for itself, or runs. The callback runs
   * later.
   */
  public void answer(Query query, Consumer<Reply> answer) {
    if (query.verb() == Query.Verb.LIST_RUNS) {
      loop.soon(() -> answer.accept(runs.list(query.owner())));
    } else if (query.verb() == Query.Verb.CANCEL_RUNS) {
      loop.soon(() -> answer.accept(runs.cancel(query)));
    } else if (query
        .search()
        .filter(search -> search.subject() == Search.Subject.TROUBLE)
        .isPresent()) {
      Findings ofFiles =
          new Findings.Troubles(
              configError().map(error -> self + ": " + Text.shorten(error, 1000)).stream()
                  .toList());
      own.answer(
          query,
          reply ->
              answer.accept(
                  reply.withFindings(
                      reply
                          .findings()
                          .map(found -> found.plus(ofFiles, query.search().orElseThrow())))));
    } else if (query.verb() != Query.Verb.RETRY) {
      own.answer(query, reply -> answer.accept(referToControllers(query, reply)));
    } else if (node.admission().isClosed()) {
      loop.soon(() -> answer.accept(Reply.refusal(STOPPING)));
    } else {
      own.retry(query, newId, reply -> answer.accept(referToControllers(query, reply)));
    }
  }

  private Reply referToControllers(Query query, Reply reply) {
    return reply.isUnknownJob()
            && !node.controllers().listed().isEmpty()
            && JobRouter.saysNoSuchJob(query, reply)
        ? new Reply(reply.error(), Reply.ErrorKind.ASK_CONTROLLERS, List.of())
        : reply;
  }

  @Override
  public OptionalLong takeSlurmId() {
    return own.takeSlurmId();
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

  /** Logs those that are new. */
  public void setHostLimits(List<String> limits) {
    limits.stream().filter(limit -> !hostLimits.contains(limit)).forEach(LOG::warn);
    hostLimits = List.copyOf(limits);
  }

  @Override
  public List<String> hostLimits() {
    return hostLimits;
  }

  @Override
  public void askAll(Query query, Consumer<Reply> answer) {
    query
        .search()
        .ifPresentOrElse(
            search -> clusterSearch.search(search, answer),
            () -> clusterQueries.askAll(query, answer));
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
