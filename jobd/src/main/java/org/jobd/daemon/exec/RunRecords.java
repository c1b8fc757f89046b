package org.jobd.daemon.exec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ResourceCodec;
import org.jobd.jsh.wire.SubmissionCodec;
import org.jobd.jsh.wire.ToJob;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The run records: the files under {@code runs/} in the state folder. docs/reference/files.md has
 * their format.
 */
final class RunRecords {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");
  private static final String ORDERS_SUFFIX = ".orders";
  private static final int MAX_BYTES = 2 << 20;

  /**
   * A record's first frame, which holds what a later daemon needs to restore the run's allocation.
   */
  record Header(
      DetachedRunner.Key key,
      ToExecutor.Ticket ticket,
      Allocation.Holder holder,
      Map<String, List<String>> items,
      long sinceMillis)
      implements Message {
    private static final int VERSION = 4;

    @Override
    public void encode(Encoder out) {
      out.u8(VERSION)
          .text(key.keeper())
          .u64(key.run().job())
          .u32(key.run().ordinal())
          .u32(key.run().attempt());
      out.text(ticket.type())
          .u32(ticket.slots())
          .text(ticket.queue())
          .text(holder.jobId())
          .text(holder.user())
          .text(ticket.user())
          .u64(sinceMillis);
      ResourceCodec.write(out, ticket.resources());
      out.list(
          items.entrySet(),
          (to, held) -> to.text(held.getKey()).list(held.getValue(), Encoder::text));
      out.optional(ticket.origin(), SubmissionCodec::write)
          .optional(holder.task(), (to, task) -> to.text(task.job()).text(task.label()));
    }

    static Header decode(Decoder in) {
      int version = in.u8();
      if (version < 1 || version > VERSION) {
        throw Decoder.unknownType(version);
      }
      DetachedRunner.Key key =
          new DetachedRunner.Key(in.text(), new RunId(in.u64(), in.u32(), in.u32()));
      String type = in.text();
      int slots = in.u32();
      String queue = in.text();
      String jobId = in.text();
      String account = in.text();
      String user = version < 2 ? account : in.text();
      long sinceMillis = version < 2 ? 0 : in.i64();
      ResourceRequest resources =
          version < 2
              ? ResourceRequest.DEFAULT
              : version < 3 ? ResourceCodec.resourcesWithoutItems(in) : ResourceCodec.resources(in);
      Map<String, List<String>> items =
          version < 3
              ? Map.of()
              : in.map(Items.MAX_RESOURCES, from -> from.list(Items.MAX_ITEMS, Decoder::text));
      Optional<JobOrigin> origin =
          version < 4 ? Optional.empty() : in.optional(SubmissionCodec::origin);
      Optional<RunStart.TaskName> task =
          version < 4
              ? Optional.of(new RunStart.TaskName("", ""))
              : in.optional(from -> new RunStart.TaskName(from.text(), from.text()));
      return new Header(
          key,
          new ToExecutor.Ticket(
              0, user, type, slots, queue, true, resources, 0, 0, Optional.empty(), origin),
          new Allocation.Holder(jobId, account, false, task),
          items,
          sinceMillis);
    }
  }

  private final Path folder;
  private final Path epochFile;
  private final String bootId;
  private long epoch = new SecureRandom().nextLong();

  /**
   * Whether the records are known to be complete. They are never synced, so after a reboot a
   * missing frame does not prove that a run never began.
   */
  private boolean sameEpoch;

  RunRecords(Path state) throws IOException {
    folder = state.resolve("runs");
    epochFile = folder.resolve("epoch");
    bootId = Files.readAllLines(BOOT_ID).get(0);
    String stored =
        Files.isRegularFile(epochFile) ? new String(Files.readAllBytes(epochFile), US_ASCII) : "";
    sameEpoch = stored.matches(bootId + " [0-9a-f]{1,16}\n");
    epoch =
        sameEpoch ? Long.parseUnsignedLong(stored.substring(bootId.length()).strip(), 16) : epoch;
  }

  long epoch() {
    return epoch;
  }

