package org.stepfence.proctrack.summary;

import java.util.Optional;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.StepShape;

/**
 * The step that sums a job up. A script names itself to its steps in a variable. The user can
 * change that, but reaches only the same job's sockets with it.
 *
 * @param reports whether it prints the job's report, so that the steps print none
 */
record Gatherer(String node, StepId step, boolean reports) {
  static final String VARIABLE = "SLURM_STEPFENCE_SUMMARY";

  String value(long job) {
    return job + ":" + step + ":" + node + ":" + reports;
  }

  /** A job that was submitted from a script inherits the variable, but not with its own id. */
  static Optional<Gatherer> namedTo(StepShape shape) {
    String[] words = shape.variables().getOrDefault(VARIABLE, "").split(":", -1);
    if (words.length != 4
        || !words[0].equals(Long.toString(shape.jobId()))
        || !StepShape.isNodeName(words[2])) {
      return Optional.empty();
    }
    return StepId.parse(words[1])
        .map(step -> new Gatherer(words[2], step, Boolean.parseBoolean(words[3])));
  }
}
