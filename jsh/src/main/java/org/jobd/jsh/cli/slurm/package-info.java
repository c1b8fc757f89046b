/**
 * Slurm's commands, as a thin layer over the one job model: sbatch makes a detached job, srun an
 * attached one, and the others list and control them in Slurm's formats. This package may use
 * jobctl, and every package that jobctl may use.
 */
@NullMarked
package org.jobd.jsh.cli.slurm;

import org.jspecify.annotations.NullMarked;
