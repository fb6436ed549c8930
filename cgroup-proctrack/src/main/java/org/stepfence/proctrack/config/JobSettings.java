package org.stepfence.proctrack.config;

import java.util.Optional;
import java.util.SortedMap;
import org.stepfence.accounting.Sized;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.Slurm.Cpus;

/**
 * The settings that one job keeps from its first step on this node to its end.
 *
 * @param assignments the keys that some line sets for the job
 * @param cpus present if one of them counts CPUs
 * @param requestedMemory what the job asked for, if Slurm allocated it no memory and one of them
 *     needs to know
 * @param pool present if the job may borrow: the memory of which the node lends what stands idle
 * @param addsUpTotal whether this node holds {@code JobMemoryCapTotal} as a sum, and not as a fixed
 *     part
 * @param sized present if Slurm has allocated less than the job asked for
 * @param takesSizedJobs whether the node can lend such a job the rest
 */
public record JobSettings(
    SortedMap<Setting<?>, Assignment<?>> assignments,
    Optional<Cpus> cpus,
    Optional<Size> requestedMemory,
    Optional<Size> pool,
    boolean addsUpTotal,
    Optional<Sized> sized,
    boolean takesSizedJobs) {
  JobSettings(SortedMap<Setting<?>, Assignment<?>> assignments) {
    this(
        assignments,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        false,
        Optional.empty(),
        false);
  }

  /** With what the node can do for the job. */
  public JobSettings on(Optional<Size> lent, boolean addsUp) {
    return new JobSettings(assignments, cpus, requestedMemory, lent, addsUp, sized, takesSizedJobs);
  }

  /** On a node whose config names {@code AutoSize}. */
  public JobSettings withSizing(Optional<Sized> ofJob, boolean nodeTakesThem) {
    return new JobSettings(
        assignments, cpus, requestedMemory, pool, addsUpTotal, ofJob, nodeTakesThem);
  }

  /** What Slurm would have allocated, had the job not been sized. */
  public Size asAsked(Size allocated) {
    return sized.map(known -> known.asAsked(allocated)).orElse(allocated);
  }

  /**
   * With those facts about the job that the settings need, since each may cost a call to the
   * controller.
   */
  JobSettings withFactsOf(Subject job) {
    Optional<Size> requested = job.hasAllocatedMemory() ? Optional.empty() : requestOf(job);
    boolean countsCpus =
        get(Setting.JOB_MEMORY_CAP_PER_CPU).isPresent()
            || get(Setting.JOB_MEMORY_CAP_TOTAL).isPresent()
            || get(Setting.DEFAULT_MEMORY_PER_CPU).isPresent();
    return new JobSettings(
        assignments,
        countsCpus ? Optional.of(job.cpus()) : Optional.empty(),
        requested,
        pool,
        addsUpTotal,
        sized,
        takesSizedJobs);
  }

  private Optional<Size> requestOf(Subject job) {
    if (get(Setting.REQUESTED_MEMORY_FACTOR).isPresent()) {
      return job.requestedMemory();
    }
    boolean sharesALimit =
        get(Setting.USER_MEMORY_QUOTA).isPresent() || get(Setting.ALL_JOBS_MEMORY_CAP).isPresent();
    return sharesALimit && get(Setting.ENFORCE) ? job.requestedMemoryIfKnown() : Optional.empty();
  }

  public <T> T get(Setting<T> key) {
    Assignment<T> assignment = key.in(assignments);
    return assignment == null ? key.byDefault() : assignment.value();
  }

  /** Whether a line sets the key, even to its default. */
  public boolean isSet(Setting<?> key) {
    return assignments.containsKey(key);
  }

  /** The key's value with its file and line, for messages. */
  public String origin(Setting<?> key) {
    Assignment<?> assignment = assignments.get(key);
    return assignment == null ? "the default " + key : assignment.toString();
  }
}
