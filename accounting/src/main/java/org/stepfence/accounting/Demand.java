package org.stepfence.accounting;

import com.google.gson.annotations.JsonAdapter;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;

/**
 * What the processes in one cgroup needed.
 *
 * @param needBytes an estimate of the most memory that could not be reclaimed
 * @param boundBytes the most that this can have been, allowing for spikes between samples
 * @param mappedBytes the most file cache that they had mapped, which they need in order to run fast
 * @param unsettledBytes the most unwritten data and freed memory, which the kernel may fail to take
 *     back
 * @param withHeapsBytes what they would have held with their fixed heaps full; 0 if they had none
 * @param sizesItself a runtime among them that sizes its heap by the memory limit
 * @param hugePageBytes the most huge pages that they had outside the limit
 * @param readBackBytes the files that they read again at their limit, if that was a fair amount
 * @param competingThreads how many threads wanted a CPU on average, if that was far more than there
 *     were
 */
public record Demand(
    long needBytes,
    long boundBytes,
    long mappedBytes,
    @JsonAdapter(UnlessZero.class) long unsettledBytes,
    @JsonAdapter(UnlessZero.class) long withHeapsBytes,
    @Nullable String sizesItself,
    @JsonAdapter(UnlessZero.class) long hugePageBytes,
    @JsonAdapter(UnlessZero.class) long readBackBytes,
    @Nullable Thrashing thrashing,
    @Nullable Integer competingThreads) {

  /** The bound where nothing gives one. */
  public static final long UNBOUNDED = 1L << 56;

  static final long LEAST_HEADROOM = 16L << 20;
  private static final double HEADROOM = 1.15;

  /** What to allow for this much, since no two runs are quite alike. */
  public static long withHeadroom(long bytes) {
    return Math.max((long) (bytes * HEADROOM), bytes + LEAST_HEADROOM);
  }

  /** The most that another run can come to hold. */
  long mostHeld() {
    return Math.max(boundBytes, withHeapsBytes);
  }

  /** With the room that it needs in order to live and to run fast. */
  long withRoom() {
    return mostHeld() + mappedBytes + unsettledBytes;
  }

  /**
   * A time in which the processes kept reading again what the kernel had just reclaimed.
   *
   * @param limit null if their own limit was not the one that was short
   */
  public record Thrashing(double seconds, long refaultBytes, @Nullable LimitRecord limit) {
    /** As a user is told it. */
    public String text() {
      return "for "
          + Rows.duration(seconds)
          + " it kept reading files again that did not fit "
          + (limit == null ? "in what the node had free" : "in " + limit.text())
          + (refaultBytes == 0 ? "" : ", " + new Size(refaultBytes) + " in all");
    }
  }
}
