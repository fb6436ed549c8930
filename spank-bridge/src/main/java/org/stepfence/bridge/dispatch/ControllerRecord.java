package org.stepfence.bridge.dispatch;

import java.util.Optional;
import org.stepfence.api.JobRecord;

/** What the controller says of a job. */
public record ControllerRecord(
    String partition, Optional<String> account, Optional<String> qos, int cpusOnNode, int totalCpus)
    implements JobRecord {}
