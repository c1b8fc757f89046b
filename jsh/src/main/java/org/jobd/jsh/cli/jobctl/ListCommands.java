package org.jobd.jsh.cli.jobctl;

import static java.util.stream.Collectors.toMap;

import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Times;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The subcommands that list the jobs of every host. */
final class ListCommands {
  private static final String SINCE_HELP = "Leave out jobs that ended before: 12h, 7d, 2030-01-31.";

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
          Query.forJobsOf(Query.Verb.LIST, caller.requester(), Jobctl.decodeUser(user), 0),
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

    @Option(
        names = "--build",
        paramLabel = "ID",
        description = "Only the jobs of one run of jmake: its id, or `last` for your latest here.")
    private String build = "";

    @Option(names = "--since", paramLabel = "TIME", description = SINCE_HELP)
    private String since = "";

    @Option(names = "--json", description = Json.OPTION_HELP)
    private boolean json;

    @Override
    public void run(Cluster cluster, Caller caller) {
      if (count < 1 || count > Query.MAX_ITEMS) {
        throw new UsageException("-n takes a number from 1 to " + Query.MAX_ITEMS);
      }
      boolean asJson = json;
      if (!build.isEmpty()) {
        new BuildHistory(
                cluster, caller, Jobctl.decodeUser(user), sinceMillis(since), count, asJson)
            .print(build);
        return;
      }
      cluster.askAll(
          Query.forJobsOf(
                  Query.Verb.HISTORY,
                  caller.requester(),
                  Jobctl.decodeUser(user),
                  sinceMillis(since))
              .withCount(count),
          reply ->
              print(
                  caller,
                  reply,
                  asJson
                      ? Json.array(reply.jobs(), JobViews::json)
                      : JobViews.history(reply.jobs())));
    }
  }

  @Command(
      name = "usage",
      mixinStandardHelpOptions = true,
      description = "Sum up what each user's jobs have used.")
  static final class Usage implements Jobctl.Subcommand {
    @Option(names = "--since", paramLabel = "TIME", description = SINCE_HELP)
    private String since = "";

    @Option(names = "--json", description = Json.OPTION_HELP)
    private boolean json;

    @Override
    public void run(Cluster cluster, Caller caller) {
      boolean asJson = json;
      cluster.askAll(
          Query.forJobsOf(Query.Verb.USAGE, caller.requester(), "", sinceMillis(since)),
          reply -> {
            List<Reply.UserUsage> users =
                reply.usage().stream()
                    .collect(
                        toMap(
                            Reply.UserUsage::user,
                            usage -> usage,
                            Reply.UserUsage::plus,
                            TreeMap::new))
                    .values()
                    .stream()
                    .sorted(Comparator.comparingLong(Reply.UserUsage::slotMillis).reversed())
                    .toList();
            print(caller, reply, asJson ? Json.array(users, Usage::json) : table(users));
          });
    }

    private static Json json(Reply.UserUsage usage) {
      return new Json()
          .put("user", usage.user())
          .put("jobs", usage.jobs())
          .put("slot_seconds", usage.slotMillis() / 1e3)
          .put("cpu_seconds", usage.cpuMicros() / 1e6);
    }

    private static String table(List<Reply.UserUsage> users) {
      Table table = new Table("USER", ">JOBS", ">SLOT TIME", ">CPU TIME");
      users.forEach(
          usage ->
              table.cells(
                  usage.user(),
                  usage.jobs(),
                  Durations.format(usage.slotMillis()),
                  Durations.format(usage.cpuMicros() / 1000)));
      return table.render();
    }
  }

  private static long sinceMillis(String argument) {
    try {
      return argument.isEmpty()
          ? 0
          : Math.max(
              0, Times.parsePast(new Bytes(argument).toString(), System.currentTimeMillis()));
    } catch (IllegalArgumentException e) {
      throw new UsageException("--since: " + e.getMessage());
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
