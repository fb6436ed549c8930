package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.JobRecord;
import org.stepfence.spi.HostList;

/**
 * What the controller says of a job.
 *
 * @param nodeList as {@code node[1-4]}
 */
public record ControllerRecord(
    String partition,
    Optional<String> account,
    Optional<String> qos,
    int cpusOnNode,
    int totalCpus,
    String name,
    Bytes workingDirectory,
    Optional<Duration> timeLimit,
    List<Gres> gres,
    String nodeList,
    Optional<String> comment)
    implements JobRecord {

  @Override
  public List<String> nodes() {
    return nodeList.isEmpty()
        ? List.of()
        : List.copyOf(new HostList(nodeList).names(Integer.MAX_VALUE));
  }
}
