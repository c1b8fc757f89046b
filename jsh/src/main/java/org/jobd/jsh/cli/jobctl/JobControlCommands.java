package org.jobd.jsh.cli.jobctl;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that cancel, hold and release jobs. */
final class JobControlCommands {
  private JobControlCommands() {}

  @Command(
      name = "cancel",
      mixinStandardHelpOptions = true,
      description =
          "End jobs, or single tasks. One that runs gets TERM, and KILL five seconds later.")
  static final class Cancel implements Jobctl.Subcommand {
    @Option(
        names = "-u",
        paramLabel = "USER",
        description = "All of this user's jobs, on every host.")
    private String user = "";

    @Parameters(paramLabel = "ID")
    private List<String> ids = new ArrayList<>();

    @Override
    public void run(Cluster cluster, Caller caller) {
      if (user.isEmpty() == ids.isEmpty()) {
        throw new UsageException("give either job ids or -u USER; see `jobctl cancel --help`");
      }
      if (user.isEmpty()) {
        sendForEachJob(cluster, caller, Query.Verb.CANCEL, ids);
      } else if (!caller.requester().mayControl(Jobctl.decodeUser(user))) {
        Jobctl.fail(caller, "only root may cancel another user's jobs; use sudo");
      } else {
        cancelAll(cluster, caller, Jobctl.decodeUser(user));
      }
    }

    /**
     * Cancels all of a user's jobs. A user with no account on this host may still have jobs,
     * submitted on another host or before the account was removed.
     */
    private static void cancelAll(Cluster cluster, Caller caller, String owner) {
      cluster.hasUser(
          owner,
          known ->
              cluster.askAll(
                  Query.forJobsOf(Query.Verb.CANCEL_ALL, caller.requester(), owner, 0),
                  reply -> {
                    if (!known && reply.jobs().isEmpty()) {
                      Jobctl.fail(
                          caller,
                          "there is no user "
                              + Text.quote(owner)
                              + " here, and no job has that name; see `jobctl jobs`");
                    } else if (reply.failed()) {
                      Jobctl.fail(caller, reply.error().orElseThrow());
                    } else {
                      caller.exit(0);
                    }
                  }));
    }
  }

  @Command(
      name = "hold",
      mixinStandardHelpOptions = true,
      description = "Keep detached jobs from starting. Tasks that run go on.")
  static final class Hold implements Jobctl.Subcommand {
    @Parameters(paramLabel = "ID", arity = "1..*")
    private List<String> ids = new ArrayList<>();

    @Override
    public void run(Cluster cluster, Caller caller) {
      sendForEachJob(cluster, caller, Query.Verb.HOLD, ids);
    }
  }

  @Command(name = "release", mixinStandardHelpOptions = true, description = "Let held jobs start.")
  static final class Release implements Jobctl.Subcommand {
    @Parameters(paramLabel = "ID", arity = "1..*")
    private List<String> ids = new ArrayList<>();

    @Override
    public void run(Cluster cluster, Caller caller) {
      sendForEachJob(cluster, caller, Query.Verb.RELEASE, ids);
    }
  }

  private static void send(
      Cluster cluster, Caller caller, Query.Verb verb, JobId job, Consumer<Reply> answer) {
    cluster.ask(
        verb,
        caller,
        job,
        reply -> {
          if (verb == Query.Verb.CANCEL && reply.isUnanswered()) {
            cancelWhereItRuns(cluster, caller, job, reply, answer);
          } else {
            answer.accept(reply);
          }
        });
  }

  /** Ends a job's tasks on their hosts. If none runs, the answer is the keeper's failure. */
  private static void cancelWhereItRuns(
      Cluster cluster, Caller caller, JobId job, Reply failure, Consumer<Reply> answer) {
    Query query =
        Query.forJob(Query.Verb.CANCEL_RUNS, caller.requester(), job)
            .withJobHost(job.host().isEmpty() ? cluster.self().name() : job.host());
    cluster.askAll(
        query,
        ended -> {
          ended
              .jobs()
              .forEach(
                  runs ->
                      caller.printError(
                          "jobctl",
                          "the daemon that keeps "
                              + runs.id()
                              + " does not answer, so it is being ended on "
                              + runs.host()
                              + ", and will be cancelled when that daemon is back"));
          answer.accept(ended.failed() || !ended.jobs().isEmpty() ? ended : failure);
        });
  }

  /**
   * Sends the requests for all the jobs at once; otherwise a job that is about to be cancelled
   * might start in the slot that an earlier cancellation freed.
   */
  private static void sendForEachJob(
      Cluster cluster, Caller caller, Query.Verb verb, List<String> ids) {
    if (ids.size() > Cluster.MAX_PENDING_QUERIES) {
      throw new UsageException(
          "that is over the limit of 1,000 ids; give them in parts, or use -u");
    }
    List<Reply> replies = new ArrayList<>();
    List<JobId> jobs = ids.stream().map(id -> Parsers.jobId(id, cluster.hostNames())).toList();
    for (JobId job : jobs) {
      send(
          cluster,
          caller,
          verb,
          job,
          reply -> {
            replies.add(reply);
            reply.error().ifPresent(error -> caller.printError("jobctl", error));
            if (replies.size() == jobs.size()) {
              caller.exit(replies.stream().anyMatch(Reply::failed) ? Jobctl.EXIT_FAILED : 0);
            }
          });
    }
  }
}
