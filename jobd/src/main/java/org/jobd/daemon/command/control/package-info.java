/**
 * What several subcommands of jobd need to find, start and stop a daemon from outside it. It may
 * use the configuration and the adapters, and runs only in the jobd command's own process.
 */
@NullMarked
package org.jobd.daemon.command.control;

import org.jspecify.annotations.NullMarked;
