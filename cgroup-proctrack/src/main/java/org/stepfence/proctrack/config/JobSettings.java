package org.stepfence.proctrack.config;

import java.util.Optional;
import java.util.SortedMap;
import org.stepfence.api.JobRecord;

/**
 * The settings that one job keeps from its first step on this node to its end.
 *
 * @param assignments the keys that some line sets for the job
 * @param cpus present if one of them counts CPUs
 */
public record JobSettings(SortedMap<Setting<?>, Assignment<?>> assignments, Optional<Cpus> cpus) {
  /** The job's CPUs, as the controller counts them. */
  public record Cpus(int onNode, int total) {}

  static JobSettings of(SortedMap<Setting<?>, Assignment<?>> assignments, Subject job) {
    JobSettings settings = new JobSettings(assignments, Optional.empty());
    if (settings.get(Setting.JOB_MEMORY_CAP_PER_CPU).isEmpty()
        && settings.get(Setting.DEFAULT_MEMORY_PER_CPU).isEmpty()
        && settings.get(Setting.JOB_MEMORY_CAP_TOTAL).isEmpty()) {
      return settings;
    }
    JobRecord record = job.record();
    return new JobSettings(
        assignments, Optional.of(new Cpus(record.cpusOnNode(), record.totalCpus())));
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
