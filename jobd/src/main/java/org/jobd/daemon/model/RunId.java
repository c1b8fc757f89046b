package org.jobd.daemon.model;

/** Identifies a run, which is one attempt at a detached task, within its submitting host. */
public record RunId(long job, int ordinal, int attempt) {}
