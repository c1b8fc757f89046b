/**
 * Dispatches each launcher to the command that it was invoked as. The commands run inside the
 * daemon, on its event loop, so no command may block. This package may use its sub-packages.
 */
@NullMarked
package org.jobd.jsh.cli;

import org.jspecify.annotations.NullMarked;
