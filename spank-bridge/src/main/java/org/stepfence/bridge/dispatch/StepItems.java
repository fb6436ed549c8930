package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Step;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;

/**
 * The SPANK items that only slurmstepd has, of which a plugin sees the step's.
 *
 * @param command asks for the step's, which may be large
 */
public record StepItems(
    StepId id,
    Optional<ArrayElement> arrayElement,
    int restartCount,
    int nodeCount,
    int nodeId,
    int localTaskCount,
    int totalTaskCount,
    int cpusPerTask,
    int cpuCount,
    long slurmstepdPid,
    boolean canPrependArgv,
    List<Long> supplementaryGids,
    JobMemory jobMemory,
    Optional<JobCores> jobCores,
    StepMemory memory,
    Optional<StepCores> stepCores,
    Supplier<List<Bytes>> command)
    implements Step {
  @Override
  public StepCores cores() {
    return mapped(stepCores);
  }

  @Override
  public List<Bytes> argv() {
    return command.get();
  }

  static <C> C mapped(Optional<C> cores) {
    if (cores.isEmpty()) {
      throw new NodeFault(
          "cannot map Slurm's cores to CPU ids: xcpuinfo_abs_to_mac failed or is missing; make this"
              + " node's line in slurm.conf match 'slurmd -C', or set Enforce=no");
    }
    return cores.get();
  }
}