  /**
   * Stores a new epoch. Call it after the outcomes of the old records have been read. A failure is
   * only logged, since the next daemon then just assumes that records may be lost.
   */
  void renewEpoch() {
    try {
      if (!sameEpoch) {
        Files.createDirectories(folder);
        Files.writeString(epochFile, bootId + " " + Long.toHexString(epoch) + "\n");
      }
    } catch (IOException e) {
      LOG.warn("cannot write {}: {}", epochFile, e.getMessage());
    }
  }

  Path path(DetachedRunner.Key key) {
    RunId run = key.run();
    String keeper =
        key.keeper().length() <= 100
            ? key.keeper()
            : key.keeper().substring(0, 100) + "~" + Integer.toHexString(key.keeper().hashCode());
    return folder.resolve(run.job() + "@" + keeper + "+" + run.ordinal() + "+" + run.attempt());
  }

  private Path ordersPath(DetachedRunner.Key key) {
    return Path.of(path(key) + ORDERS_SUFFIX);
  }

  void create(Header header) throws IOException {
    // The epoch file of a deleted folder is not restored, so the next daemon knows that records
    // were lost.
    if (!Files.isDirectory(folder)) {
      Files.createDirectory(folder);
    }
    write(path(header.key), header, StandardOpenOption.TRUNCATE_EXISTING);
  }

  void appendOrder(DetachedRunner.Key key, ToJob order) throws IOException {
    write(ordersPath(key), order, StandardOpenOption.APPEND);
  }

  private static void write(Path file, Message message, StandardOpenOption how) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE, how)) {
      for (ByteBuffer frame = message.toFrame(); frame.hasRemaining(); ) {
        channel.write(frame);
      }
    }
  }

  void delete(DetachedRunner.Key key) throws IOException {
    Files.deleteIfExists(path(key));
    if (Files.exists(ordersPath(key))) {
      Files.delete(ordersPath(key));
    }
  }

  List<Header> list() throws IOException {
    List<Header> headers = new ArrayList<>();
    if (!Files.isDirectory(folder)) {
      return headers;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*@*[0-9]")) {
      for (Path file : files) {
        try (FileChannel channel = FileChannel.open(file)) {
          List<byte[]> frames = frames(channel);
          if (!frames.isEmpty()) {
            headers.add(Decoder.decode(frames.get(0), Header::decode));
          } else if (channel.size() == 0) {
            Files.delete(file);
          } else {
            throw new MalformedFrameException("it is cut short");
          }
        } catch (MalformedFrameException e) {
          LOG.warn("{} is damaged ({}), so its job counts as lost", file, e.getMessage());
          Files.move(file, Path.of(file + ".damaged"), StandardCopyOption.REPLACE_EXISTING);
          sameEpoch = false;
          epoch++;
        }
      }
    }
    return headers;
  }

  /** Returns the run's last message, or empty while its supervisor is alive. */
  Optional<FromJob> outcome(DetachedRunner.Key key) throws IOException {
    try (FileChannel channel =
        FileChannel.open(path(key), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      if (channel.tryLock() == null) {
        return Optional.empty();
      }
      List<byte[]> frames = frames(channel);
      FromJob last =
          frames.size() < 2 ? null : Decoder.decode(frames.get(frames.size() - 1), FromJob::decode);
      if (last instanceof FromJob.Ended) {
        return Optional.of(last);
      }
      if (last instanceof FromJob.Begun || (last == null && !sameEpoch)) {
        return Optional.of(new FromJob.Ended(Result.ABANDONED));
      }
      // Delete while holding the lock, so that a supervisor which has yet to lock the file finds it
      // gone.
      Files.delete(path(key));
      return Optional.of(
          new FromJob.NotStarted(FromJob.StartFailure.LEASE, "its daemon was restarted"));
    } catch (MalformedFrameException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static List<byte[]> frames(FileChannel channel) throws IOException {
    ByteBuffer content = ByteBuffer.allocate((int) Math.min(MAX_BYTES, channel.size()));
    channel.read(content, 0);
    content.flip();
    List<byte[]> frames = new ArrayList<>();
    FrameReader reader = new FrameReader();
    for (byte[] frame; (frame = reader.next(content)) != null; ) {
      frames.add(frame);
    }
    return frames;
  }
}
