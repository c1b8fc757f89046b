package org.jobd.daemon.peer;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.JobOrigin;

/**
 * The host at the other end of an inbound link: what it may do here, and the answers to its
 * requests.
 */
final class InboundPeer {
  /** A generous guess at the size of a job in a reply. */
  private static final int ROW_BYTES = 500;

  private final Links links;
  private final KnownHost host;
  private final boolean isSystemDaemon;
  private final Multiplexer multiplexer;

  InboundPeer(Links links, KnownHost host, boolean isSystemDaemon, Multiplexer multiplexer) {
    this.links = links;
    this.host = host;
    this.isSystemDaemon = isSystemDaemon;
    this.multiplexer = multiplexer;
  }

  /**
   * Chooses the local account for one of the host's users. The trust rules do not apply to this
   * host's link to itself, since its own line in jobd.hosts is meant for other hosts.
   */
  Accounts.AccountChoice chooseAccount(String user) {
    return isSelf()
        ? new Accounts.Account(user)
        : links.accounts().choose(host, isSystemDaemon, user);
  }

  boolean mayBeController() {
    return links.mayBeController(host, isSystemDaemon);
  }

  private boolean mayControl() {
    return isSelf() || links.accounts().acceptsControlFrom(host, isSystemDaemon);
  }

  private boolean isSelf() {
    return host.name().equals(links.trust().self());
  }

  /**
   * Maps the asker of a query to a local user. An asker who could run no job here becomes
   * anonymous.
   */
  private Query localize(Query query) {
    Query.Requester requester = query.requester();
    String user =
        chooseAccount(requester.user()) instanceof Accounts.Account account
            ? account.user()
            : Query.Requester.ANYONE.user();
    return query.withRequester(
        new Query.Requester(user, requester.administrator() && mayControl()));
  }

  void answer(SubmitterFrame.QueryRequest request) {
    links
        .services()
        .answer(
            localize(request.query()),
            reply -> send(reply, fitting -> new ExecutorFrame.QueryReply(request.id(), fitting)));
  }

  void answer(SubmitterFrame.Drain drain) {
    if (mayControl()) {
      links.node().admission().drain(drain.on());
    }
    multiplexer.send(
        new ExecutorFrame.QueryReply(
            drain.id(),
            mayControl()
                ? Reply.of(List.of())
                : Reply.refusal(
                    links.trust().self() + " is not for this host to control; run jobctl there")));
  }

  void answer(SubmitterFrame.QueueRequest request) {
    Consumer<QueueAnswer> respond =
        answer -> {
          if (answer instanceof QueueAnswer.Replied replied) {
            send(
                replied.reply(),
                fitting ->
                    new ExecutorFrame.QueueReply(request.id(), new QueueAnswer.Replied(fitting)));
          } else {
            multiplexer.send(new ExecutorFrame.QueueReply(request.id(), answer));
          }
        };
    QueueCall call = request.call();
    if (call instanceof QueueCall.Submit submit) {
      submit(submit, respond);
    } else if (call instanceof QueueCall.Ask ask) {
      links.services().answer(host.name(), new QueueCall.Ask(localize(ask.query())), respond);
    } else if (call instanceof QueueCall.Retry retry) {
      links
          .services()
          .answer(
              host.name(), new QueueCall.Retry(retry.number(), localize(retry.query())), respond);
    } else {
      links.services().answer(host.name(), call, respond);
    }
  }

  /**
   * A job is kept for the account that it would run under here, and as coming from the link's host.
   */
  private void submit(QueueCall.Submit submit, Consumer<QueueAnswer> respond) {
    Submission asked = submit.submission();
    Accounts.AccountChoice choice = chooseAccount(asked.spec().constraints().user());
    if (choice instanceof Accounts.Refusal refusal) {
      respond.accept(
          new QueueAnswer.Replied(
              Reply.refusal(
                  "the controller "
                      + links.trust().self()
                      + " keeps no jobs for you: "
                      + refusal.reason())));
      return;
    }
    JobOrigin said = asked.spec().constraints().origin().orElse(JobOrigin.of(host.name()));
    Optional<JobOrigin> origin =
        Optional.of(new JobOrigin(host.name(), isSystemDaemon, said.sharing(), said.notSharing()));
    BatchSpec spec =
        asked
            .spec()
            .withConstraints(
                constraints -> constraints.submittedBy(((Accounts.Account) choice).user(), origin));
    links
        .services()
        .answer(
            host.name(),
            new QueueCall.Submit(
                submit.number(), new Submission(spec, asked.controls(), asked.batchCommand())),
            respond);
  }

  private void send(Reply reply, Function<Reply, ExecutorFrame> frame) {
    long bytes =
        (long) ROW_BYTES * Math.max(0, reply.jobs().size() - 1)
            + reply.details().stream().mapToLong(JobDetail::sizeBytes).sum()
            + reply.findings().map(Findings::sizeBytes).orElse(0L);
    if (links.replyBudget.tryTake(bytes)) {
      multiplexer.send(new Object(), frame.apply(reply), () -> links.replyBudget.giveBack(bytes));
    } else {
      multiplexer.send(
          frame.apply(
              Reply.temporaryFailure(
                  links.trust().self() + " is still sending earlier listings; try again")));
    }
  }
}
