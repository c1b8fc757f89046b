package org.jobd.daemon.core.protocol;

/**
 * A lease that the submitter can rely on, because it has heard it from the executor.
 *
 * @param stampMillis the executor's clock when it named the lease
 * @param millis how long a job may run after a stamp that its submitter has heard
 */
public record Lease(long stampMillis, long millis) {}
