package org.jobd.jsh.cli.jobctl;

import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.submit.SubmitEnvironment;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.usage.Parsers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code jobctl retry}: submits a job again for its tasks that did not succeed. */
@Command(
    name = "retry",
    mixinStandardHelpOptions = true,
    description =
        "Run the tasks that did not succeed again, with your present environment, and print the new job's id.")
final class RetryCommand implements Jobctl.Subcommand {
  @Parameters(paramLabel = "ID")
  private String id = "";

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    JobId job = Parsers.jobId(id, cluster.hostNames());
    cluster.ask(
        job.host(),
        Query.forJob(Query.Verb.RETRY, caller.requester(), job)
            .withEnvironment(SubmitEnvironment.of(caller.invocation())),
        reply -> {
          if (reply.failed()) {
            Jobctl.fail(caller, reply.error().orElseThrow());
            return;
          }
          caller.out(reply.detail().orElseThrow().spec().slurmJobId(reply.job().id()) + "\n");
          caller.exit(0);
        });
  }
}
