/**
 * Turns the options of {@code jobctl submit} and a script's directives into a submission. This
 * package may use the options of the jsh command, and every package that the jsh command may use.
 */
@NullMarked
package org.jobd.jsh.cli.submit;

import org.jspecify.annotations.NullMarked;
