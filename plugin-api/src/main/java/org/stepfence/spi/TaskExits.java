package org.stepfence.spi;

import org.stepfence.api.ExitStatus;

/**
 * How a step's tasks on this node have ended so far, when one more has.
 *
 * @param first whether that one is the first
 * @param worst the status of the first task that failed, or else an exit with 0
 * @param stopped whether Slurm had told one to end, which a task may catch and still exit 0
 * @param mostResidentBytes of any one process that has ended, with its mapped files; 0 if unknown
 */
public record TaskExits(
    boolean first, boolean last, ExitStatus worst, boolean stopped, long mostResidentBytes) {
  public boolean failed() {
    return !(worst instanceof ExitStatus.Exited exited && exited.code() == 0);
  }
}
