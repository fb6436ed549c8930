package org.stepfence.proctrack.config;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.JobRecord;

public record FakeRecord(
    String partition, Optional<String> account, Optional<String> qos, int cpusOnNode, int totalCpus)
    implements JobRecord {
  public static final FakeRecord GRID =
      new FakeRecord("grid", Optional.of("physics"), Optional.empty(), 2, 6);

  @Override
  public String name() {
    throw new AssertionError("no rule reads this");
  }

  @Override
  public Bytes workingDirectory() {
    throw new AssertionError("no rule reads this");
  }

  @Override
  public Optional<Duration> timeLimit() {
    throw new AssertionError("no rule reads this");
  }

  @Override
  public List<Gres> gres() {
    throw new AssertionError("no rule reads this");
  }

  @Override
  public List<String> nodes() {
    throw new AssertionError("no rule reads this");
  }

  @Override
  public Optional<String> comment() {
    throw new AssertionError("no rule reads this");
  }
}
