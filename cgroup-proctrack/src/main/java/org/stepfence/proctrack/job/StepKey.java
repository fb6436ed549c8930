package org.stepfence.proctrack.job;

import org.stepfence.api.StepId;

/** Names a step on a node. One machine may be several nodes. */
public record StepKey(String node, long uid, long jobId, StepId stepId) {
  @Override
  public String toString() {
    return jobId + "." + stepId;
  }
}
