package org.stepfence.proctrack.report;

import java.util.Locale;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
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

  /** What users call it. */
  public String name() {
    return limitKind().map(Limit::name).orElse("the NUMA memory that it was bound to");
  }

  String text() {
    return limitKind().isPresent()
        ? toLimit().toString()
        : name() + " (" + origin + ", with " + new Size(bytes) + ")";
  }

  String advice() {
    return limitKind()
        .map(known -> Advice.toGetMore(known, origin))
        .orElse(
            "Asking Slurm for more memory will not help: loosen --mem-bind or numactl --membind, or use less.");
  }
}
