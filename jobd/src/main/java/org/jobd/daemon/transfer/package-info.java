/**
 * Copies the files of a shipped job to its scratch directory and back. It may use the launcher
 * package, and reports its progress as events of an attached job.
 */
@NullMarked
package org.jobd.daemon.transfer;

import org.jspecify.annotations.NullMarked;
