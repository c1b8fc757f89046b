package org.jobd.daemon.local;

import java.util.function.Consumer;
import org.jobd.daemon.core.Job;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jspecify.annotations.Nullable;

/**
 * A job that calls a compiler but cannot be shipped. Its caller is warned if it runs with another
 * one.
 */
record CompilerCheck(
    Toolchain toolchain, Environment environment, Client client, @Nullable RunningBuild build)
    implements Cargo {
  @Override
  public void plan(Needs needs, Consumer<Needs> planned) {
    toolchain.survey(needs, environment, () -> planned.accept(needs));
  }

  @Override
  public @Nullable Launch granted(Job job, Job.Grant grant) {
    toolchain.warnIfItDiffers(grant.host(), client, build);
    return null;
  }
}
