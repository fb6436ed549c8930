package org.stepfence.proctrack.summary;

import java.util.Optional;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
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
    return parse(shape.variables().getOrDefault(VARIABLE, ""), shape.jobId());
  }

  /** Leaves word here for steps that lack the variable, as from {@code srun --jobid}. */
  void remember(Job job) {
    if (!job.has(Job.Mark.GATHERER)) {
      // Such a step prints a report if it is asked to, whatever the job does.
      job.mark(Job.Mark.GATHERER, new Gatherer(node, step, false).value(job.id()));
    }
  }

  static Optional<Gatherer> remembered(Job job) {
    return job.text(Job.Mark.GATHERER).flatMap(value -> parse(value, job.id()));
  }

  private static Optional<Gatherer> parse(String value, long job) {
    String[] words = value.split(":", -1);
    if (words.length != 4
        || !words[0].equals(Long.toString(job))
        || !StepShape.isNodeName(words[2])) {
      return Optional.empty();
    }
    return StepId.parse(words[1])
        .map(step -> new Gatherer(words[2], step, Boolean.parseBoolean(words[3])));
  }
}
