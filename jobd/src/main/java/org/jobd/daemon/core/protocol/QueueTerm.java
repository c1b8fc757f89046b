package org.jobd.daemon.core.protocol;

/**
 * One controller's time as the leader of a queue. It goes with every message about the queue's
 * runs, and an executing host obeys only the highest term that it has seen.
 *
 * @param queue the queue's id, which stays the same when its controllers are replaced
 */
public record QueueTerm(long queue, int term) {}
