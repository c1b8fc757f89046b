package org.jobd.jsh.caller;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;

/** What the commands can learn from the daemon, and ask of it. */
public interface Cluster {
  /** The most that one command may have asked and not been answered. */
  int MOST_AT_ONCE = 1000;

  String STOPPING = "jobd is stopping and takes no new jobs; start it again with `jobd start`";

  /** Returns every listed host, in the order of jobd.hosts. */
  List<HostStatus> hosts();

  /** Returns the host of this daemon. */
  HostStatus self();

  /** Answers whether this host has an account of that name. */
  void hasUser(String name, Consumer<Boolean> answer);

  /** Returns the {@code match} of each type that has one in jobd.conf, in that order. */
  Map<String, Pattern> typeRules();

  default Set<String> hostNames() {
    return new LinkedHashSet<>(hosts().stream().map(HostStatus::name).toList());
  }

  /** Asks one host, or this one if none is named. The answer comes later, and always. */
  void ask(String host, Query query, Consumer<Reply> answer);

  /** Asks every host that is up, and joins their answers. */
  void askAll(Query query, Consumer<Reply> answer);

  /** Gives a job to the profile script. With no script, the answer is empty and comes at once. */
  void profile(Supplier<String> job, Consumer<String> answer, Consumer<String> failed);

  /** Answers with the new job once it is on disk. */
  void submit(Submission submission, Consumer<Reply> answer);

  /**
   * Drains or resumes a host, or this one if none is named. The callback gets the error, if any.
   */
  void drain(String host, boolean on, Consumer<Optional<String>> done);

  /** Reads the daemon's files again. The callback gets the error, if any. */
  void reload(Consumer<Optional<String>> done);

  /** Returns why the daemon's files are not in force as they stand; empty if they are. */
  Optional<String> configError();
}
