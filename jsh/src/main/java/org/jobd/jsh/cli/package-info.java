/**
 * The commands jsh and jobctl. They run inside the daemon, on its one thread, so they never block
 * and never touch a file: they see an {@link org.jobd.jsh.job.Invocation}, and act through {@link
 * org.jobd.jsh.cli.Caller} and {@link org.jobd.jsh.cli.Cluster}.
 */
@NullMarked
package org.jobd.jsh.cli;

import org.jspecify.annotations.NullMarked;
