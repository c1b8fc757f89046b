package org.jobd.daemon.attached;

import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.launcher.RunningBuild;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.resource.Constraints;

/**
 * Warns the user who is watching a job that the cluster is slower or less safe than it may seem.
 */
record Warnings(JobResources resources, Launcher launcher, Request request) {
  /** Plain make starts a jsh for every recipe line, so a warning repeats at most this often. */
  private static final long PERIOD_MILLIS = 60_000;

  private enum Subject {
    ONLY_THIS_HOST,
    CACHED_NAMES
  }

  void warnOnGrant(Grant grant, Constraints constraints) {
    boolean onTerminal = launcher.invocation().stdio().stderr() == Invocation.FileKind.TERMINAL;
    if (onTerminal && !request.verbose()) {
      warnIfAlone(constraints);
    }
    boolean isBuild =
        launcher.invocation().isUnderMake() || !request.transferSpec().equals(TransferSpec.NONE);
    if (grant.cachesNames()
        && isBuild
        && (onTerminal || request.verbose())
        && isDue(Subject.CACHED_NAMES)) {
      launcher.printError(
          "jsh",
          "warning: this host or "
              + grant.host()
              + " sees this directory through a mount that caches names, so a file that no rule names can be read old just after it is replaced; mount it with lookupcache=none, or list it as shared in jobd.conf to accept that");
    }
  }

  private void warnIfAlone(Constraints constraints) {
    String why = resources.node().placement().whyOnlyThisHost(constraints);
    boolean hasShipped =
        resources.builds().of(launcher).filter(RunningBuild::hasShipped).isPresent();
    if (why != null
        && !hasShipped
        && (!launcher.invocation().isUnderMake() || isDue(Subject.ONLY_THIS_HOST))) {
      launcher.printError("jsh", "using this host alone for this job: " + why + remedy());
    }
  }

  private String remedy() {
    return request.viewPolicy() == Request.ViewPolicy.NO_VIEW
            && !resources.node().placement().viewHosts().isEmpty()
        ? "; --view would let it go elsewhere"
        : "; see `jobctl doctor`";
  }

  private boolean isDue(Subject subject) {
    return resources.builds().isWarningDue(launcher, subject, PERIOD_MILLIS);
  }
}
