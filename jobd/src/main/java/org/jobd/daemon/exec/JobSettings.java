package org.jobd.daemon.exec;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.NamedPaths;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToJob;

/**
 * Builds a job's start message, adding this host's environment variables, wrappers and niceness.
 */
public final class JobSettings {
  /** A directory that Linux keeps empty, and that not even root can write in. */
  private static final Path KERNEL_EMPTY_DIRECTORY = Path.of("/proc/tty/ldisc");

  /**
   * With less than this free in /tmp, a compiler is likely to fail through no fault of its input.
   */
  private static final int MIN_FREE_TMP_BYTES = 1 << 20;

  /** How jobs of one type are run: the wrapper command and the niceness. */
  public record TypeOptions(List<Bytes> wrap, int nice) {
    static final TypeOptions DEFAULT = new TypeOptions(List.of(), 0);
  }

  /**
   * What jobd.conf says about starting jobs.
   *
   * @param variablesOfResources for each named resource, the variable that lists a job's items
   * @param memoryCgroup where the groups that enforce memory are made; empty to watch it instead
   */
  public record Options(
      Map<String, TypeOptions> byType,
      Map<String, String> variablesOfResources,
      boolean enforceMemory,
      Bytes memoryCgroup) {}

  private final Bytes hostName;
  private final JobEnvironment variables;

  private final Bytes emptyDirectory;
  private final Path libexec = Path.of(System.getProperty("jobd.home", ""), "libexec");
  private Options options = new Options(Map.of(), Map.of(), false, Bytes.EMPTY);

  public JobSettings(String hostName, Path socket, Path state) throws IOException {
    this.hostName = Bytes.of(hostName);
    this.variables = new JobEnvironment(this.hostName, Bytes.of(socket.toString()), libexec);

    this.emptyDirectory = Bytes.of(findEmptyDirectory(state).toString());
  }

  private static Path findEmptyDirectory(Path state) throws IOException {
    return Files.isDirectory(KERNEL_EMPTY_DIRECTORY)
        ? KERNEL_EMPTY_DIRECTORY
        : Files.setPosixFilePermissions(
            Files.createDirectories(state.resolve("empty")),
            PosixFilePermissions.fromString("r-xr-xr-x"));
  }

  public void configure(Options changed) {
    options = changed;
  }

  /**
   * Returns the start message of jobd-view, which passes its environment on to the job. A socket of
   * this host's would mean nothing there, so the caller's JOBD_SOCKET is kept.
   */
  ToJob.Start viewStartMessage(Launch launch, List<Bytes> command, Allocation allocation) {
    Environment callers = launch.program().environment();
    ToJob.Start start =
        startMessage(
            launch.with(
                new Program(command, callers, Bytes.EMPTY), Launch.Location.of(new Bytes("/"))),
            allocation);
    Program program = start.launch().program();
    Environment environment =
        callers.has("JOBD_SOCKET")
            ? program.environment().with("JOBD_SOCKET", callers.get("JOBD_SOCKET"))
            : program.environment().without("JOBD_SOCKET");
    return new ToJob.Start(
        start.deadlineMillis(),
        start.nice(),
        true,
        0,
        start.user(),
        start.memoryLimit(),
        start.launch().with(program.withEnvironment(environment), start.launch().location()));
  }

