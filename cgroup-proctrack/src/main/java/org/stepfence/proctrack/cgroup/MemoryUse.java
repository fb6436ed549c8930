package org.stepfence.proctrack.cgroup;

import java.util.Optional;
import org.stepfence.accounting.UseRecord;
import org.stepfence.proctrack.kernel.Kernel;

/**
 * What is charged to a cgroup, in bytes, with each page in one part. This is the one measure of
 * what a job holds: all that is charged to it, less what the kernel can take back.
 *
 * @param program heaps and stacks
 * @param shared shared memory, memfds and tmpfs files
 * @param locked file pages under mlock
 * @param kernel page tables, pipes, socket buffers and whatever else the kernel keeps for it
 * @param other what is charged and in no statistic
 * @param unwritten file pages that are dirty or being written. The kernel gets them back if the
 *     file system keeps up, and kills if it does not, as on NFS.
 * @param freed program memory that was given back, as with {@code MADV_FREE}. Pages that the
 *     program has used again stay here until reclaim looks at them.
 * @param kernelCache the caches of names and inodes. On v1, all of the kernel's memory, since v1
 *     does not say which of it is cache.
 * @param cache clean file pages
 */
public record MemoryUse(
    long program,
    long shared,
    long locked,
    long kernel,
    long other,
    long unwritten,
    long freed,
    long kernelCache,
    long cache) {
  public static final MemoryUse NONE = new MemoryUse(0, 0, 0, 0, 0, 0, 0, 0, 0);

  /** Reads {@code memory.stat} of either version, or its copy in the kernel's log. */
  public static Optional<MemoryUse> parse(String stat) {
    boolean v1 = Kernel.field(stat, "total_rss").isPresent();
    if (!v1 && Kernel.field(stat, "anon").isEmpty()) {
      return Optional.empty();
    }
    String total = v1 ? "total_" : "";
    long anon = Kernel.sum(stat, v1 ? "total_rss" : "anon");
    long shared = Kernel.sum(stat, total + "shmem");
    long files = Math.max(0, Kernel.sum(stat, v1 ? "total_cache" : "file") - shared);
    long onFileLists = Kernel.sum(stat, total + "active_file", total + "inactive_file");
    long unevictable = Kernel.sum(stat, total + "unevictable");
    long onLists =
        onFileLists
            + unevictable
            + Kernel.sum(stat, total + "active_anon", total + "inactive_anon");
    // mlock takes a file's pages off the file lists, and MADV_FREE puts a program's on them.
    long locked = Math.min(unevictable, Math.max(0, files - onFileLists));
    long lazilyFreed = Math.min(anon, Math.max(0, onFileLists - files));
    // The unmapped parts of transparent huge pages wait on the lists to be split off.
    long unmapped = Math.max(0, onLists - anon - shared - files);
    long unwritten =
        Math.min(
            files - locked,
            v1
                ? Kernel.sum(stat, "total_dirty", "total_writeback")
                : Kernel.sum(stat, "file_dirty", "file_writeback"));
    long slab = Kernel.sum(stat, "slab_reclaimable");
    // Before Linux 5.18 there is no total, and pipes are in no statistic.
    long kernel =
        Math.max(
            Kernel.sum(stat, "kernel") - slab,
            Kernel.sum(stat, "kernel_stack", "pagetables", "slab_unreclaimable", "percpu"));
    // Each open pipe, socket and tmpfs file pins a name and an inode, which the kernel calls
    // reclaimable. They take up to a quarter as much as the rest of it.
    long pinned = Math.min(slab, (kernel - Kernel.sum(stat, "kernel_stack", "pagetables")) / 4);
    return Optional.of(
        new MemoryUse(
            anon - lazilyFreed,
            shared,
            locked,
            kernel + pinned + Kernel.sum(stat, "sock"),
            0,
            unwritten,
            lazilyFreed + unmapped,
            slab - pinned,
            files - locked - unwritten));
  }

  /** What the kernel cannot take back without swap. A signal or a kill of ours rests on this. */
  public long held() {
    return program + shared + locked + kernel + other;
  }

  /** What the kernel will try to take back, and may fail to. */
  public long doubtful() {
    return unwritten + freed + kernelCache;
  }

  /** The pages of files that are not locked, written or not. */
  public long files() {
    return cache + unwritten;
  }

  /** All of it, with the cache. */
  public long charged() {
    return held() + doubtful() + cache;
  }

  /** With what is charged beyond the statistics. */
  MemoryUse withRest(long bytes, boolean v2) {
    return plus(new MemoryUse(0, 0, 0, 0, v2 ? bytes : 0, 0, 0, v2 ? 0 : bytes, 0));
  }

  /** On v1: this much of the kernel's memory is known not to be cache. */
  public MemoryUse withPageTables(long bytes) {
    long known = Math.min(bytes, kernelCache);
    return plus(new MemoryUse(0, 0, 0, known, 0, 0, 0, -known, 0));
  }

  /** As it is if the kernel gets none of the doubtful memory back. */
  public MemoryUse atWorst() {
    return new MemoryUse(program, shared, locked, kernel, other + doubtful(), 0, 0, 0, cache);
  }

  public MemoryUse plus(MemoryUse more) {
    return new MemoryUse(
        program + more.program,
        shared + more.shared,
        locked + more.locked,
        kernel + more.kernel,
        other + more.other,
        unwritten + more.unwritten,
        freed + more.freed,
        kernelCache + more.kernelCache,
        cache + more.cache);
  }

  /** As records and users have it. */
  public UseRecord recorded(long hugePageBytes, boolean sampled) {
    return new UseRecord(
        program,
        shared,
        cache,
        locked,
        kernel + kernelCache,
        unwritten,
        freed,
        other,
        hugePageBytes,
        sampled);
  }
}
