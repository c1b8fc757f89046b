/**
 * The detached jobs that were submitted here: their tasks, dependencies and retries, and what must
 * be on disk before each step. It may use placement and what lies below that.
 */
@NullMarked
package org.jobd.daemon.core.batch;

import org.jspecify.annotations.NullMarked;
