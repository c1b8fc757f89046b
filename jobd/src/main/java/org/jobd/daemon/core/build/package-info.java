/**
 * What earlier runs of a job have shown, and the order of a build's jobs that follows from it. It
 * stands between attached jobs and placement. Everything here is a guess, which may cost time but
 * cannot change a result.
 */
@NullMarked
package org.jobd.daemon.core.build;

import org.jspecify.annotations.NullMarked;
