package org.jobd.daemon.model;

/** One attempt at one task of a detached job, among those of the host where it was submitted. */
public record RunId(long job, int ordinal, int attempt) {}
