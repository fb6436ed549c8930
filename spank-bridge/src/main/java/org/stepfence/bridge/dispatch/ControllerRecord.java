package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.spi.HostList;

/**
 * What the controller says of a job.
 *
 * @param details empty if the step's shim is older than they are
 */
public record ControllerRecord(
    String partition,
    Optional<String> account,
    Optional<String> qos,
    int cpusOnNode,
    int totalCpus,
    Optional<Details> details)
    implements JobRecord {
  /**
   * What only site plugins read.
   *
   * @param nodeList as {@code node[1-4]}
   */
  public record Details(
      String name,
      Bytes workingDirectory,
      Optional<Duration> timeLimit,
      List<Gres> gres,
      String nodeList,
      Optional<String> comment) {}

  /** With no details. */
  public ControllerRecord(
      String partition,
      Optional<String> account,
      Optional<String> qos,
      int cpusOnNode,
      int totalCpus) {
    this(partition, account, qos, cpusOnNode, totalCpus, Optional.empty());
  }

  private Details known() {
    return details.orElseThrow(
        () ->
            new Refusal(
                "cannot read all of the job's record: this step began before stepfence was upgraded"));
  }

  @Override
  public String name() {
    return known().name();
  }

  @Override
  public Bytes workingDirectory() {
    return known().workingDirectory();
  }

  @Override
  public Optional<Duration> timeLimit() {
    return known().timeLimit();
  }

  @Override
  public List<Gres> gres() {
    return known().gres();
  }

  @Override
  public List<String> nodes() {
    String names = known().nodeList();
    return names.isEmpty() ? List.of() : List.copyOf(new HostList(names).names(Integer.MAX_VALUE));
  }

  @Override
  public Optional<String> comment() {
    return known().comment();
  }
}
