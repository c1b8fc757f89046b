package org.jobd.jsh.cli.jobctl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.status.JobStatus.FileSource;
import org.jspecify.annotations.Nullable;

/**
 * How a build would use one host. A problem keeps the build from using the host, or makes that
 * unsafe; a note does neither. Each problem ends with its remedy.
 */
final class Diagnosis {
  /**
   * The build that hosts are judged for.
   *
   * @param hosts those of JSH_HOSTS; empty for all
   */
  record Build(HostStatus self, Set<String> hosts, String compiler, boolean allowsViews) {}

  final HostStatus host;
  final List<String> problems = new ArrayList<>();
  final List<String> notes = new ArrayList<>();

  /** Empty if the build would not use the host. */
  final Optional<FileSource> files;

  private final Build build;

  Diagnosis(Build build, HostStatus host, @Nullable HostSurvey survey) {
    this.build = build;
    this.host = host;
    this.files = isUsable(survey) ? chooseFiles(requireNonNull(survey)) : Optional.empty();
    files.ifPresent(this::checkClock);
    Optional.ofNullable(host.currentRecord())
        .flatMap(record -> record.attributes().scriptError())
        .ifPresent(notes::add);
  }

  /** No build depends on the controllers, so even their problems are only notes. */
  void noteControllers(QueueHealth queue) {
    queue.of(host.name()).map(QueueHealth.Controller::describe).ifPresent(notes::add);
    if (host.isSelf()) {
      notes.addAll(queue.problems());
    }
  }

  private boolean isUsable(@Nullable HostSurvey survey) {
    HostRecord record = host.record();
    if (!build.hosts.isEmpty() && !build.hosts.contains(host.name())) {
      notes.add("JSH_HOSTS leaves it out");
      return false;
    } else if (!host.takesJobs() || record == null || survey == null) {
      problems.add(whyNotUp());
    } else if (survey.userRefusal().isPresent()) {
      problems.add("it runs no jobs for you: " + survey.userRefusal().get());
    } else {
      List<String> lacking =
          JobTypes.BUILT_IN.stream().filter(type -> record.capacity(type) == 0).sorted().toList();
      if (lacking.size() == JobTypes.BUILT_IN.size()) {
        problems.add("it has no slots; set slots in its jobd.conf");
      } else if (!lacking.isEmpty()) {
        notes.add("it has no slots for " + String.join(" or ", lacking) + " jobs");
      }
    }
    return problems.isEmpty();
  }

  private String whyNotUp() {
    return switch (host.state()) {
      case DRAINING -> "it is draining; run `jobctl resume " + host.name() + "`";
      case OWNER_ACTIVE -> "its owner is using it; wait until it has been idle";
      case SUSPECT -> "it has been " + host.reason() + "; check the machine and the network";
      case UP, DOWN ->
          "it is down: "
              + host.reason()
              + (host.reason().contains("; ")
                  ? ""
                  : "; run `jobd start` there, and check its line in jobd.hosts");
    };
  }

  /** The order is a job's: the shared directory, a view, a preprocessed compile. */
  private Optional<FileSource> chooseFiles(HostSurvey survey) {
    Optional<String> whyNoView = whyNoView(survey);
    if (host.isSelf()) {
      return Optional.of(FileSource.SHARED);
    } else if (survey.sharing() instanceof HostSurvey.Shared shared) {
      if (shared.cachesNames() && whyNoView.isEmpty()) {
        notes.add("it gets views, since this directory is on a mount that caches names");
        return Optional.of(FileSource.VIEW);
      }
      checkShared(shared, survey);
      whyNoView.ifPresent(why -> notes.add("no views: " + why));
      return Optional.of(FileSource.SHARED);
    } else if (whyNoView.isEmpty()) {
      return Optional.of(FileSource.VIEW);
    }
    String unshared =
        "it does not see this directory ("
            + ((HostSurvey.Unshared) survey.sharing()).reason()
            + ")";
    if (survey.compiler() == HostSurvey.Compiler.SAME) {
      notes.add(unshared + ", so it takes only plain compiles. No views: " + whyNoView.get());
      return Optional.of(FileSource.PREPROCESSED);
    }
    problems.add(
        unshared
            + ", is not known to have your "
            + build.compiler
            + ", and gives no views: "
            + whyNoView.get());
    return Optional.empty();
  }

  private void checkShared(HostSurvey.Shared shared, HostSurvey survey) {
    if (shared.cachesNames()) {
      problems.add(
          "this directory is on a mount that caches names, so a job there can read an old file; let it make views, or mount with lookupcache=none");
    }
    if (hasOtherCpu()) {
      problems.add(otherCpu());
    } else if (survey.compiler() == HostSurvey.Compiler.OTHER) {
      problems.add(
          "it would use its own "
              + build.compiler
              + ", which is missing or differs from yours; install the same, or leave the host out with JSH_HOSTS");
    }
  }

  private Optional<String> whyNoView(HostSurvey survey) {
    if (!build.allowsViews) {
      return Optional.of("JSH_VIEW is no; unset it");
    } else if (hasOtherCpu()) {
      return Optional.of(otherCpu());
    } else if (!survey.isTrusted()) {
      return Optional.of(
          "it may not run commands as you here; allow that in its line of this host's jobd.hosts");
    }
    return requireNonNull(host.record()).views().error();
  }

  private boolean hasOtherCpu() {
    return !architecture(host).equals(architecture(build.self));
  }

  private String otherCpu() {
    return "its CPU is "
        + architecture(host)
        + " and yours is "
        + architecture(build.self)
        + "; leave the host out with JSH_HOSTS";
  }

  private static String architecture(HostStatus host) {
    HostRecord record = host.record();
    return record == null ? "unknown" : record.views().architecture();
  }

  /** Only a host that writes in the directory itself gives files the times of its own clock. */
  private void checkClock(FileSource way) {
    if (Math.abs(host.clockSkewMillis()) >= HostStatus.SKEW_WARNING_MILLIS) {
      (way == FileSource.SHARED ? problems : notes)
          .add(
              String.format(
                  Locale.ROOT,
                  "its clock differs from yours by %.1f s; run NTP on both",
                  Math.abs(host.clockSkewMillis()) / 1000.0));
    }
  }
}
