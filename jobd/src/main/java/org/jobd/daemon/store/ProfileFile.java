package org.jobd.daemon.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.build.BuildProfile;
import org.jobd.daemon.core.build.JobProfile;
import org.jobd.daemon.core.build.Profiles;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Worker;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the profiles of jobs and builds from one daemon to the next. They are only guesses, so a
 * file that cannot be read or written is merely logged.
 */
public final class ProfileFile {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int FORMAT = 1;
  private static final long SAVE_AFTER_MILLIS = 60_000;

  private final EventLoop loop;
  private final Path path;
  private final Profiles profiles;
  private final Worker worker = new Worker("profiles", 2);
  private boolean changed;

  public ProfileFile(EventLoop loop, Path state, Profiles profiles) {
    this.loop = loop;
    this.path = state.resolve("profiles");
    this.profiles = profiles;
  }

  /** Reads the file, and from then on writes it a while after each change. */
  public void open() {
    worker.offer(() -> read().ifPresent(stored -> loop.soon(() -> profiles.restore(stored))));
    profiles.onChange(
        () -> {
          if (!changed) {
            changed = true;
            loop.after(SAVE_AFTER_MILLIS, this::save);
          }
        });
  }

  /** Call this after the event loop has ended. */
  public void close(long deadlineMillis) {
    if (changed) {
      save();
    }
    worker.close(deadlineMillis);
  }

  private void save() {
    changed = false;
    Profiles.Snapshot snapshot = profiles.snapshot();
    worker.offer(() -> write(snapshot));
  }

  private Optional<Profiles.Snapshot> read() {
    try (InputStream in = Files.newInputStream(path)) {
      in.skipNBytes(Integer.BYTES); // the frame's length
      return Optional.of(
          Decoder.decode(in.readNBytes(Limits.MAX_FRAME_BYTES), ProfileFile::decode));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException | MalformedFrameException e) {
      LOG.info("cannot read {}, so the times of jobs are learned again: {}", path, e.toString());
      return Optional.empty();
    }
  }

  void write(Profiles.Snapshot snapshot) {
    Message frame = out -> encode(out, snapshot);
    Path fresh = path.resolveSibling(path.getFileName() + ".new");
    try {
      try (OutputStream out = Files.newOutputStream(fresh)) {
        for (ByteBuffer piece : frame.toBuffers()) {
          out.write(piece.array(), piece.arrayOffset() + piece.position(), piece.remaining());
        }
      }
      Files.move(fresh, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      LOG.info(
          "cannot write {}, so a restart forgets the times of jobs; check its folder and disk ({})",
          path,
          e.getMessage());
    }
  }

  private static void encode(Encoder frame, Profiles.Snapshot snapshot) {
    frame.u8(FORMAT);
    frame.list(
        snapshot.jobs(),
        (out, entry) -> {
          JobProfile job = entry.getValue();
          out.u64(entry.getKey()).u32(job.runMillis()).u32(job.cpuMillis()).u64(job.memoryBytes());
          out.u64(job.successor()).u32(job.afterMillis());
        });
    frame.list(
        snapshot.builds(),
        (out, entry) -> {
          BuildProfile build = entry.getValue();
          out.u64(entry.getKey()).u32(build.jobs()).u64(build.workMillis());
          out.u64(build.criticalPathMillis()).u64(build.first());
        });
  }

  private static Profiles.Snapshot decode(Decoder frame) {
    int format = frame.u8();
    if (format != FORMAT) {
      throw Decoder.unknownType(format);
    }
    return new Profiles.Snapshot(
        frame.list(
            Profiles.MAX_JOBS,
            in ->
                Map.entry(
                    in.i64(), new JobProfile(in.u32(), in.u32(), in.u64(), in.i64(), in.u32()))),
        frame.list(
            Profiles.MAX_BUILDS,
            in -> Map.entry(in.i64(), new BuildProfile(in.u32(), in.u64(), in.u64(), in.i64()))));
  }
}
