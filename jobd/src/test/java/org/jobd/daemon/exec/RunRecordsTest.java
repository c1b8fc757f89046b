package org.jobd.daemon.exec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.wire.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunRecordsTest {
  private static final DetachedRunner.Key KEY =
      new DetachedRunner.Key("eagle", new RunId(17, 3, 2));

  @TempDir Path state;

  private static RunRecords.Header header(String userAtOrigin, long sinceMillis) {
    return new RunRecords.Header(
        KEY,
        new ToExecutor.Ticket(
            0,
            userAtOrigin,
            "gcc",
            1,
            "nightly",
            true,
            ResourceRequest.DEFAULT,
            0,
            0,
            Optional.empty(),
            Optional.empty()),
        new Allocation.Holder(
            "17@eagle", "games", false, Optional.of(new RunStart.TaskName("", ""))),
        Map.of(),
        sinceMillis);
  }

  @Test
  void theNextDaemonReadsWhatWasWritten() throws IOException {
    new RunRecords(state).create(header("news", -5));
    assertThat(new RunRecords(state).list()).containsExactly(header("news", -5));
  }

  @Test
  void aRunOfTheControllersKeepsItsOriginAndNames() throws IOException {
    RunRecords.Header header =
        new RunRecords.Header(
            new DetachedRunner.Key("=1f", KEY.run()),
            new ToExecutor.Ticket(
                0,
                "ann",
                "gcc",
                1,
                "",
                true,
                ResourceRequest.DEFAULT,
                0,
                0,
                Optional.empty(),
                Optional.of(JobOrigin.of("laptop"))),
            new Allocation.Holder(
                "17@laptop", "ann", false, Optional.of(new RunStart.TaskName("sweep", "4"))),
            Map.of(),
            5);
    new RunRecords(state).create(header);
    assertThat(new RunRecords(state).list()).containsExactly(header);
  }

  @Test
  void aRecordOfTheSecondVersionIsAdoptedWithItsResources() throws IOException {
    RunRecords records = new RunRecords(state);
    records.renewEpoch();
    Message second =
        out -> {
          out.u8(2)
              .text("eagle")
              .u64(17)
              .u32(3)
              .u32(2)
              .text("gcc")
              .u32(4)
              .text("")
              .text("17@eagle")
              .text("games")
              .text("news")
              .u64(99);
          out.flag(true)
              .u32(4)
              .u64(500)
              .flag(false)
              .u64(60_000)
              .u32(0)
              .u32(7)
              .flag(true)
              .text("")
              .text("USR1")
              .u64(1000);
        };
    try (FileChannel file =
        FileChannel.open(
            records.path(KEY), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      file.write(second.toFrame());
    }
    assertThat(records.list())
        .singleElement()
        .satisfies(
            header -> {
              assertThat(header.ticket().resources())
                  .isEqualTo(
                      new ResourceRequest(
                          4,
                          500,
                          false,
                          60_000,
                          0,
                          7,
                          true,
                          List.of(),
                          new Checkpoint("USR1", 1000)));
              assertThat(header.sinceMillis()).isEqualTo(99);
              assertThat(header.items()).isEmpty();
            });
  }

  @Test
  void aRecordOfTheFirstVersionIsAdopted() throws IOException {
    RunRecords records = new RunRecords(state);
    records.renewEpoch();
    Message first =
        out ->
            out.u8(1)
                .text("eagle")
                .u64(17)
                .u32(3)
                .u32(2)
                .text("gcc")
                .u32(1)
                .text("nightly")
                .text("17@eagle")
                .text("games");
    try (FileChannel file =
        FileChannel.open(
            records.path(KEY), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      file.write(first.toFrame());
    }
    assertThat(records.list()).containsExactly(header("games", 0));
  }
}
