package org.jobd.daemon.view;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.view.cache.ContentStore;
import org.jobd.daemon.view.tree.ViewLimits;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts jobs in views, and keeps the mounts that they need. */
public final class Views {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** Each has two threads, and a few megabytes of names. */
  private static final int MAX_MOUNTS = 16;

  private static final long IDLE_MOUNT_MILLIS = 900_000;
  private static final long PROBE_MILLIS = 60_000;

  /** Starts jobd-view, with these words, under a supervisor. */
  public interface Starter {
    JobPort.RunningJob start(List<Bytes> command, Consumer<FromJob> listener);
  }

  /** A user of this host. */
  static final class Account {
    private final String name;
    private volatile long uid = -1;

    private Account(String name) {
      this.name = name;
    }

    /** It may block. */
    long uid() throws IOException {
      if (uid < 0) {
        uid =
            Users.uid(
                FileSystems.getDefault()
                    .getUserPrincipalLookupService()
                    .lookupPrincipalByName(name));
      }
      return uid;
    }
  }

  /** Whose files a mount shows, and whom its jobs run as here. */
  private record Caller(String host, String user, String account) {}

  private static final class MountUse {
    final ViewMount mount;
    final Account account;
    int jobs;
    long usedMillis;

    MountUse(ViewMount mount, Account account) {
      this.mount = mount;
      this.account = account;
    }
  }

  private final EventLoop loop;
  private final Path program = Path.of(System.getProperty("jobd.home", ""), "libexec", "jobd-view");
  private final Path folder;
  private final ContentStore store;
  private final AtomicLong freeMemoryBytes = new AtomicLong(Runtime.getRuntime().maxMemory() / 4);
  private final Map<Caller, MountUse> mounts = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<String, ViewJob> jobsByToken = new ConcurrentHashMap<>();
  private final WrapperListener wrappers = new WrapperListener(jobsByToken::get);
  private final SecureRandom random = new SecureRandom();
  private @Nullable Consumer<ViewSupport> onSupport;
  private volatile boolean enabled;
  private long lastJobNumber;

  /** The folder is for the content store and for scratch files. */
  public Views(EventLoop loop, Path folder) {
    this.loop = loop;
    this.folder = folder;
    this.store = new ContentStore(folder);
  }

  /**
   * Reports whether this host can make views: before it returns, and whenever that may have
   * changed.
   */
  public void reportSupport(Consumer<ViewSupport> listener) {
    onSupport = listener;
    listener.accept(findSupport());
    loop.every(PROBE_MILLIS, () -> tick(listener));
  }

  public void configure(boolean makeViews, long cacheBytes) {
    store.setLimit(cacheBytes);
    boolean changed = enabled != makeViews;
    enabled = makeViews;
    if (changed && onSupport != null) {
      tick(onSupport);
    }
  }

  private void tick(Consumer<ViewSupport> listener) {
    loop.offload(this::findSupport, listener, overloaded -> {});
    closeIdleMounts(EventLoop.millis() - IDLE_MOUNT_MILLIS, MAX_MOUNTS);
  }

  private ViewSupport findSupport() {
    ViewSupport.Status status = enabled ? ViewProbe.run(program) : ViewSupport.Status.DISABLED;
    try {
      if (status == ViewSupport.Status.AVAILABLE) {
        wrappers.listen();
        store.load();
      }
    } catch (IOException | LinkageError e) {
      LOG.warn("cannot make views: {}", e.toString());
      status = ViewSupport.Status.NO_PROGRAM;
    }
    return new ViewSupport(status, System.getProperty("os.arch"));
  }

  /** Closes up to so many of the mounts that have had no job since that time, the oldest first. */
  private void closeIdleMounts(long sinceMillis, int max) {
    List<MountUse> idle =
        mounts.values().stream()
            .filter(use -> use.jobs == 0 && use.usedMillis <= sinceMillis)
            .limit(max)
            .toList();
    mounts.values().removeAll(idle);
    idle.forEach(use -> use.mount.execute(use.mount::close));
  }

  /** Returns empty if so many callers have jobs here that there is no mount for one more. */
  public Optional<JobPort.RunningJob> start(
      Allocation allocation, ToJob.StartInView start, Starter starter, Consumer<FromJob> listener) {
    Caller caller = new Caller(allocation.origin(), allocation.ticket().user(), allocation.user());
    if (!mounts.containsKey(caller) && mounts.size() == MAX_MOUNTS) {
      closeIdleMounts(Long.MAX_VALUE, 1);
      if (mounts.size() == MAX_MOUNTS) {
        return Optional.empty();
      }
    }
    MountUse use =
        mounts.computeIfAbsent(
            caller,
            key ->
                new MountUse(
                    new ViewMount(store, store.folderFor(key.host, key.user)),
                    new Account(key.account)));
    String token = Long.toHexString(random.nextLong());
    ViewLimits limits = new ViewLimits(freeMemoryBytes, folder, store.limitBytes());
    ViewJob job =
        new ViewJob(
            loop,
            ++lastJobNumber,
            use.mount,
            limits,
            use.account,
            start,
            message -> {
              if (message.isLast()) {
                jobsByToken.remove(token);
                use.jobs--;
                use.usedMillis = EventLoop.millis();
              }
              listener.accept(message);
            });
    use.jobs++;
    jobsByToken.put(token, job);
    job.begin(
        supervised ->
            starter.start(Bytes.list(program.toString(), wrappers.address, token), supervised));
    return Optional.of(job);
  }
}
