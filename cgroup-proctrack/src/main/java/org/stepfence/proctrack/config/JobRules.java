package org.stepfence.proctrack.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Size;

/**
 * The rules that one job keeps from its first step on this node to its end.
 *
 * @param cpus present if some ruling is per CPU
 */
public record JobRules(Map<Key, Ruling> rulings, Optional<Cpus> cpus) {
  /** The job's CPUs, as the controller counts them. */
  public record Cpus(int onNode, int total) {}

  private static final List<Key> PER_CPU =
      List.of(Key.JOB_MEMORY_CAP_PER_CPU, Key.DEFAULT_MEMORY_PER_CPU, Key.JOB_MEMORY_CAP_TOTAL);

  static JobRules of(Map<Key, Ruling> rulings, Subject job) {
    for (Key key : PER_CPU) {
      Ruling ruling = rulings.get(key);
      if (ruling != null && !Values.isNone(ruling.value())) {
        JobRecord record = job.record();
        return new JobRules(
            rulings, Optional.of(new Cpus(record.cpusOnNode(), record.totalCpus())));
      }
    }
    return new JobRules(rulings, Optional.empty());
  }

  private String value(Key key, String byDefault) {
    Ruling ruling = rulings.get(key);
    return ruling == null ? byDefault : ruling.value();
  }

  /** The key's value with its file and line, for messages. */
  public String origin(Key key) {
    Ruling ruling = rulings.get(key);
    return ruling == null ? "the default " + key : ruling.toString();
  }

  public boolean enforce() {
    return Values.yesOrNo(value(Key.ENFORCE, "yes"));
  }

  public boolean constrainCores() {
    return Values.yesOrNo(value(Key.CONSTRAIN_CORES, "yes"));
  }

  public TreeChoice tree() {
    return Values.choice(TreeChoice.values(), value(Key.TREE, "auto"));
  }

  /** The admin's root for our own tree, relative to the cgroup mount. */
  public Optional<String> cgroupRoot(String node) {
    return Values.cgroupRoot(value(Key.CGROUP_ROOT, "auto")).map(root -> root.replace("%n", node));
  }

  /** The size that a key for a cap, default or quota gives, as written. */
  public Optional<Size> size(Key key) {
    return Values.limit(value(key, "none"));
  }

  public Optional<Size> allJobsCap(Size ram) {
    return Values.limitOrShare(value(Key.ALL_JOBS_MEMORY_CAP, "none"), ram);
  }

  /**
   * Unless the admin says otherwise, none in our own tree, and in Slurm's whatever Slurm allows.
   */
  public Optional<Size> swapCap(boolean ownTree) {
    return Values.sizeOrNone(value(Key.SWAP_CAP, ownTree ? "0" : "none"));
  }

  public TaskMemory defaultTaskMemory() {
    return Values.taskMemory(value(Key.DEFAULT_TASK_MEMORY, "none"));
  }

  public Optional<Integer> maxProcesses() {
    return Values.processCount(value(Key.MAX_PROCESSES, "none"));
  }

  public OomPolicy onOom() {
    return Values.choice(OomPolicy.values(), value(Key.ON_OOM, "process"));
  }

  public boolean report() {
    return Values.yesOrNo(value(Key.REPORT, "no"));
  }

  public Optional<Double> warnAtPercent() {
    return Values.percentOrNone(value(Key.WARN_AT, "none"));
  }
}
