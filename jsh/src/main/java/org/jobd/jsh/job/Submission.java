package org.jobd.jsh.job;

/** A detached job as its caller asks for it. */
public record Submission(Plan plan, Controls controls, Work work) {}
