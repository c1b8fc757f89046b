/**
 * Turns the options of {@code jobctl submit} and a script's directives into a submission. It may
 * use the options of the jsh command, and all that that command may.
 */
@NullMarked
package org.jobd.jsh.cli.submit;

import org.jspecify.annotations.NullMarked;
