package org.stepfence.proctrack.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Assignment;
import org.stepfence.proctrack.plan.Advice;
import org.stepfence.proctrack.plan.Limit;

/**
 * A limit in the records.
 *
 * @param kind a {@link LimitKind} in lower case, or {@link #NUMA_NODE}
 */
public record LimitRecord(String kind, long bytes, String origin) {
  /** It is no {@link LimitKind}, since a new constant would break plugins that switch on those. */
  public static final String NUMA_NODE = "numa_node";

  public static LimitRecord of(Limit limit) {
    return new LimitRecord(
        limit.kind().name().toLowerCase(Locale.ROOT), limit.size().bytes(), limit.origin());
  }

  /** The NUMA nodes to which a process was bound, and their memory. */
  public static LimitRecord ofNumaNodes(IdSet nodes, Size size) {
    return new LimitRecord(
        NUMA_NODE, size.bytes(), "NUMA node" + (nodes.size() == 1 ? " " : "s ") + nodes);
  }

  /** Empty for full NUMA nodes. */
  public Optional<LimitKind> limitKind() {
    return kind.equals(NUMA_NODE) ? Optional.empty() : Optional.of(toLimit().kind());
  }

  /** For any kind but {@link #NUMA_NODE}. */
  public Limit toLimit() {
    return new Limit(new Size(bytes), LimitKind.valueOf(kind.toUpperCase(Locale.ROOT)), origin);
  }

  /** What users call a kind, which may be one that this release does not know. */
  public static String nameOf(String kind) {
    return Stream.of(LimitKind.values())
        .filter(known -> known.name().equalsIgnoreCase(kind))
        .map(Limit::name)
        .findFirst()
        .orElse(
            kind.equals(NUMA_NODE) ? "the NUMA memory that it was bound to" : "an unknown limit");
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

  /** Whose memory counts against it. */
  String holder() {
    return limitKind()
        .map(
            known ->
                switch (known) {
                  case TASK -> "the task";
                  case STEP -> "the step";
                  case JOB, SITE_CAP -> "the job";
                  case USER_QUOTA -> "your jobs on this node";
                  case NODE_CAP, MACHINE -> "all jobs on this node";
                })
        .orElse("the job");
  }

  /** The key or option that set it, with no space in it. */
  public String rule() {
    String rule = Assignment.forUsers(origin);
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

  String text() {
    return limitKind().isPresent()
        ? toLimit().toString()
        : name() + " (" + origin + ", with " + new Size(bytes) + ")";
  }

  /** What a user can do about it. */
  public String advice() {
    return limitKind()
        .map(known -> Advice.toGetMore(known, origin))
        .orElse(
            "Asking Slurm for more memory will not help: loosen --mem-bind or numactl --membind, or use less.");
  }
}
