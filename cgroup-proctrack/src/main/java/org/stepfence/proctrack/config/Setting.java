package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;

/**
 * A key of plugin.conf: its name, its grammar, its default, and what may select it. The job's
 * state, {@code explain} and {@code status} list the keys in the order of their declaration.
 */
public final class Setting<T> implements Comparable<Setting<?>> {

  /**
   * One {@code Key=Value} of the config.
   *
   * @param text the value as it was written
   * @param origin the file and line
   */
  public record Assignment<T>(Setting<T> key, T value, String text, String origin) {
    @Override
    public String toString() {
      return key + "=" + text + " at " + origin;
    }
  }

  /** The values of {@code Tree}. */
  public enum TreeChoice {
    AUTO,
    OWN,
    SLURM
  }

  /** The values of {@code Leftovers}: what happens to shared memory that jobs leave behind. */
  public enum LeftoverPolicy {
    REPORT,
    REMOVE
  }

  /** What ends when the kernel kills a process for memory, from the mildest to the strictest. */
  public enum OomPolicy {
    PROCESS,
    TASK,
    STEP,
    JOB;

    public OomPolicy stricter(OomPolicy other) {
      return compareTo(other) >= 0 ? this : other;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The values of {@code OnStall}: what happens when a step thrashes at its limit. */
  public enum StallPolicy {
    NONE,
    WARN,
    JOB
  }

  /** {@code AdminComment}: what a job's record in Slurm gets at its end. */
  public enum CommentFormat {
    NO,
    YES,
    JOBSTATS
  }

  /** A size, or a percentage of some whole. */
  public interface SizeOrPercent {
    Size of(Supplier<Size> whole);
  }

  /** The values of {@code --fence-task-mem} and {@code DefaultTaskMemory}. */
  public sealed interface TaskMemory {
    /** Sizes by rank, the last one repeating. */
    record ByRank(List<Size> sizes) implements TaskMemory {
      public Size of(int rank) {
        return sizes.get(Math.min(rank, sizes.size() - 1));
      }
    }

    /** The words that stand in place of sizes. */
    enum Word implements TaskMemory {
      SHARE,
      NONE
    }

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    static TaskMemory parse(String text) {
      if (Values.isNone(text)) {
        return Word.NONE;
      }
      return text.equalsIgnoreCase("share")
          ? Word.SHARE
          : new ByRank(Stream.of(text.split(",", -1)).map(Values::usableSize).toList());
    }
  }

  private static final List<Setting<?>> ALL = new ArrayList<>();

  // A value that several jobs share can be selected only by what those jobs have in common.
  private static final Set<Selector> PER_JOB = EnumSet.allOf(Selector.class);
  private static final Set<Selector> PER_USER =
      EnumSet.of(Selector.NODE, Selector.USER, Selector.GROUP);
  private static final Set<Selector> PER_NODE = EnumSet.of(Selector.NODE);

  private static final Function<String, Boolean> YES_OR_NO = Values::yesOrNo;
  private static final Function<String, Optional<Size>> LIMIT = Values.orNone(Values::usableSize);

  public static final Setting<TreeChoice> TREE =
      new Setting<>("Tree", Values.oneOf(TreeChoice.values()), "auto", PER_NODE);

  /** Relative to the cgroup mount, with {@code %n} for the node; empty for {@code auto}. */
  public static final Setting<Optional<String>> CGROUP_ROOT =
      new Setting<>("CgroupRoot", Values::cgroupRoot, "auto", PER_NODE);

  public static final Setting<Boolean> ENFORCE =
      new Setting<>("Enforce", YES_OR_NO, "yes", PER_JOB);
  public static final Setting<Boolean> CONSTRAIN_CORES =
      new Setting<>("ConstrainCores", YES_OR_NO, "yes", PER_JOB);
  public static final Setting<Optional<Size>> JOB_MEMORY_CAP_PER_NODE =
      new Setting<>("JobMemoryCapPerNode", LIMIT, "none", PER_JOB);
  public static final Setting<Optional<Size>> JOB_MEMORY_CAP_PER_CPU =
      new Setting<>("JobMemoryCapPerCPU", LIMIT, "none", PER_JOB);
  public static final Setting<Optional<Size>> DEFAULT_MEMORY_PER_CPU =
      new Setting<>("DefaultMemoryPerCPU", LIMIT, "none", PER_JOB);
  public static final Setting<Optional<Size>> JOB_MEMORY_CAP_TOTAL =
      new Setting<>("JobMemoryCapTotal", LIMIT, "none", PER_JOB);
  public static final Setting<Optional<Double>> REQUESTED_MEMORY_FACTOR =
      new Setting<>("RequestedMemoryFactor", Values.orNone(Values::factor), "none", PER_JOB);
  public static final Setting<Optional<Size>> USER_MEMORY_QUOTA =
      new Setting<>("UserMemoryQuota", LIMIT, "none", PER_USER);
  public static final Setting<Optional<SizeOrPercent>> ALL_JOBS_MEMORY_CAP =
      new Setting<>("AllJobsMemoryCap", Values.orNone(Values::sizeOrPercent), "none", PER_NODE);

  /** A percentage is of the job's allocation. */
  public static final Setting<Optional<SizeOrPercent>> BORROW_MEMORY =
      new Setting<>("BorrowMemory", Values.orNone(Values::loan), "none", PER_JOB);

  public static final Setting<Boolean> REQUEUE_VICTIMS =
      new Setting<>("RequeueVictims", YES_OR_NO, "yes", PER_JOB);
  public static final Setting<Boolean> AUTO_SIZE =
      new Setting<>("AutoSize", YES_OR_NO, "no", PER_JOB);
  public static final Setting<Boolean> KILL_FIRST =
      new Setting<>("KillFirst", YES_OR_NO, "no", PER_JOB);
  public static final Setting<LeftoverPolicy> LEFTOVERS =
      new Setting<>("Leftovers", Values.oneOf(LeftoverPolicy.values()), "report", PER_USER);

  /**
   * The default is that of our own tree. In Slurm's, its own limit stands unless a line sets this
   * or the job may borrow.
   */
  public static final Setting<Optional<Size>> SWAP_CAP =
      new Setting<>("SwapCap", Values.orNone(Size::parse), "0", PER_JOB);

  public static final Setting<TaskMemory> DEFAULT_TASK_MEMORY =
      new Setting<>("DefaultTaskMemory", TaskMemory::parse, "none", PER_JOB);
  public static final Setting<Optional<Integer>> MAX_PROCESSES =
      new Setting<>("MaxProcesses", Values.orNone(Values::processCount), "none", PER_JOB);
  public static final Setting<OomPolicy> ON_OOM =
      new Setting<>("OnOOM", Values.oneOf(OomPolicy.values()), "process", PER_JOB);
  public static final Setting<Boolean> REPORT = new Setting<>("Report", YES_OR_NO, "no", PER_JOB);

  /** A percentage. */
  public static final Setting<Optional<Double>> WARN_AT =
      new Setting<>("WarnAt", Values.orNone(Values::percent), "none", PER_JOB);

  public static final Setting<StallPolicy> ON_STALL =
      new Setting<>("OnStall", Values.oneOf(StallPolicy.values()), "none", PER_JOB);

  public static final Setting<CommentFormat> ADMIN_COMMENT =
      new Setting<>("AdminComment", Values.oneOf(CommentFormat.values()), "no", PER_JOB);

  /** Groups, by name or gid. */
  public static final Setting<Set<String>> OPERATORS =
      new Setting<>("Operators", Values::groups, "none", PER_NODE);

  private final String name;
  private final Function<String, T> parser;
  private final T byDefault;
  private final Set<Selector> selectors;
  private final int position = ALL.size();

  private Setting(
      String name, Function<String, T> parser, String byDefault, Set<Selector> selectors) {
    this.name = name;
    this.parser = parser;
    this.byDefault = parser.apply(byDefault);
    this.selectors = selectors;
    ALL.add(this);
  }

  public static List<Setting<?>> all() {
    return Collections.unmodifiableList(ALL);
  }

  /** The key with this name, in any case. */
  static Optional<Setting<?>> named(String name) {
    return ALL.stream().filter(key -> key.name.equalsIgnoreCase(name)).findFirst();
  }

  /**
   * Throws {@link IllegalArgumentException} with the cause and the fix, unless the text is valid.
   */
  public Assignment<T> parse(String text, String origin) {
    return new Assignment<>(this, parser.apply(text), text, origin);
  }

  T byDefault() {
    return byDefault;
  }

  boolean allows(Selector selector) {
    return selectors.contains(selector);
  }

  /** This key's entry in a map that files each assignment under its own key. */
  @SuppressWarnings("unchecked")
  @Nullable Assignment<T> in(Map<Setting<?>, Assignment<?>> assignments) {
    return (Assignment<T>) assignments.get(this);
  }

  @Override
  public int compareTo(Setting<?> other) {
    return Integer.compare(position, other.position);
  }

  @Override
  public String toString() {
    return name;
  }
}
