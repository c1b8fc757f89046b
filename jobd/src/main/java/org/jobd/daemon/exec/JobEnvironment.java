package org.jobd.daemon.exec;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;

/** The variables that the executing host adds to a job's environment. */
final class JobEnvironment {
  /** Open MPI reads its settings under these prefixes, before and from version 5. */
  private static final String OPEN_MPI_4 = "OMPI_MCA_";

  private static final String OPEN_MPI_5 = "PRTE_MCA_";

  private final Bytes hostName;
  private final Bytes socket;
  private final Path libexec;

  JobEnvironment(Bytes hostName, Bytes socket, Path libexec) {
    this.hostName = hostName;
    this.socket = socket;
    this.libexec = libexec;
  }

  /** A job that holds no item of a resource finds its variable empty. */
  Environment forAnyJob(
      Environment callers, Allocation allocation, Map<String, String> variablesOfResources) {
    Environment environment =
        callers
            .with("JOBD_HOST", hostName)
            .with("JOBD_ORIGIN", allocation.origin())
            .with("JOBD_TYPE", allocation.type())
            .with("JOBD_SOCKET", socket);
    Map<String, List<String>> values = new TreeMap<>();
    variablesOfResources.forEach(
        (resource, variable) ->
            values
                .computeIfAbsent(variable, unused -> new ArrayList<>())
                .addAll(allocation.items().getOrDefault(resource, List.of())));
    for (Map.Entry<String, List<String>> variable : values.entrySet()) {
      environment = environment.with(variable.getKey(), String.join(",", variable.getValue()));
    }
    return environment;
  }

  Environment forDetachedRun(Environment callers, DetachedRunner.Key key) {
    Environment environment = callers.with(BatchCommand.RUN, key.name());
    if (environment.get("SLURM_CLUSTER_NAME").is("jobd")) {
      Bytes folder = Bytes.of(libexec.resolve("slurm").toString());
      environment =
          environment.with(
              "PATH", new Bytes(folder.latin1() + ":" + environment.get("PATH").latin1()));
    }
    return environment.has(BatchCommand.HOST_FILE)
        ? forOpenMpi(forMpich(environment))
        : environment;
  }

  /**
   * jsh takes the environment to each host. MPICH must not, or all ranks would get this host's
   * GPUs.
   */
  private Environment forMpich(Environment environment) {
    return environment
        .with("HYDRA_ENV", "none")
        .with("HYDRA_HOST_FILE", DetachedOptions.HOST_FILE)
        .with("HYDRA_RMK", "user")
        .with("HYDRA_LAUNCHER", "rsh")
        .with("HYDRA_LAUNCHER_EXEC", rsh());
  }

  /**
   * Open MPI's helpers must not leave their sessions, or they would count as ended. It must not
   * bind ranks to cores either, since every job on a host would choose the same. A host that the
   * file lists once has one rank, and not one for each core.
   */
  private Environment forOpenMpi(Environment environment) {
    return environment
        .with(OPEN_MPI_4 + "orte_default_hostfile", DetachedOptions.HOST_FILE)
        .with(OPEN_MPI_4 + "orte_set_default_slots", "1")
        .with(OPEN_MPI_4 + "plm_rsh_agent", rsh())
        .with(OPEN_MPI_4 + "plm_rsh_no_tree_spawn", "1")
        .with(OPEN_MPI_4 + "orte_leave_session_attached", "1")
        .with(OPEN_MPI_4 + "orte_keep_fqdn_hostnames", "1")
        .with(OPEN_MPI_4 + "hwloc_base_binding_policy", "none")
        .with(OPEN_MPI_5 + "prte_default_hostfile", DetachedOptions.HOST_FILE)
        .with(OPEN_MPI_5 + "prte_set_default_slots", "1")
        .with(OPEN_MPI_5 + "plm_ssh_agent", rsh())
        .with(OPEN_MPI_5 + "plm_ssh_no_tree_spawn", "1")
        .with(OPEN_MPI_5 + "prte_leave_session_attached", "1")
        .with(OPEN_MPI_5 + "hwloc_default_binding_policy", "none");
  }

  private String rsh() {
    return libexec.resolve("jsh-rsh").toString();
  }
}
