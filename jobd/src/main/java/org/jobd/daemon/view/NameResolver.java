package org.jobd.daemon.view;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jobd.daemon.view.cache.NameCache;
import org.jobd.daemon.view.tree.CallerEntry;
import org.jobd.daemon.view.tree.ReadSet;
import org.jobd.daemon.view.tree.ViewDirectory;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.daemon.view.tree.ViewTree;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jspecify.annotations.Nullable;

/**
 * Finds what one job's caller has at each path. Asking takes a round trip, so the answer is guessed
 * from earlier jobs wherever it is unlikely to have changed. Every guess joins the job's read set,
 * and the caller confirms it: once while the job runs, and again at the commit.
 */
final class NameResolver {
  /** A directory that has not changed for this long is taken to keep its names. */
  private static final long QUIET_MILLIS = 600_000;

  /** The files that a compiler writes beside its object, or beside its source. */
  private static final List<String> OUTPUT_SUFFIXES = List.of(".o", ".d");

  private static final long MAX_PRIVATE_BYTES = 1 << 20;

  /** What a tree starts from. */
  record Start(ViewTree.Owner owner, CallerEntry root) {}

  private final ViewSession session;
  private final NameCache cache;
  private final String workingDirectory;
  private final String target;
  private final String temporaryDirectory;
  private final boolean guessesUnknownNames;

  /** The job can neither get another view nor run on its caller's host. */
  private final boolean isLastAttempt;

  private final Set<String> guessedAbsent = new HashSet<>();

  /** The paths that the command names. The value says whether the job probably reads the file. */
  private final Map<String, Boolean> named = new HashMap<>();

  NameResolver(ViewSession session, NameCache cache, Launch launch, ViewOptions options) {
    this.session = session;
    this.cache = cache;
    this.workingDirectory = launch.location().directory().latin1();
    this.target = options.target().isEmpty() ? "" : absolute(options.target().latin1());
    Bytes temporary = launch.program().environment().get("TMPDIR");
    this.temporaryDirectory = temporary.isEmpty() ? "/tmp" : absolute(temporary.latin1());
    this.guessesUnknownNames = !options.refresh();
    this.isLastAttempt = options.refresh() && options.commitFailure();

    name(workingDirectory, true);
    for (Bytes input : launch.location().inputs()) {
      String path = absolute(input.latin1());
      name(path, !path.equals(target));
      nameOutputsOf(path);
    }
  }

  /** Returns the file that make expects, as an absolute path; empty if it is not known. */
  String target() {
    return target;
  }

  private void nameOutputsOf(String path) {
    int dot = path.lastIndexOf('.');
    String suffix = dot > path.lastIndexOf('/') ? path.substring(dot) : "";
    if (suffix.equals(".o") && (target.isEmpty() || path.equals(target))) {
      name(path.substring(0, dot) + ".d", false);
    } else if (suffix.matches("\\.(c|cc|cpp|cxx|s|S)")) {
      String stem = absolute(path.substring(path.lastIndexOf('/') + 1, dot));
      OUTPUT_SUFFIXES.forEach(output -> name(stem + output, false));
    }
  }

  private void name(String path, boolean isInput) {
    if (!ViewTree.isHostPath(path) && path.length() < Paths.MAX_BYTES) {
      named.merge(path, isInput, Boolean::logicalAnd);
      for (String above = path; !above.equals("/"); ) {
        above = NameCache.directoryOf(above);
        named.putIfAbsent(above, false);
      }
    }
  }

  /** It ignores symbolic links, so the result may be another file. That only wastes a question. */
  private String absolute(String path) {
    Deque<String> parts = new ArrayDeque<>();
    for (String part :
        (path.startsWith("/") ? path : workingDirectory + "/" + path).split("/", -1)) {
      if (part.equals("..")) {
        parts.pollLast();
      } else if (!part.isEmpty() && !part.equals(".")) {
        parts.add(part);
      }
    }
    return "/" + String.join("/", parts);
  }

  /** Returns whether the job is unlikely to change a file, so that it can share it with others. */
  boolean isShareable(ViewNode.Origin file) {
    boolean mayBeOutput = named.containsKey(file.path()) || isInWorkingDirectory(file.path());
    return !cache.isChangedByJobs(file.path())
        && !file.entry().isSecret()
        && !file.path().equals(target)
        && !(isLastAttempt && file.entry().isWritable())
        && !(mayBeOutput && file.entry().size() < MAX_PRIVATE_BYTES);
  }

  boolean isInWorkingDirectory(String path) {
    return Paths.isWithin(new Bytes(path), new Bytes(workingDirectory));
  }

  /**
   * Before the job starts, asks about the paths that its command names, which are the likeliest to
   * have changed; and with {@code everything}, about all that the cache has.
   */
  void prefetch(boolean everything, CallerClient.Answer<Start> done) {
    SortedMap<String, Optional<CallerEntry>> known = new TreeMap<>();
    named.keySet().forEach(path -> known.put(path, Optional.empty()));
    if (everything) {
      cache.paths().forEach(path -> known.put(path, Optional.empty()));
    }
    if (!guessesUnknownNames) {
      cache.forgetListings();
    }
    known.replaceAll((path, none) -> Optional.ofNullable(cache.get(path)));
    List<CallerClient.Question> questions = new ArrayList<>();
    known.forEach(
        (path, entry) ->
            questions.add(
                new CallerClient.Question(
                    path,
                    entry
                        .filter(cached -> !cached.isDirectory() || !named.getOrDefault(path, false))
                        .map(CallerEntry::version)
                        .orElse(CallerEntry.UNKNOWN_VERSION),
                    named.getOrDefault(path, false))));
    session.caller.stat(
        questions,
        changes -> {
          for (Map.Entry<String, Optional<CallerEntry>> entry : known.entrySet()) {
            CallerClient.Found found = changes.byPath().get(entry.getKey());
            if (found != null) {
              learn(entry.getKey(), found);
            } else {
              entry.getValue().ifPresent(unchanged -> cache.put(entry.getKey(), unchanged));
            }
          }
          CallerClient.Found root = changes.byPath().get("/");
          done.accept(
              new Start(
                  changes.owner(),
                  root != null ? root.entry() : requireNonNull(known.get("/")).orElseThrow()));
        });
  }

