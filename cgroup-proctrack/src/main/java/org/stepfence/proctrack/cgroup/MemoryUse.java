package org.stepfence.proctrack.cgroup;

import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;

/**
 * What a cgroup's memory holds.
 *
 * @param program heaps and stacks
 * @param shared shared memory and tmpfs
 * @param cache file cache, which the kernel takes back as it needs
 */
public record MemoryUse(Size program, Size shared, Size cache) {
  public static final MemoryUse NONE = new MemoryUse(Size.ZERO, Size.ZERO, Size.ZERO);

  /** Reads {@code memory.stat} of either version, or its copy in the kernel's log. */
  public static Optional<MemoryUse> parse(String stat) {
    boolean v1 = Kernel.field(stat, "total_rss").isPresent();
    OptionalLong program = Kernel.field(stat, v1 ? "total_rss" : "anon");
    if (program.isEmpty()) {
      return Optional.empty();
    }
    long shared = Kernel.field(stat, v1 ? "total_shmem" : "shmem").orElse(0);
    long files = Kernel.field(stat, v1 ? "total_cache" : "file").orElse(0);
    return Optional.of(
        new MemoryUse(
            new Size(program.getAsLong()),
            new Size(shared),
            new Size(Math.max(0, files - shared))));
  }

  /** What the kernel cannot take back without swap. */
  public Size unreclaimable() {
    return new Size(program.bytes() + shared.bytes());
  }

  public MemoryUse plus(MemoryUse other) {
    return new MemoryUse(
        new Size(program.bytes() + other.program.bytes()),
        new Size(shared.bytes() + other.shared.bytes()),
        new Size(cache.bytes() + other.cache.bytes()));
  }
}
