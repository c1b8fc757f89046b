package org.jobd.daemon.core.batch;

import org.jobd.daemon.core.placement.Prospects;
import org.jobd.jsh.job.Controls;
import org.jobd.jsh.text.Text;

/** Puts in words why a detached job has not ended. */
record Delays(Backlog backlog, Dispatch dispatch, Prospects prospects, Ledger ledger) {
  /** Returns nothing if its tasks simply run. */
  String why(BatchJob job) {
    String silence =
        job.out.stream()
            .map(dispatch::whySilent)
            .filter(why -> !why.isEmpty())
            .findFirst()
            .orElse("");
    if (!silence.isEmpty()) {
      return silence;
    }
    if (job.controls.cancelled()) {
      return "being cancelled";
    }
    if (job.tasksEnded()) {
      return "its tasks have ended, and its --then line has not";
    }
    return job.strands.stream()
        .filter(strand -> !strand.isSequel() && (strand.hasMore() || strand.out > strand.sent))
        .findFirst()
        .map(this::whyWaiting)
        .orElse("");
  }

  private String whyWaiting(Strand strand) {
    Controls controls = strand.job.controls;
    if (controls.held()) {
      return "held until `jobctl release`";
    }
    if (!controls.awaited().isEmpty()) {
      return "waiting for job "
          + Text.some(
              controls.awaited().stream().map(awaited -> awaited.job().toString()).toList());
    }
    Strand ahead = backlog.queues.ahead(strand);
    if (ahead != null) {
      return "waiting behind " + ahead.job.id + " in queue " + strand.needs.queue();
    }
    if (strand.sent >= strand.job.plan.sweep().limit()) {
      return "at its limit of " + strand.sent + " tasks at once";
    }
    return ledger.trouble().isEmpty()
        ? dispatch
            .waiting
            .why(strand)
            .orElseGet(
                () ->
                    prospects.whyWaiting(
                        strand.job.out.stream()
                            .filter(task -> task.strand == strand && dispatch.waiting.has(task))
                            .findFirst()
                            .map(Task::needs)
                            .orElse(strand.needs)))
        : ledger.trouble();
  }
}
