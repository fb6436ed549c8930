package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Job;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.JobRecord;

/** A step's view of its job. */
final class JobOnNode implements Job {
  private final Caller caller;
  private final StepItems items;
  private volatile @Nullable Set<String> groupNames;
  private volatile boolean knowsUserName;
  private volatile Optional<String> userName = Optional.empty();

  JobOnNode(Caller caller, StepItems items) {
    this.caller = caller;
    this.items = items;
  }

  @Override
  public long id() {
    return caller.facts.jobId();
  }

  @Override
  public long uid() {
    return caller.facts.uid();
  }

  @Override
  public long gid() {
    return caller.facts.gid();
  }

  @Override
  public List<Long> supplementaryGids() {
    return items.supplementaryGids();
  }

  @Override
  public Optional<String> userName() {
    if (!knowsUserName) {
      userName = caller.shim.userName();
      knowsUserName = true;
    }
    return userName;
  }

  @Override
  public Set<String> groupNames() {
    Set<String> known = groupNames;
    if (known == null) {
      known = Set.copyOf(caller.shim.groupNames());
      groupNames = known;
    }
    return known;
  }

  @Override
  public JobMemory memory() {
    return items.jobMemory();
  }

  @Override
  public JobCores cores() {
    return StepItems.mapped(items.jobCores());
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
    return caller.record();
  }
}
