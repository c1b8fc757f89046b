package org.jobd.tests;

import java.nio.file.Path;

/**
 * Private OpenSSH or Slurm servers from tests/labs, to be measured beside a lab or joined to one.
 */
record Rival(Shell shell, String script, Path directory) implements AutoCloseable {
  static Rival sshd(Lab lab, int hosts) {
    Machine.needsPrograms("sshd", "ssh");
    Rival servers = start(lab, "sshd-lab.sh", hosts);
    servers.shell.out("for n in $(seq " + hosts + "); do " + servers.ssh() + " mux$n true; done");
    return servers;
  }

  static Rival slurm(Lab lab, int nodes) {
    Machine.needsPrograms("slurmctld", "slurmd", "munged", "srun", "ip");
    return start(lab, "slurm-lab.sh", nodes);
  }

  private static Rival start(Lab lab, String script, int hosts) {
    Machine.needsRoot();
    Rival rival =
        new Rival(
            lab.on("a")
                .with("SSHD_LAB_PORT", Lab.freePort())
                .with("SSHD_LAB_CONF", "AcceptEnv JAVA_HOME")
                .with(
                    "SLURM_LAB_CONF",
                    "SchedulerParameters=batch_sched_delay=0,sched_interval=1\nFirstJobId=10000000"),
            Path.of("labs", script).toAbsolutePath().toString(),
            lab.root.resolve(script));
    rival.shell.out("'" + rival.script + "' up " + rival.directory + " " + hosts);
    return rival;
  }

  /** Its hosts are host1 and so on, or mux1 and so on for a ControlMaster that is already open. */
  String ssh() {
    return "ssh -F " + directory + "/ssh_config";
  }

  /** Returns a shell in which Slurm's commands are the real ones. */
  Shell slurmShell() {
    return shell.firstInPath(directory.resolve("bin"));
  }

  String srun() {
    return directory + "/bin/srun";
  }

  @Override
  public void close() {
    shell.out("'" + script + "' down " + directory);
  }
}
