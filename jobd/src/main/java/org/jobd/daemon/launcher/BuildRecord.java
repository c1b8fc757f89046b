package org.jobd.daemon.launcher;

import static java.util.stream.Collectors.joining;

import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.report.BuildReport;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;

/** What history keeps of one run of jmake. */
final class BuildRecord {
  private static final int MAX_COMMAND_LENGTH = 200;
  private static final int MAX_DIRECTORY_LENGTH = 1000;

  final JobId id;

  private final AttachedJobs.History history;
  private final BuildQueue queue;
  private final BuildReport report;
  private final String command;
  private final String user;
  private final String directory;
  private final long startMillis = System.currentTimeMillis();
  private final int jobsLastTime;
  private final Map<JobStatus.State, Integer> endedJobs = new EnumMap<>(JobStatus.State.class);
  private int jobs;
  private JobStatus.State state = JobStatus.State.RUNNING;
  private int status = ExitStatus.NONE;
  private String reason = "";
  private long endMillis;

  BuildRecord(
      String self,
      AttachedJobs.History history,
      Launcher launcher,
      Build build,
      BuildQueue queue,
      BuildReport report) {
    this.id = new JobId(history.nextNumber(), self);
    this.history = history;
    this.queue = queue;
    this.report = report;
    this.command =
        Text.shorten(
            Stream.concat(Stream.of("jmake"), build.arguments().stream().map(Bytes::toString))
                .collect(joining(" ")),
            MAX_COMMAND_LENGTH);
    this.user = launcher.user();
    this.directory =
        Text.shorten(launcher.invocation().directory().path().toString(), MAX_DIRECTORY_LENGTH);
    this.jobsLastTime = queue.jobsLastTime();
  }

  void jobArrived() {
    jobs++;
  }

  /**
   * A job that has run in place after all counts as none. Jobs can outlast an interrupted build.
   */
  void jobEnded(Optional<JobStatus.State> ending) {
    ending.ifPresentOrElse(ended -> endedJobs.merge(ended, 1, Integer::sum), () -> jobs--);
    if (state.hasEnded()) {
      store();
    }
  }

  void makeEnded(Result result) {
    boolean isInterrupted = result.ending() == Result.Ending.SIGNALLED;
    end(
        JobStatus.State.of(result.status(), isInterrupted),
        result.status(),
        isInterrupted ? "it was ended by signal " + result.code() : "");
  }

  void callerGone() {
    if (!state.hasEnded()) {
      end(JobStatus.State.CANCELLED, ExitStatus.LOST, "its jmake was killed");
    }
  }

  private void end(JobStatus.State ended, int exitStatus, String why) {
    state = ended;
    status = exitStatus;
    reason = why;
    endMillis = System.currentTimeMillis();
    store();
  }

  void store() {
    history.put(
        new BuildStatus(
            id,
            command,
            user,
            directory,
            state,
            status,
            reason,
            startMillis,
            state.hasEnded() ? endMillis : System.currentTimeMillis(),
            new BuildStatus.JobCounts(
                jobs,
                ended(JobStatus.State.FINISHED),
                ended(JobStatus.State.FAILED),
                ended(JobStatus.State.CANCELLED),
                jobsLastTime),
            report.keptHome(),
            queue.criticalPath(BuildStatus.MAX_PATH_JOBS).stream()
                .map(job -> Long.parseLong(job, 0, job.indexOf('@'), 10))
                .toList()));
  }

  private int ended(JobStatus.State ending) {
    return endedJobs.getOrDefault(ending, 0);
  }
}
