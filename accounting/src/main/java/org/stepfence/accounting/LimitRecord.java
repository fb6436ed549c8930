package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;

/**
 * A limit in the records.
 *
 * @param kind a {@link LimitKind} in lower case, or {@link #NUMA_NODE}
 */
public record LimitRecord(String kind, long bytes, String origin) {
  /** It is no {@link LimitKind}, since a new constant would break plugins that switch on those. */
  public static final String NUMA_NODE = "numa_node";

  public static LimitRecord of(LimitKind kind, Size size, String origin) {
    return new LimitRecord(kind.name().toLowerCase(Locale.ROOT), size.bytes(), origin);
  }

  /** An origin without its file and line, which are the admin's business. */
  public static String forUsers(String origin) {
    int at = origin.indexOf(" at ");
    return at < 0 ? origin : origin.substring(0, at);
  }

  /** The NUMA nodes to which a process was bound, and their memory. */
  public static LimitRecord ofNumaNodes(IdSet nodes, Size size) {
    return new LimitRecord(
        NUMA_NODE, size.bytes(), "NUMA node" + (nodes.size() == 1 ? " " : "s ") + nodes);
  }

  /** Empty for full NUMA nodes. */
  public Optional<LimitKind> limitKind() {
    return kind.equals(NUMA_NODE)
        ? Optional.empty()
        : Optional.of(LimitKind.valueOf(kind.toUpperCase(Locale.ROOT)));
  }

  /** What users call a kind, which may be one that this release does not know. */
  public static String nameOf(String kind) {
    return switch (kind) {
      case "task" -> "the task's limit";
      case "step" -> "the step's limit";
      case "job" -> "the job's limit";
      case "site_cap" -> "the site's cap";
      case "user_quota" -> "the user's quota";
      case "node_cap" -> "the node's cap";
      case "machine" -> "the whole machine's memory";
      case NUMA_NODE -> "the NUMA memory that it was bound to";
      default -> "an unknown limit";
    };
  }

  /** What users call it. */
  public String name() {
    return nameOf(kind);
  }

  /** Whether a larger memory option of Slurm's would raise it. */
  public boolean followsRequest() {
    return isOfStep() || kind.equals("job");
  }

  boolean isOfStep() {
    return kind.equals("step");
  }

  boolean isMuchTakenBy(long held) {
    return held >= bytes / 10;
  }

  /** Whose memory counts against it. */
  String holder() {
    return switch (kind) {
      case "task" -> "the task";
      case "step" -> "the step";
      case "user_quota" -> "your jobs on this node";
      case "node_cap", "machine" -> "all jobs on this node";
      default -> "the job";
    };
  }

  /** The key or option that set it, with no space in it. */
  public String rule() {
    String rule = forUsers(origin);
    return rule.contains("=") || rule.startsWith("--")
        ? rule.substring(rule.lastIndexOf(' ', rule.indexOf('=')) + 1).replace(" ", "")
        : kind;
  }

  /** The first limit of each kind. */
  public static List<LimitRecord> oneOfEachKind(List<LimitRecord> some, List<LimitRecord> others) {
    List<LimitRecord> all = new ArrayList<>(some);
    for (LimitRecord limit : others) {
      if (all.stream().noneMatch(known -> known.kind.equals(limit.kind))) {
        all.add(limit);
      }
    }
    return all;
  }

  /** As users are told it. */
  public String text() {
    return limitKind().isPresent()
        ? name() + " of " + new Size(bytes) + " (" + forUsers(origin) + ")"
        : name() + " (" + origin + ", with " + new Size(bytes) + ")";
  }

  /** What a user can do about it. It names {@code --mem} only where that would help. */
  public String advice() {
    return switch (kind) {
      case "task" -> "Raise --fence-task-mem, or lift it with --fence-task-mem=none.";
      case "step" -> "Give this srun more with --mem or --mem-per-cpu.";
      case "job" -> "Ask for more with --mem or --mem-per-cpu when you submit the job.";
      case "site_cap" ->
          "Asking Slurm for more memory will not help: use less, or ask "
              + (origin.matches("(JobMemoryCap|DefaultMemory)PerCPU=.*")
                  ? "for more CPUs, since the cap is for each CPU."
                  : "your admins where larger jobs may run.");
      case "user_quota" ->
          "All your jobs on this node share it: use less, run fewer at once, or ask your admins for a larger one.";
      case "node_cap" ->
          "All jobs on this node share it: use less, or try when the node is quieter or with --exclusive.";
      case NUMA_NODE ->
          "Asking Slurm for more memory will not help: loosen --mem-bind or numactl --membind, or use less.";
      default -> "The node itself ran out of memory: tell your admins, and try again.";
    };
  }
}
