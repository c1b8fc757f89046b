package org.jobd.daemon.peer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MountTableTest {
  @Test
  void onlyNetworkMountsThatCacheNamesCount() {
    String mounts =
        """
        21 1 254:0 / / rw shared:1 - ext4 /dev/vda rw
        30 21 0:41 / /home rw - nfs4 server:/home rw,vers=4.2,hard
        31 21 0:42 / /exact rw - nfs server:/x rw,vers=3,lookupcache=none
        32 21 0:300 / /a\\040b rw shared:2 master:3 - fuse.sshfs ann@b: rw
        33 21 0:44 / /half rw - nfs server:/y rw,lookupcache=pos
        """;
    assertThat(MountTable.cachingDevices(mounts)).containsOnly(41L, 0x10002cL, 44L);
  }
}
