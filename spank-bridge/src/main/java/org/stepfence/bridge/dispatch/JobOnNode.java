package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Job;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.JobRecord;
import org.stepfence.api.NodeFault;

/** A step's view of its job. */
record JobOnNode(Facts facts, StepItems items, Answers answers) implements Job {
  static NodeFault unmappedCores() {
    return new NodeFault(
        "cannot map Slurm's cores to CPU ids: xcpuinfo_abs_to_mac failed or is missing; make this"
            + " node's line in slurm.conf match 'slurmd -C', or set Enforce=no");
  }

  @Override
  public long id() {
    return facts.jobId();
  }

  @Override
  public long uid() {
    return facts.uid();
  }

  @Override
  public long gid() {
    return facts.gid();
  }

  @Override
  public List<Long> supplementaryGids() {
    return items.supplementaryGids();
  }

  @Override
  public Optional<String> userName() {
    return answers.userName();
  }

  @Override
  public Set<String> groupNames() {
    return answers.groupNames();
  }

  @Override
  public JobMemory memory() {
    return items.jobMemory();
  }

  @Override
  public JobCores cores() {
    if (items.jobCores().isEmpty()) {
      throw unmappedCores();
    }
    return items.jobCores().get();
  }

  @Override
  public Optional<ArrayElement> arrayElement() {
    return items.arrayElement();
  }

  @Override
  public int restartCount() {
    return items.restartCount();
  }

  @Override
  public JobRecord record() {
    return answers.record();
  }
}