  ToJob.Start startMessage(Launch launch, Allocation allocation) {
    Program program = launch.program();
    Environment environment =
        variables.forAnyJob(program.environment(), allocation, options.variablesOfResources);
    Launch.Location location = launch.location();
    if (location.directory().equals(Launch.Location.HOME)) {
      // The supervisor looks up the user's home directory, and fills in HOME.
      environment = environment.with("HOME", Bytes.EMPTY).without("PWD");
    } else if (location.directory().equals(Launch.Location.SCRATCH)) {
      environment = environment.without("PWD");
    } else if (location.directory().equals(Launch.Location.EMPTY_DIRECTORY)) {
      location = Launch.Location.of(emptyDirectory);
      environment = environment.with("PWD", emptyDirectory);
    }
    // mpirun's ranks leave the job's session, but must still be killed with the job.
    boolean hasRanks = environment.has(BatchCommand.HOST_FILE);

    TypeOptions typeOptions = options.byType.getOrDefault(allocation.type(), TypeOptions.DEFAULT);
    List<Bytes> argv = new ArrayList<>(checkpointWrapper(allocation, environment));
    argv.addAll(typeOptions.wrap);
    boolean unwrapped = argv.isEmpty();
    argv.addAll(program.argv());
    Program wrapped =
        new Program(argv, environment, unwrapped ? program.scriptShell() : Bytes.EMPTY);
    return new ToJob.Start(
        allocation.firstLeaseDeadlineMillis(),
        typeOptions.nice,
        hasRanks,
        isPartOfAnotherHostsBuild(allocation, environment) ? MIN_FREE_TMP_BYTES : 0,
        allocation.user(),
        options.enforceMemory && allocation.requestedMemoryBytes() > 0
            ? new ToJob.MemoryLimit(allocation.requestedMemoryBytes(), options.memoryCgroup)
            : ToJob.MemoryLimit.NONE,
        launch.with(wrapped, location));
  }

  private boolean isPartOfAnotherHostsBuild(Allocation allocation, Environment environment) {
    return !hostName.is(allocation.origin())
        && !allocation.ticket().detached()
        && (allocation.type().equals(JobTypes.GCC)
            || allocation.type().equals(JobTypes.LINK)
            || environment.has("MAKELEVEL"));
  }

  /**
   * Returns the start message of a detached run. A run that appends to its output files, which
   * other runs may share, is wrapped in jobd-append.
   */
  ToJob.Start startMessage(
      BatchCommand.TaskLaunch batchStart, DetachedRunner.Key key, Allocation allocation) {
    Launch launch = batchStart.launch();
    Launch.Location location = launch.location();
    List<Bytes> named =
        NamedPaths.sortedUnion(NamedPaths.of(launch.program().argv(), true), List.of());
    ToJob.Start start =
        startMessage(
            launch.with(
                launch
                    .program()
                    .withEnvironment(variables.forDetachedRun(launch.program().environment(), key)),
                new Launch.Location(location.directory(), named, location.checks())),
            allocation);
    DetachedOptions files = batchStart.options();
    if (files.writeMode() != DetachedOptions.WriteMode.APPEND
        || Stream.of(files.stdout(), files.stderr())
            .allMatch(file -> file.isEmpty() || file.is("/dev/null"))) {
      return start;
    }
    Program program = start.launch().program();
    List<Bytes> argv =
        new ArrayList<>(
            List.of(Bytes.of(libexec.resolve("jobd-append").toString()), program.scriptShell()));
    argv.addAll(program.argv());
    return new ToJob.Start(
        start.deadlineMillis(),
        start.nice(),
        start.killTree(),
        start.temporaryBytes(),
        start.user(),
        start.memoryLimit(),
        start
            .launch()
            .with(
                new Program(argv, program.environment(), Bytes.EMPTY), start.launch().location()));
  }

  /**
   * Returns the wrapper command for a job that uses checkpoints, or an empty list. Each task has
   * its own checkpoint folder.
   */
  private List<Bytes> checkpointWrapper(Allocation allocation, Environment environment) {
    Checkpoint checkpoint = allocation.ticket().resources().checkpoint();
    if (!checkpoint.isEnabled()) {
      return List.of();
    }
    String folder =
        ".jobd-checkpoint-"
            + allocation.holder().jobId()
            + (environment.has("JOBD_PART") ? "." + environment.get("JOBD_PART") : "")
            + (environment.has("JOBD_TASK") ? "." + environment.get("JOBD_TASK") : "");
    return Bytes.list(
        libexec.resolve("jobd-checkpoint").toString(),
        folder,
        checkpoint.signal(),
        Long.toString(checkpoint.periodMillis()));
  }
}
