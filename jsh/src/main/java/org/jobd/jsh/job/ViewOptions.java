package org.jobd.jsh.job;

import org.jobd.jsh.text.Bytes;

/**
 * What the executing host needs to know, beyond the launch, to run a job in a view.
 *
 * @param target the file that make expects of the job, which is committed last; empty if unknown
 * @param refresh check all that the host has kept of the caller's files before guessing from it
 * @param commitFailure send the job's changes even if it fails, since it will not be repeated
 */
public record ViewOptions(Bytes target, boolean refresh, boolean commitFailure) {}
