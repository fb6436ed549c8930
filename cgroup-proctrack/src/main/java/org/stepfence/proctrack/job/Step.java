package org.stepfence.proctrack.job;

import java.util.Optional;

/** What a launch has made of a step. */
public sealed interface Step
    permits FencedStep, Step.Watched, Step.Unmeasured, Step.Claimed, Step.Unplanned {
  /** Empty unless its limits were planned. */
  default Optional<StepOutline> planned() {
    return Optional.empty();
  }

  /** Under {@code Enforce=no}, in Slurm's memory cgroups, which are only read. */
  record Watched(FencedStep asIfFenced) implements Step {
    @Override
    public Optional<StepOutline> planned() {
      return asIfFenced.planned();
    }
  }

  /** Under {@code Enforce=no}, in no memory cgroup of its own. */
  record Unmeasured(StepOutline outline) implements Step {
    @Override
    public Optional<StepOutline> planned() {
      return Optional.of(outline);
    }
  }

  /** Unfenced only because its own environment says that its job has {@code Enforce=no}. */
  record Claimed() implements Step {}

  /**
   * It has not been launched, has failed before it had a plan, or has been cleaned up by another
   * JVM.
   */
  record Unplanned() implements Step {}
}
