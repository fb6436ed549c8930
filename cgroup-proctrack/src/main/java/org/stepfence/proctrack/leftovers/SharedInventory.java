package org.stepfence.proctrack.leftovers;

import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One walk through the files for all who ask at about the same time, however many they are. */
final class SharedInventory {
  /** So few are quickly counted again, which keeps the figures of most nodes exact. */
  private static final int FEW_FILES = 1000;

  /** A walk serves for this many times as long as it took. */
  private static final int REUSE = 20;

  private static final long SHORTEST_REUSE = Duration.ofSeconds(2).toNanos();

  private final LongSupplier nanos;
  private @Nullable Inventory last;
  private long expires;

  SharedInventory(LongSupplier nanos) {
    this.nanos = nanos;
  }

  /** Whoever comes during a walk waits for its result. */
  synchronized Inventory get(Supplier<Inventory> walk) {
    long start = nanos.getAsLong();
    if (last == null || last.files() <= FEW_FILES || start - expires >= 0) {
      last = walk.get();
      long end = nanos.getAsLong();
      expires = end + Math.max(SHORTEST_REUSE, REUSE * (end - start));
    }
    return last;
  }
}
