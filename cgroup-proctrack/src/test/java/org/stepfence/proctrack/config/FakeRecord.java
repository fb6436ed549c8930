package org.stepfence.proctrack.config;

import java.util.Optional;
import org.stepfence.api.JobRecord;

public record FakeRecord(
    String partition, Optional<String> account, Optional<String> qos, int cpusOnNode, int totalCpus)
    implements JobRecord {
  public static final FakeRecord GRID =
      new FakeRecord("grid", Optional.of("physics"), Optional.empty(), 2, 6);
}
