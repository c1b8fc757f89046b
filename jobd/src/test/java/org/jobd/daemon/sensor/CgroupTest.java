package org.jobd.daemon.sensor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobd.daemon.model.LoadSample;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupTest {
  private static final LoadSample MACHINE = new LoadSample(16, 1, 64_000, 60_000);

  @TempDir Path root;

  private void write(String path, String text) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    Files.writeString(root.resolve(path), text + "\n");
  }

  @Test
  void theTightestAncestorCountsAndCachedFilesAreFree() throws IOException {
    write("proc/self/cgroup", "0::/slice/job");
    write("sys/fs/cgroup/slice/job/memory.max", "max");
    write("sys/fs/cgroup/slice/job/cpu.max", "max 100000");
    write("sys/fs/cgroup/slice/memory.max", "8000");
    write("sys/fs/cgroup/slice/memory.current", "7000");
    write("sys/fs/cgroup/slice/memory.stat", "anon 2000\ninactive_file 4000\nactive_file 1000");
    write("sys/fs/cgroup/slice/cpu.max", "250000 100000");
    assertThat(Cgroup.of(root).cap(MACHINE)).isEqualTo(new LoadSample(3, 1, 8000, 6000));
  }

  @Test
  void aSoftLimitCountsAndReclaimableSlabIsFree() throws IOException {
    write("proc/self/cgroup", "0::/job");
    write("sys/fs/cgroup/job/memory.max", "9000");
    write("sys/fs/cgroup/job/memory.high", "4000");
    write("sys/fs/cgroup/job/memory.current", "3900");
    write(
        "sys/fs/cgroup/job/memory.stat", "slab_reclaimable 3700\nslab_unreclaimable 50\nslab 3750");
    assertThat(Cgroup.of(root).cap(MACHINE)).isEqualTo(new LoadSample(16, 1, 4000, 3800));
  }

  @Test
  void versionOneInsideAContainer() throws IOException {
    write("proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000");
    write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1500");
    write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    assertThat(Cgroup.of(root).cap(MACHINE)).isEqualTo(new LoadSample(1, 1, 4000, 3000));
  }

  @Test
  void noGroupMeansTheWholeMachine() {
    assertThat(Cgroup.of(root).cap(MACHINE)).isEqualTo(MACHINE);
  }
}
