package org.jobd.jsh.job;

/**
 * A job as its caller asks for it.
 *
 * @param name the command, shortened for listings
 * @param verbose the caller wants to be told where it runs, and why
 */
public record Request(String name, Needs needs, Launch launch, boolean verbose) {}
