/**
 * Copies the files of a shipped job to its scratch directory and back. It may use the launcher and
 * stream packages, and reports how that goes as events of the core.
 */
@NullMarked
package org.jobd.daemon.transfer;

import org.jspecify.annotations.NullMarked;
