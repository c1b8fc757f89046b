package org.jobd.daemon.core.batch;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.placement.Feasibility;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.text.Text;

/** Explains to the user why a detached job has not ended. */
record PendingReason(
    Backlog backlog, Dispatcher dispatcher, Feasibility feasibility, JobStore store) {
  /** Returns an empty string if the job's tasks are simply running. */
  String why(BatchJob job) {
    Optional<String> silence =
        job.activeTasks.stream().map(dispatcher::whySilent).flatMap(Optional::stream).findFirst();
    if (silence.isPresent()) {
      return silence.get();
    }
    if (job.controls.cancelled()) {
      return "being cancelled";
    }
    if (job.tasksEnded()) {
      return "its tasks have ended, and its --then line has not";
    }
    return job.groups.stream()
        .filter(group -> !group.isEpilog() && (group.hasMore() || group.active > group.sent))
        .findFirst()
        .map(this::whyWaiting)
        .orElse("");
  }

  private String whyWaiting(TaskGroup group) {
    JobControls controls = group.job.controls;
    if (controls.held()) {
      return "held until `jobctl release`";
    }
    if (controls.ifUnmet() == JobControls.IfUnmet.KEPT) {
      return group.job.reason + ", so it will never start; cancel it";
    }
    if (controls.waitsForJobs() || (group.active == group.sent && !group.hasEligibleTask())) {
      return "waiting for job "
          + Text.abbreviateList(controls.dependencies().stream().map(Dependency::shownAs).toList());
    }
    if (controls.beginMillis() > 0) {
      return "waiting for its start time";
    }
    List<String> parts = group.awaitedParts().map(awaited -> awaited.part.name()).toList();
    if (!parts.isEmpty()) {
      return group.part.name() + " is waiting for " + Text.abbreviateList(parts);
    }
    TaskGroup ahead = backlog.queues.ahead(group);
    if (ahead != null) {
      return "waiting behind " + ahead.job.id + " in queue " + group.constraints.queue();
    }
    if (group.sent >= group.part.array().maxRunning()) {
      return "at its limit of " + group.sent + " tasks at once";
    }
    return store.error().isEmpty()
        ? dispatcher
            .waiting
            .why(group)
            .orElseGet(
                () ->
                    feasibility.whyWaiting(
                        group.job.activeTasks.stream()
                            .filter(task -> task.group == group && dispatcher.waiting.has(task))
                            .findFirst()
                            .map(Task::constraints)
                            .orElse(group.constraints)))
        : store.error().orElseThrow();
  }
}
