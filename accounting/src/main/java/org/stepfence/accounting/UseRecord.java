package org.stepfence.accounting;

import com.google.gson.annotations.JsonAdapter;
import java.util.ArrayList;
import java.util.List;
import org.stepfence.api.Size;

/**
 * The parts of what is charged to a job, as users see them.
 *
 * @param kernelBytes with the kernel's caches
 * @param hugePageBytes the huge pages that are not charged to the cgroup, and so pass every limit
 * @param sampled whether it is from a look of ours, rather than the kernel's own at the kill
 */
public record UseRecord(
    long programBytes,
    long sharedBytes,
    long cacheBytes,
    @JsonAdapter(UnlessZero.class) long lockedBytes,
    @JsonAdapter(UnlessZero.class) long kernelBytes,
    @JsonAdapter(UnlessZero.class) long unwrittenBytes,
    @JsonAdapter(UnlessZero.class) long freedBytes,
    @JsonAdapter(UnlessZero.class) long otherBytes,
    @JsonAdapter(UnlessZero.class) long hugePageBytes,
    boolean sampled) {
  private static final long MIB = 1 << 20;

  /** All but the clean file cache and what was freed. */
  public long inUse() {
    return programBytes + sharedBytes + lockedBytes + kernelBytes + unwrittenBytes + otherBytes;
  }

  public boolean isMuchShared() {
    return sharedBytes > programBytes / 3 && sharedBytes >= MIB;
  }

  /** It leaves out the kinds of which there was next to nothing. */
  String text(boolean withHugePages) {
    List<String> parts = new ArrayList<>(List.of(new Size(programBytes) + " program memory"));
    add(parts, sharedBytes, MIB, "shared memory or tmpfs");
    parts.addAll(withHugePages ? unusualParts() : unusualCharges());
    add(parts, cacheBytes, MIB, "file cache");
    return String.join(", ", parts);
  }

  /** The large parts that are not program memory, shared memory or file cache. */
  public List<String> unusualParts() {
    List<String> parts = unusualCharges();
    add(parts, hugePageBytes, MIB, "huge pages outside the limit");
    return parts;
  }

  List<String> unusualCharges() {
    long least = Math.max(4 * MIB, (inUse() + freedBytes + cacheBytes) / 20);
    List<String> parts = new ArrayList<>();
    add(parts, lockedBytes, least, "locked files");
    add(parts, kernelBytes, least, "kernel memory");
    add(parts, unwrittenBytes, least, "unwritten data");
    add(parts, otherBytes, least, "other memory");
    add(parts, freedBytes, least, "freed memory");
    return parts;
  }

  private static void add(List<String> parts, long bytes, long least, String name) {
    if (bytes >= least) {
      parts.add(new Size(bytes) + " " + name);
    }
  }
}
