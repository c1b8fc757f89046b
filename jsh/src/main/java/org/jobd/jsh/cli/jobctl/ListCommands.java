package org.jobd.jsh.cli.jobctl;

import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The subcommands that list the jobs of every host. */
final class ListCommands {
  private ListCommands() {}

  @Command(
      name = "jobs",
      mixinStandardHelpOptions = true,
      description = "List the jobs that run or wait, wherever they were submitted.")
  static final class Jobs implements Jobctl.Subcommand {
    @Option(names = "-u", paramLabel = "USER", description = "Only this user's.")
    private String user = "";

    @Option(names = "--json", description = Json.OPTION_HELP)
    private boolean json;

    @Override
    public void run(Cluster cluster, Caller caller) {
      boolean asJson = json;
      cluster.askAll(
          new Query(
              Query.Verb.LIST, caller.requester(), 0, Jobctl.decodeUser(user), Query.MAX_ITEMS),
          reply ->
              print(
                  caller,
                  reply,
                  asJson
                      ? Json.array(reply.jobs(), JobViews::json)
                      : JobViews.queue(reply.jobs())));
    }
  }

  @Command(
      name = "history",
      mixinStandardHelpOptions = true,
      description = "List the jobs that have ended, attached ones too, newest last.")
  static final class History implements Jobctl.Subcommand {
    @Option(names = "-u", paramLabel = "USER", description = "Only this user's.")
    private String user = "";

    @Option(
        names = "-n",
        paramLabel = "COUNT",
        description = "How many, up to 10000 (default: 1000).")
    private int count = 1000;

    @Option(names = "--json", description = Json.OPTION_HELP)
    private boolean json;

    @Override
    public void run(Cluster cluster, Caller caller) {
      if (count < 1 || count > Query.MAX_ITEMS) {
        throw new UsageException("-n takes a number from 1 to " + Query.MAX_ITEMS);
      }
      boolean asJson = json;
      cluster.askAll(
          new Query(Query.Verb.HISTORY, caller.requester(), 0, Jobctl.decodeUser(user), count),
          reply ->
              print(
                  caller,
                  reply,
                  asJson
                      ? Json.array(reply.jobs(), JobViews::json)
                      : JobViews.history(reply.jobs())));
    }
  }

  /**
   * Prints the listing and exits. A host that does not answer only makes the listing shorter, but a
   * host that cannot read its own records makes the command fail.
   */
  private static void print(Caller caller, Reply reply, String listing) {
    caller.out(listing);
    reply.error().ifPresent(error -> caller.printError("jobctl", error));
    caller.exit(reply.failedPermanently() ? Jobctl.EXIT_FAILED : 0);
  }
}
