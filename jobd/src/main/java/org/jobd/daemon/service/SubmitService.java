package org.jobd.daemon.service;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.daemon.service.keeper.Keeper;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;

/** Takes a detached job from a command on this host to whoever is to keep it. */
final class SubmitService {
  private final Node node;
  private final Keeper own;
  private final QueueClient controllers;
  private final DependencyResolver dependencies;
  private final Supplier<JobId> newId;

  /** Two singletons that were accepted at once would each miss the other. */
  private final Throttle singletons = new Throttle(1);

  SubmitService(
      Node node,
      Keeper own,
      QueueClient controllers,
      DependencyResolver dependencies,
      Supplier<JobId> newId) {
    this.node = node;
    this.own = own;
    this.controllers = controllers;
    this.dependencies = dependencies;
    this.newId = newId;
  }

  void submit(Submission submission, Consumer<Reply> answer) {
    if (submission.controls().dependencies().stream()
        .anyMatch(other -> other.kind() == Dependency.Kind.SINGLETON)) {
      singletons.request(
          permit -> resolveAndHandOver(submission, answer.andThen(unused -> permit.release())));
    } else {
      resolveAndHandOver(submission, answer);
    }
  }

  private void resolveAndHandOver(Submission asked, Consumer<Reply> answer) {
    dependencies.resolve(
        asked,
        resolved -> {
          Submission submission =
              new Submission(
                  asked.spec(), asked.controls().withDependencies(resolved), asked.batchCommand());
          if (node.controllers().listed().isEmpty()) {
            own.accept(submission, newId, answer);
          } else {
            controllers.submit(submission, answer);
          }
        },
        answer);
  }
}
