package org.stepfence.bridge.dispatch;

import java.util.List;
import org.stepfence.api.Bytes;
import org.stepfence.api.Step;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;

/** A step's view of itself. */
record StepOnNode(StepItems items, Shim shim) implements Step {
  @Override
  public StepId id() {
    return items.id();
  }

  @Override
  public StepMemory memory() {
    return items.stepMemory();
  }

  @Override
  public StepCores cores() {
    if (items.stepCores().isEmpty()) {
      throw JobOnNode.unmappedCores();
    }
    return items.stepCores().get();
  }

  @Override
  public List<Bytes> argv() {
    return shim.argv();
  }

  @Override
  public int nodeCount() {
    return items.nodeCount();
  }

  @Override
  public int nodeId() {
    return items.nodeId();
  }

  @Override
  public int localTaskCount() {
    return items.localTaskCount();
  }

  @Override
  public int totalTaskCount() {
    return items.totalTaskCount();
  }

  @Override
  public int cpuCount() {
    return items.cpuCount();
  }

  @Override
  public int cpusPerTask() {
    return items.cpusPerTask();
  }

  @Override
  public long slurmstepdPid() {
    return items.slurmstepdPid();
  }
}
