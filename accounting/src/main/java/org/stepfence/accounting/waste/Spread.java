package org.stepfence.accounting.waste;

import java.util.stream.LongStream;
import org.stepfence.api.Size;

/**
 * How some amounts of memory are distributed. Each figure is one of the amounts, or 0 if there are
 * none.
 */
public record Spread(long medianBytes, long p95Bytes, long p99Bytes, long highestBytes) {
  public static Spread ofMebibytes(LongStream amounts) {
    long[] sorted = amounts.sorted().toArray();
    return new Spread(at(sorted, 50), at(sorted, 95), at(sorted, 99), at(sorted, 100));
  }

  private static long at(long[] sorted, int percent) {
    return sorted.length == 0
        ? 0
        : sorted[(int) (((long) sorted.length * percent - 1) / 100)] << 20;
  }

  @Override
  public String toString() {
    return "median "
        + new Size(medianBytes)
        + ", 95th percentile "
        + new Size(p95Bytes)
        + ", 99th "
        + new Size(p99Bytes)
        + ", highest "
        + new Size(highestBytes);
  }
}
