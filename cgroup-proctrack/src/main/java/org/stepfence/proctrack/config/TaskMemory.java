package org.stepfence.proctrack.config;

import java.util.List;
import java.util.stream.Stream;
import org.stepfence.api.Size;

/** The values of {@code --fence-task-mem} and {@code DefaultTaskMemory}. */
public sealed interface TaskMemory {
  /** Sizes by rank, the last one repeating. */
  record ByRank(List<Size> sizes) implements TaskMemory {
    public Size of(int rank) {
      return sizes.get(Math.min(rank, sizes.size() - 1));
    }
  }

  /** The words that stand in place of sizes. */
  enum Word implements TaskMemory {
    SHARE,
    NONE
  }

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  static TaskMemory parse(String text) {
    if (Values.isNone(text)) {
      return Word.NONE;
    }
    return text.equalsIgnoreCase("share")
        ? Word.SHARE
        : new ByRank(Stream.of(text.split(",", -1)).map(Values::usableSize).toList());
  }
}
