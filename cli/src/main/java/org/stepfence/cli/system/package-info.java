/** The commands' way to the machine: its users, its state and its Slurm. */
@NullMarked
package org.stepfence.cli.system;

import org.jspecify.annotations.NullMarked;
