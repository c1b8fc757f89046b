package org.jobd.jsh.job;

/** A detached job as its caller asks for it. */
public record Submission(BatchSpec spec, JobControls controls, BatchCommand batchCommand) {}