  /** Tells the tree what is at a name. Returns false if it has to ask, and will call back after. */
  boolean find(ViewDirectory directory, String name, String path, ViewSession.Retry later)
      throws ViewExitException {
    ViewTree tree = requireNonNull(session.tree());
    CallerEntry guess = guess(name, path);
    // A directory's times are never confirmed, and a job that walks a tree may copy them, as tar
    // does.
    boolean isWalking = directory.unlistedPath().isEmpty();
    if (guess != null && !(isWalking && guess.isDirectory())) {
      if (guess.isAbsent() && !named.containsKey(path)) {
        guessedAbsent.add(path);
      }
      tree.found(directory, name, path, guess);
      return true;
    } else if (path.length() >= Paths.MAX_BYTES) {
      throw new ViewExitException(ViewExit.Cause.VIEW_ERROR, "a path is too long");
    }
    Runnable retry = later.park();
    boolean withContent = !isWalking; // Such a job often wants only the attributes.
    session.caller.stat(
        List.of(new CallerClient.Question(path, CallerEntry.UNKNOWN_VERSION, withContent)),
        changes -> {
          CallerClient.Found found = requireNonNull(changes.byPath().get(path));
          learn(path, found);
          tree.found(directory, name, path, found.entry());
          retry.run();
          if (found.entry().isAbsent()) {
            listIfQuiet(NameCache.directoryOf(path));
          }
        });
    return false;
  }

  private @Nullable CallerEntry guess(String name, String path) {
    CallerEntry cached = cache.get(path);
    if (ReadSet.isPythonCache(path)) {
      return cached == null || cached.isAbsent() ? null : cached; // Its absence is never confirmed.
    } else if (cached != null || !guessesUnknownNames) {
      return cached;
    }
    String directory = NameCache.directoryOf(path);
    // Compilers make their temporary files under random names that start with cc.
    boolean isTemporary =
        directory.equals(temporaryDirectory)
            && (name.startsWith("cc") || name.matches(".*[-.][0-9a-zA-Z]{6,}(\\.\\w+)?"));
    return isTemporary || cache.isUnlisted(directory, name) ? CallerEntry.ABSENT : null;
  }

  /**
   * A directory that the job has made may be merged with one that appears later, but not with one
   * that a wrong guess has hidden: the job may have meant to remove that first.
   */
  void allowMerge(ViewDirectory made) {
    ViewTree tree = requireNonNull(session.tree());
    Optional<String> guessed = made.newPath().filter(guessedAbsent::contains);
    if (guessed.isPresent()) {
      confirm(
          new TreeMap<>(Map.of(guessed.get(), CallerEntry.ABSENT.version())),
          () -> tree.allowMerge(made));
    } else {
      tree.allowMerge(made);
    }
  }

  /** A compiler looks for each header in many directories, and a listing answers all of that. */
  private void listIfQuiet(String directory) {
    CallerEntry entry = cache.get(directory);
    if (entry != null
        && !cache.hasListing(directory)
        && !isInWorkingDirectory(directory)
        && entry.modifiedNanos() / 1_000_000 < System.currentTimeMillis() - QUIET_MILLIS) {
      session.caller.list(
          directory, listing -> listing.ifPresent(names -> cache.putListing(directory, names)));
    }
  }

  /** Returns false if the caller has to list the directory first. A listing is never guessed. */
  boolean isListed(ViewDirectory directory, ViewSession.Retry later) {
    Optional<String> path = directory.unlistedPath();
    if (path.isEmpty()) {
      return true;
    }
    Runnable retry = later.park();
    session.caller.list(
        path.get(),
        listing -> {
          if (listing.isEmpty()) {
            throw new ViewExitException(ViewExit.Cause.VIEW_ERROR, "it cannot list " + path.get());
          }
          cache.reconcile(path.get(), listing.get());
          requireNonNull(session.tree()).listed(directory, listing.get());
          retry.run();
        });
    return false;
  }

  /** Has the caller confirm these versions. If one has changed, the job must leave its view. */
  void confirm(SortedMap<String, Long> versions, ViewStep confirmed) {
    session.caller.stat(
        questions(versions),
        changes -> {
          for (Map.Entry<String, CallerClient.Found> change : changes.byPath().entrySet()) {
            learn(change.getKey(), change.getValue());
          }
          // The job may since have made a directory at such a path, which then no longer counts.
          for (String path : changes.byPath().keySet()) {
            if (requireNonNull(session.tree()).readSet().contains(path)) {
              throw new ViewExitException(ViewExit.Cause.STALE, path);
            }
          }
          confirmed.run();
        });
  }

  static List<CallerClient.Question> questions(SortedMap<String, Long> versions) {
    List<CallerClient.Question> questions = new ArrayList<>(versions.size());
    versions.forEach(
        (path, version) -> questions.add(new CallerClient.Question(path, version, false)));
    return questions;
  }

  private void learn(String path, CallerClient.Found found) throws ViewExitException, IOException {
    cache.put(path, found.entry());
    if (!found.content().isEmpty() && found.content().latin1().length() == found.entry().size()) {
      session.store(
          new ViewNode.Origin(path, found.entry()), ByteBuffer.wrap(found.content().toArray()));
    }
  }
}
