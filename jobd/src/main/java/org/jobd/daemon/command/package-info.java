/**
 * The jobd command, with a class for each subcommand. This package may use its sub-packages, and
 * the wiring that runs a daemon.
 */
@NullMarked
package org.jobd.daemon.command;

import org.jspecify.annotations.NullMarked;
