package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.util.function.IntPredicate;

/**
 * Where a machine keeps shared memory. Other tmpfs mounts and the segments are listed by the
 * kernel.
 *
 * @param removeSegment takes a segment's id, and says whether it went
 */
public record SharedMemory(Path devShm, IntPredicate removeSegment) {
  /** This machine's own. */
  public static SharedMemory real() {
    return new SharedMemory(Path.of("/dev/shm"), new RemoveSegment());
  }

  // No lambda, whose linking a step's own JVM would wait for.
  private static final class RemoveSegment implements IntPredicate {
    @Override
    public boolean test(int id) {
      return Syscalls.shmctl(id, Syscalls.IPC_RMID, null) == 0;
    }
  }

  /** An ordinary folder and no segments, for a machine whose kernel is not the running one. */
  public static SharedMemory in(Path folder) {
    return new SharedMemory(folder, id -> false);
  }
}
