package org.jobd.jsh.cli.jobctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.status.JobStatus;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobctlTest {
  private final Typed call = new Typed();

  @BeforeEach
  void listTwoHosts() {
    HostRecord.Load load = new HostRecord.Load(8, 1, 1.5f, 0, 8L << 30, 3L << 30, 3L << 30);
    HostRecord record =
        new HostRecord(
            "a",
            1,
            1,
            1,
            false,
            false,
            load,
            8,
            3,
            Map.of("gcc", new HostRecord.TypeUse(8, 3, 2L << 30, JobTemplate.NONE)),
            Map.of(),
            HostAttributes.NONE,
            ViewSupport.NONE);
    call.hosts =
        List.of(
            new HostStatus("a", true, "a:7022", HostStatus.State.UP, "", record, -2040),
            new HostStatus("far", false, "far:1", HostStatus.State.DOWN, "refused", record, 0));
  }

  @Test
  void hostsAsATable() {
    assertThat(call.of("jobctl", "hosts").out)
        .isEqualTo(
            """
            HOST  ADDRESS  STATE  RUNNING  SLOTS  LOAD  FREE  CLOCK  NOTE
            a     a:7022   up           3      8  1.50  3.0G  -2.0s  its clock differs, which misleads make; run NTP on both
            far   far:1    down         -      -     -     -      -  refused
            """);
  }

  @Test
  void slotsCountHostsThatAreUpAndTheirMemory() {
    assertThat(call.of("jobctl", "slots", "-t", "gcc", "--json").out)
        .isEqualTo("[\n{\"type\":\"gcc\",\"hosts\":1,\"slots\":4,\"running\":3,\"free\":1}\n]\n");
  }

  @Test
  void aCommandStaysTextOnATerminal() {
    JobStatus job =
        new JobStatus(
            "1@a",
            "x\033[2J\ny\u009b",
            "ann",
            "gcc",
            JobStatus.State.RUNNING,
            "",
            "a",
            -1,
            1,
            JobStatus.TaskCounts.ofOne(JobStatus.State.RUNNING),
            new JobStatus.Usage(0, 0, 61_000, 0, 0, 0));
    call.reply =
        new Reply(Optional.of("no answer from far"), Reply.ErrorKind.TEMPORARY, List.of(job));
    assertThat(call.of("jobctl", "jobs").out).endsWith("1m01s  x\\x1b[2J\\ny\\x9b\n");
    assertThat(call.err).contains("no answer from far");
    call.reply = Reply.of(List.of(job));
    call.of("jobctl", "history").of("jobctl", "show", "1");
    assertThat(call.of("jobctl", "jobs", "--json").out).doesNotContain("\033", "\u009b");
  }

  @Test
  void aMistakeGetsOneLine() {
    assertThat(call.of("jobctl", "slots", "-t", "gcx").err)
        .startsWith("jobctl: unknown job type 'gcx'")
        .contains("gcc")
        .hasLineCount(1);
    assertThat(call.status).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"drain", "resume", "reload"})
  void onlyAnAdministratorControlsTheDaemon(String subcommand) {
    assertThat(call.of("jobctl", subcommand).err).contains("only root");
    call.administrator = true;
    assertThat(call.of("jobctl", subcommand).status).isZero();
  }
}
