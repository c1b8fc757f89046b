package org.jobd.daemon.exec;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.core.Slot;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.wire.ToJob;

/** What this host adds to every job that it runs. */
public final class Site {
  /** Linux keeps this empty, and not even root can write in it. */
  private static final Path KERNELS_EMPTY = Path.of("/proc/tty/ldisc");

  /** How jobs of one type are run: under what command, and how nicely. */
  public record Manner(List<Bytes> wrap, int nice) {
    static final Manner PLAIN = new Manner(List.of(), 0);
  }

  private final Bytes name;
  private final Bytes socket;

  private final Bytes nowhere;
  private Map<String, Manner> manners = Map.of();

  public Site(String name, Path socket, Path state) throws IOException {
    this.name = Bytes.of(name);
    this.socket = Bytes.of(socket.toString());

    this.nowhere = Bytes.of(emptyDirectory(state).toString());
  }

  private static Path emptyDirectory(Path state) throws IOException {
    return Files.isDirectory(KERNELS_EMPTY)
        ? KERNELS_EMPTY
        : Files.setPosixFilePermissions(
            Files.createDirectories(state.resolve("empty")),
            PosixFilePermissions.fromString("r-xr-xr-x"));
  }

  public void configure(Map<String, Manner> byType) {
    manners = byType;
  }

  ToJob.Start start(Launch launch, Slot slot) {
    Program program = launch.program();
    Environment environment =
        program
            .environment()
            .with("JOBD_HOST", name)
            .with("JOBD_ORIGIN", slot.origin())
            .with("JOBD_TYPE", slot.type())
            .with("JOBD_SOCKET", socket);
    Launch.Place place = launch.place();
    if (place.directory().equals(Launch.Place.HOME)) {
      // The supervisor knows where that is, and fills HOME in.
      environment = environment.with("HOME", Bytes.EMPTY).without("PWD");
    } else if (place.directory().equals(Launch.Place.NOWHERE)) {
      place = Launch.Place.of(nowhere);
      environment = environment.with("PWD", nowhere);
    }
    Manner manner = manners.getOrDefault(slot.type(), Manner.PLAIN);
    List<Bytes> argv = new ArrayList<>(manner.wrap);
    argv.addAll(program.argv());
    Program wrapped =
        new Program(argv, environment, manner.wrap.isEmpty() ? program.scriptShell() : Bytes.EMPTY);
    return new ToJob.Start(
        slot.deadlineMillis(Long.MIN_VALUE), manner.nice, slot.user(), launch.with(wrapped, place));
  }
}
