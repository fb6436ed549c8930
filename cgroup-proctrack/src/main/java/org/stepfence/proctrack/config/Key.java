package org.stepfence.proctrack.config;

import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Size;

/** The settings of plugin.conf. */
public enum Key {
  TREE("Tree", EnumSet.of(Selector.NODE)),
  CGROUP_ROOT("CgroupRoot", EnumSet.of(Selector.NODE)),
  ENFORCE("Enforce"),
  CONSTRAIN_CORES("ConstrainCores"),
  JOB_MEMORY_CAP_PER_NODE("JobMemoryCapPerNode"),
  JOB_MEMORY_CAP_PER_CPU("JobMemoryCapPerCPU"),
  DEFAULT_MEMORY_PER_CPU("DefaultMemoryPerCPU"),
  JOB_MEMORY_CAP_TOTAL("JobMemoryCapTotal"),
  USER_MEMORY_QUOTA("UserMemoryQuota", EnumSet.of(Selector.USER, Selector.GROUP, Selector.NODE)),
  ALL_JOBS_MEMORY_CAP("AllJobsMemoryCap", EnumSet.of(Selector.NODE)),
  SWAP_CAP("SwapCap"),
  DEFAULT_TASK_MEMORY("DefaultTaskMemory"),
  MAX_PROCESSES("MaxProcesses"),
  ON_OOM("OnOOM"),
  REPORT("Report"),
  WARN_AT("WarnAt");

  private final String spelling;

  @SuppressWarnings("ImmutableEnumChecker") // Never changed, and never handed out.
  private final Set<Selector> selectors;

  Key(String spelling) {
    this(spelling, EnumSet.allOf(Selector.class));
  }

  Key(String spelling, Set<Selector> selectors) {
    this.spelling = spelling;
    this.selectors = selectors;
  }

  /** The key with this spelling, in any case. */
  public static Optional<Key> named(String name) {
    for (Key key : values()) {
      if (key.spelling.equalsIgnoreCase(name)) {
        return Optional.of(key);
      }
    }
    return Optional.empty();
  }

  /** What jobs share takes only selectors that those jobs share. */
  boolean allows(Selector selector) {
    return selectors.contains(selector);
  }

  /**
   * Throws {@link IllegalArgumentException} with the cause and the fix, unless the value is valid.
   */
  void check(String value) {
    Object unused =
        switch (this) {
          case TREE -> Values.choice(TreeChoice.values(), value);
          case CGROUP_ROOT -> Values.cgroupRoot(value);
          case ENFORCE, CONSTRAIN_CORES, REPORT -> Values.yesOrNo(value);
          case JOB_MEMORY_CAP_PER_NODE,
              JOB_MEMORY_CAP_PER_CPU,
              DEFAULT_MEMORY_PER_CPU,
              JOB_MEMORY_CAP_TOTAL,
              USER_MEMORY_QUOTA ->
              Values.limit(value);
          case ALL_JOBS_MEMORY_CAP -> Values.limitOrShare(value, Size.ZERO);
          case SWAP_CAP -> Values.sizeOrNone(value);
          case DEFAULT_TASK_MEMORY -> Values.taskMemory(value);
          case MAX_PROCESSES -> Values.processCount(value);
          case ON_OOM -> Values.choice(OomPolicy.values(), value);
          case WARN_AT -> Values.percentOrNone(value);
        };
  }

  @Override
  public String toString() {
    return spelling;
  }
}
