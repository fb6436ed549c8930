package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Libc;

/**
 * Where a machine keeps shared memory, and what was lately found there. Other tmpfs mounts and the
 * segments are listed by the kernel.
 */
public final class SharedMemory {
  private final Path devShm;
  private final IntPredicate removeSegment;
  private final Map<Long, SharedInventory> forKills = new HashMap<>();
  private @Nullable SharedInventory forStatus;

  /** {@code removeSegment} takes a segment's id, and says whether it went. */
  public SharedMemory(Path devShm, IntPredicate removeSegment) {
    this.devShm = devShm;
    this.removeSegment = removeSegment;
  }

  /** This machine's own. */
  public static SharedMemory real() {
    return new SharedMemory(Path.of("/dev/shm"), new RemoveSegment());
  }

  // No lambda, whose linking a step's own JVM would wait for.
  private static final class RemoveSegment implements IntPredicate {
    @Override
    public boolean test(int id) {
      return Libc.shmctl(id, Libc.IPC_RMID, null) == 0;
    }
  }

  /** An ordinary folder and no segments, for a machine whose kernel is not the running one. */
  public static SharedMemory in(Path folder) {
    return new SharedMemory(folder, id -> false);
  }

  Path devShm() {
    return devShm;
  }

  IntPredicate removeSegment() {
    return removeSegment;
  }

  synchronized SharedInventory forStatus() {
    if (forStatus == null) {
      forStatus = new SharedInventory(System::nanoTime);
    }
    return forStatus;
  }

  /** Each user's own, so that no kill waits for another's walk, or goes by one that came before. */
  synchronized SharedInventory forKillsOf(long uid) {
    return forKills.computeIfAbsent(uid, any -> new SharedInventory(System::nanoTime));
  }
}
