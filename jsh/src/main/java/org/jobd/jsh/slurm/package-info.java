/**
 * The syntax of Slurm's options and of their values, for both {@code #SBATCH} lines and Slurm's
 * commands. Text here has one character for each byte, as Latin-1 gives. This package only parses
 * and formats, and may use the job model.
 */
@NullMarked
package org.jobd.jsh.slurm;

import org.jspecify.annotations.NullMarked;
