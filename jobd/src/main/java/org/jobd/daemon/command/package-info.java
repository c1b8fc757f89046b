/**
 * The jobd command, with a class for each subcommand. It may use its sub-packages, and the wiring
 * to run a daemon.
 */
@NullMarked
package org.jobd.daemon.command;

import org.jspecify.annotations.NullMarked;
