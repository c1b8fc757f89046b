package org.jobd.jsh.job;

/** A detached job as its caller submits it. */
public record Submission(BatchSpec spec, JobControls controls, BatchCommand batchCommand) {}
