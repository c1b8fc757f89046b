package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.daemon.core.Simulation.countByHost;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SharedDirectoriesTest {
  private final Simulation cluster = Simulation.of(3, 1);
  private final SimHost a = cluster.host("a");
  private final SimHost b = cluster.host("b");

  @AfterEach
  void nothingIsLeft() {
    cluster.assertSettles();
  }

  private Set<String> hostsFor(String path) {
    List<SimJob> jobs = Stream.generate(() -> a.submitIn(path)).limit(9).toList();
    cluster.run(2000);
    return countByHost(jobs).keySet();
  }

  @Test
  void aCloneWithTheSameNumbersIsNotTheSameDisk() {
    b.mounts.put("/", "clone");
    assertThat(hostsFor("/src")).containsOnly("a", "c");
  }

  @Test
  void oneProofServesAWholeMountAndLaterJobsAskNothing() {
    hostsFor("/src");
    List<Object> sent = new ArrayList<>();
    a.onMessageSent = sent::add;
    assertThat(hostsFor("/src/other")).containsOnly("a", "b", "c");
    assertThat(sent).noneMatch(ToExecutor.ProbeDirectory.class::isInstance);
    assertThat(cluster.tokensWritten).isEqualTo(1);
  }

  @Test
  void aMountOnTopIsNoticedAndCostsTheRestNothing() {
    b.mounts.put("/src/hidden", "tmpfs");
    assertThat(hostsFor("/src")).containsOnly("a", "b", "c");
    assertThat(hostsFor("/src/hidden")).containsOnly("a", "c");
    assertThat(hostsFor("/src/hidden/deeper")).containsOnly("a", "c");
    assertThat(hostsFor("/src")).containsOnly("a", "b", "c");
    assertThat(cluster.tokensWritten).isEqualTo(2);
  }

  @Test
  void aHostThatDidNotSeeADirectoryIsAskedAgain() {
    b.mounts.put("/src", "own");
    hostsFor("/src");
    b.mounts.remove("/src");
    cluster.run(Timing.NOT_VISIBLE_MILLIS);
    assertThat(hostsFor("/src")).contains("b");
  }

  @Test
  void aJobThatNoAllowedHostSeesIsToldAtOnce() {
    b.mounts.put("/", "own");
    SimJob job = a.submitIn("/src", "b");
    cluster.run(2);
    assertThat(job.outcome).isEqualTo(SimJob.EndState.UNSHARED);
    assertThat(job.message).startsWith("b does not see /src");
  }

  @Test
  void aReadOnlyTreeMustBeDeclaredOnEitherHost() {
    b.declared = Bytes.list("/ro");
    b.node.configure(b.config());
    SimJob declared = a.submitIn("/ro/src", "b");
    SimJob other = a.submitIn("/road", "b");
    other.readOnly = true;
    cluster.run(5);
    assertThat(declared.host).isEqualTo("b");
    assertThat(other.message).contains("read-only file system", "list it as shared");
  }

  @Test
  void aHostWhoseFileServerHangsIsDoneWithout() {
    b.fileServerHangs = true;
    assertThat(hostsFor("/src")).containsOnly("a", "c");
  }

  @Test
  void anotherJobTakesOverFromOneThatIsCancelledMidProof() {
    SimJob first = a.submitIn("/src", "b");
    SimJob second = a.submitIn("/src", "b");
    cluster.afterMicros(300, first::killCaller);
    cluster.run(5);
    assertThat(second.host).isEqualTo("b");
  }
}
