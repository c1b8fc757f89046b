package org.jobd.jsh.job;

import java.util.List;

/**
 * A job as its caller asks for it.
 *
 * @param name the command, shortened for listings
 * @param verbose the caller wants to be told where it runs, and why
 * @param target the file that make expects of it; empty if that is not known
 * @param otherPaths directories outside the working one that it is known to use
 */
public record Request(
    String name,
    Needs needs,
    Launch launch,
    boolean verbose,
    Bytes target,
    List<Bytes> otherPaths,
    Freight freight) {}
