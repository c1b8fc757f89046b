/**
 * Hands each launcher to the command that it was called as. The commands run inside the daemon, on
 * its event loop, so none may block. It may use its sub-packages.
 */
@NullMarked
package org.jobd.jsh.cli;

import org.jspecify.annotations.NullMarked;
