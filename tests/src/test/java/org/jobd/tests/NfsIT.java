package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Builds and tasks on three real NFS clients with default mount options, in a User-mode Linux. */
class NfsIT {
  @Test
  void filesAreSeenAfreshAndNoLineOfASharedLogIsLost() {
    Machine.needsRoot();
    Machine.needsPrograms(
        "linux.uml", "rpc.nfsd", "mount.nfs", "ip", "modprobe", "mkfs.ext4", "script");
    try (Lab lab = new Lab("", "")) {
      // The guest has a /tmp of its own, and its user must be able to read the product.
      Shell shell = lab.on("a").with("TESTS", Path.of("").toAbsolutePath());
      String copy =
          "copy=$(mktemp -d /var/tmp/jobd-nfs.XXXXXX); trap 'rm -rf $copy' EXIT; cp -a "
              + Shell.DIST
              + "/. $TESTS/src/test/resources/on-nfs.sh $copy; chmod -R a+rX $copy; ";
      Shell.Outcome outcome =
          shell
              .start(copy + "cd /; $TESTS/labs/nfs-lab.sh -t 400 bash $copy/on-nfs.sh $copy/bin")
              .outcome(450);
      assertThat(outcome.out().lines())
          .as(outcome.err())
          .containsExactly(
              "warnings with views: 0",
              "named by no rule, in a view: new",
              "moved aside: new",
              "generated: new",
              "remade folder: new",
              "dependency file: new",
              "shared log: 60",
              "warnings: 1",
              "shared index files: 0",
              "a job kept on NFS, after a crash: 1");
    }
  }
}
