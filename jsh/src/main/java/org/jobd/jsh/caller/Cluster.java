package org.jobd.jsh.caller;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Bytes;

/** The daemon's services to the commands: host status, job queries, submission and control. */
public interface Cluster extends Hosts {
  /** The most queries that one command may have outstanding. */
  int MAX_PENDING_QUERIES = 1000;

  String STOPPING = "jobd is stopping and takes no new jobs; start it again with `jobd start`";

  /** Answers whether this host has an account of that name. */
  void hasUser(String name, Consumer<Boolean> answer);

  /**
   * Returns how many jobs one slot gets through while a project's critical path runs, if the
   * project has been built before. The arguments are those of its jmake.
   */
  OptionalDouble jobsDuringCriticalPath(String user, Bytes directory, List<Bytes> arguments);

  /** Returns the controllers, and what is wrong with them. */
  QueueHealth queueHealth();

  /** Queries whoever keeps a job. */
  default void ask(Query.Verb verb, Caller caller, JobId job, Consumer<Reply> answer) {
    ask(job.host(), Query.forJob(verb, caller.requester(), job), answer);
  }

  /**
   * Queries a host: if it is empty, the local host, or the one that a Slurm id belongs to. The
   * callback is always called, but later.
   */
  void ask(String host, Query query, Consumer<Reply> answer);

  /** Sends a query to every host that is up and to the controllers, and merges the replies. */
  void askAll(Query query, Consumer<Reply> answer);

  boolean hasProfileScript();

  /** Runs the site's profile script on a job's description, and answers with its output. */
  void runProfileScript(String job, Consumer<String> answer, Consumer<String> failed);

  /** Submits a detached job, and answers with the new job once it is on disk. */
  void submit(Submission submission, Consumer<Reply> answer);

  /** Returns a Slurm id for a job that is not stored, unless this host has none left. */
  OptionalLong takeSlurmId();

  /** Drains or resumes a host (empty for the local host). The callback gets the error, if any. */
  void drain(String host, boolean on, Consumer<Optional<String>> done);

  /** Reloads the daemon's configuration files. The callback gets the error, if any. */
  void reload(Consumer<Optional<String>> done);

  /** Returns why the configuration files on disk are not in effect; empty if they are. */
  Optional<String> configError();

  /** Returns the settings of this machine that harm jobs, each with its remedy. */
  List<String> hostLimits();
}
