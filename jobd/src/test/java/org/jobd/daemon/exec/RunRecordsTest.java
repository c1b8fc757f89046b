package org.jobd.daemon.exec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.RunId;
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
            Optional.empty()),
        new Allocation.Holder("17@eagle", "games", false),
        Map.of(),
        sinceMillis);
  }

  @Test
  void theNextDaemonReadsWhatWasWritten() throws IOException {
    new RunRecords(state).create(header("news", -5));
    assertThat(new RunRecords(state).list()).containsExactly(header("news", -5));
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
