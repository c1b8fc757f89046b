/**
 * The jsh command: its options, and the decision whether a command runs in place or as a job. This
 * package may use the shell, cc and make packages.
 */
@NullMarked
package org.jobd.jsh.cli.jsh;

import org.jspecify.annotations.NullMarked;
