/**
 * The jobctl command, with a class for each subcommand. This package may use the submit, report and
 * caller packages.
 */
@NullMarked
package org.jobd.jsh.cli.jobctl;

import org.jspecify.annotations.NullMarked;
