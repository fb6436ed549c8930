package org.stepfence.proctrack.query;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Size;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Subject;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.spi.Slurm;

/**
 * A job that does not exist, with one step.
 *
 * @param partition an empty one matches no rule
 * @param requestedMemory what its options ask for, which Slurm allocates only if it schedules
 *     memory
 * @param slurmLimits whether Slurm writes memory limits of its own on this node
 */
public record Description(
    String nodeName,
    Identity identity,
    String partition,
    Optional<String> account,
    Optional<String> qos,
    Slurm.Cpus cpus,
    Optional<Size> requestedMemory,
    JobMemory jobMemory,
    StepMemory stepMemory,
    int tasks,
    Request request,
    Size ram,
    boolean slurmLimits)
    implements Subject {
  /** The user and groups, with as much as this machine knows of them. */
  public record Identity(
      Optional<Long> uid, Optional<String> name, List<Long> gids, Set<String> groupNames) {}

  /** {@code (uid_t) -1}, which no user can have. */
  private static final long NO_UID = 0xffffffffL;

  /** What it would be given. */
  public Explanation explain(RuleSet rules) {
    return new Explanation(List.of(DescribedJob.explain(this, rules)));
  }

  @Override
  public long uid() {
    return identity.uid().orElse(NO_UID);
  }

  @Override
  public boolean hasAllocatedMemory() {
    return jobMemory.size().isPresent();
  }

  @Override
  public List<Long> gids() {
    return identity.gids();
  }

  @Override
  public Optional<String> userName() {
    return identity.name();
  }

  @Override
  public Set<String> groupNames() {
    return identity.groupNames();
  }
}
