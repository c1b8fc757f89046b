package org.jobd.jsh.query;

import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;

/**
 * A question that every keeper of jobs answers from its memory and its history.
 *
 * @param maxKey leaves out the rows whose {@link Row#key} is higher, which were on earlier pages
 * @param limit the most rows, or the most bars of a timeline
 * @param clockAheadMillis how far the keeper's clock is ahead of the asker's. All times in a search
 *     and in its findings are the asker's.
 */
public record Search(
    Subject subject, Filter filter, Order order, long maxKey, int limit, long clockAheadMillis) {
  /** No row has a higher key, and a clock's skew can still be added to it. */
  public static final long HIGHEST_KEY = Long.MAX_VALUE / 2;

  /** What is asked for. The order is part of the protocol. */
  public enum Subject {
    JOBS,
    ATTEMPTS,
    /** The attempts that were running when their hosts were last heard from. */
    SILENT_ATTEMPTS,
    BUILDS,
    /** The jobs on the critical path of the filter's build. */
    CRITICAL_PATH,
    /** The attempts in the filter's span of time. */
    TIMELINE,
    /** The span of time that the latest work takes up. */
    WORK,
    /** What is wrong with each daemon. */
    TROUBLE
  }

  /** The order is part of the protocol. */
  public enum Order {
    /** What has not ended, and then what has ended last. */
    LATEST,
    /**
     * What runs comes first, since a place by its growing run time would not last between pages.
     */
    SLOWEST
  }

  /**
   * Selects rows. An empty text, name or set selects all.
   *
   * @param text is looked for in ids, commands, targets, users, hosts and reasons, in either case
   * @param host where an attempt ran
   * @param job if it names a task, by its label, then only that task's attempts are selected
   * @param fromMillis with {@code toMillis}, a span of time that a row must overlap
   */
  public record Filter(
      String text,
      String user,
      String host,
      Set<JobStatus.State> states,
      Optional<JobId> build,
      Optional<JobId> job,
      long fromMillis,
      long toMillis) {
    /** Later than any time of day, and small enough to be added to one. */
    public static final long END_OF_TIME = 1L << 50;

    public static final Filter ALL =
        new Filter("", "", "", Set.of(), Optional.empty(), Optional.empty(), 0, END_OF_TIME);

    public boolean allows(JobStatus.State state) {
      return states.isEmpty() || states.contains(state);
    }

    public Filter between(long from, long to) {
      return new Filter(text, user, host, states, build, job, from, to);
    }

    public Filter withStates(Set<JobStatus.State> others) {
      return new Filter(text, user, host, others, build, job, fromMillis, toMillis);
    }

    /** Returns the one submitting host whose jobs are selected, if there is only one. */
    public Optional<String> origin() {
      return build.or(() -> job).map(JobId::host);
    }

    public String task() {
      return job.map(JobId::task).orElse("");
    }

    boolean isIn(String... fields) {
      String wanted = text.toLowerCase(Locale.ROOT);
      return text.isEmpty()
          || Stream.of(fields).anyMatch(field -> field.toLowerCase(Locale.ROOT).contains(wanted));
    }

    boolean allowsJob(JobId id, String owner, Optional<JobId> itsBuild) {
      return (user.isEmpty() || user.equals(owner))
          && job.map(wanted -> wanted.wholeJob().equals(id)).orElse(true)
          && (build.isEmpty() || build.equals(itsBuild));
    }

    boolean overlaps(long startMillis, long endMillis) {
      return endMillis >= fromMillis && startMillis <= toMillis;
    }
  }

  /** Returns a search for the first page. */
  public static Search of(Subject subject, Filter filter, int limit) {
    return new Search(subject, filter, Order.LATEST, HIGHEST_KEY, limit, 0);
  }

  public Search forClockAhead(long millis) {
    return new Search(subject, filter, order, maxKey, limit, millis);
  }
}
