package org.stepfence.proctrack.plan;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.config.TaskMemory;

/** The user's {@code --fence-*} options. */
public record Request(
    Optional<TaskMemory> taskMemory,
    Optional<Size> minTaskMemory,
    Optional<OomPolicy> onOom,
    Optional<Boolean> report,
    Optional<MemorySignal> signal,
    List<Size> retrySizes) {
  public static final Request NOTHING =
      new Request(
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          List.of());
}
