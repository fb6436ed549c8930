package org.stepfence.proctrack.leftovers;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * What a sweep removed of one user's shared memory, or would remove.
 *
 * @param names of the first few files and segments
 * @param failed how many would not go
 * @param reason why nothing was tried
 */
public record Removal(
    long uid,
    long files,
    long segments,
    long bytes,
    List<String> names,
    long failed,
    @Nullable String reason) {
  static Removal inDoubt(long uid, Exception cause) {
    return new Removal(uid, 0, 0, 0, List.of(), 0, String.valueOf(cause.getMessage()));
  }

  public boolean isComplete() {
    return failed == 0 && reason == null;
  }

  boolean isEmpty() {
    return files + segments == 0 && isComplete();
  }

  /** One line of bounded length, with the user's names escaped. */
  public String line(boolean dryRun) {
    if (reason != null) {
      return "uid " + uid + ": its shared memory is left alone: " + reason;
    }
    long unnamed = files + segments - names.size();
    return "uid "
        + uid
        + " has no job and no process here: "
        + (dryRun ? "would remove " : "removed ")
        + new Size(bytes)
        + " of shared memory, in "
        + Text.count(files, "file")
        + " and "
        + Text.count(segments, "SysV segment")
        + (names.isEmpty()
            ? ""
            : names.stream().map(Text::quoted).collect(Collectors.joining(", ", ": ", "")))
        + (unnamed > 0 ? " and " + unnamed + " more" : "")
        + (failed > 0 ? "; " + failed + " would not go, so remove them by hand" : "");
  }
}
