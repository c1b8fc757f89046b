/**
 * The detached jobs that this host keeps: their tasks, dependencies and retries, and what must be
 * on disk before each step. This package may use placement, the cluster package, the protocol and
 * the model.
 */
@NullMarked
package org.jobd.daemon.core.batch;

import org.jspecify.annotations.NullMarked;
