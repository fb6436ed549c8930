package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;

/** What each user owns in tmpfs files and SysV segments. It only looks. */
final class Inventory {
  /** Each level of a walk holds a descriptor. */
  static final int DEEPEST = 128;

  /** Stands for any amount, once there was too much to count. */
  static final long UNKNOWN = Long.MAX_VALUE;

  private record Largest(String place, long bytes) {}

  private final Instant since;
  private final Map<Long, Long> owned = new HashMap<>();
  private final Map<Long, Long> recent = new HashMap<>();
  private final Map<Long, Largest> largest = new HashMap<>();
  private final Set<List<Long>> seen = new HashSet<>();
  private final Set<Long> tooDeep = new HashSet<>();
  private final long mostFiles;
  private long filesToGo;

  Inventory(Kernel kernel, Path devShm, Instant since, long mostFiles) {
    this.since = since;
    this.mostFiles = mostFiles;
    this.filesToGo = mostFiles;
    for (Segment segment : Segment.all(kernel)) {
      add(
          segment.creator(),
          segment.bytes(),
          segment.used() >= since.getEpochSecond(),
          () -> "SysV segment " + segment.id());
    }
    walk(OpenFolder.open(devShm), devShm.toString(), 0);
    tmpfsMounts(kernel).forEach(mount -> walk(OpenFolder.open(mount), mount.toString(), 0));
    seen.clear(); // It is large, and an inventory may be kept.
  }

  /** How many names were looked at. */
  long files() {
    return mostFiles - filesToGo;
  }

  long owned(long uid) {
    return isCounted(uid) ? owned.getOrDefault(uid, 0L) : UNKNOWN;
  }

  /** The part that has changed since the given time. */
  long recent(long uid) {
    return isCounted(uid) ? recent.getOrDefault(uid, 0L) : UNKNOWN;
  }

  /** The path of the user's largest file, or words for a segment. */
  Optional<String> placeOfLargest(long uid) {
    return Optional.ofNullable(largest.get(uid)).map(Largest::place);
  }

  private boolean isCounted(long uid) {
    return filesToGo >= 0 && !tooDeep.contains(uid);
  }

  private static List<Path> tmpfsMounts(Kernel kernel) {
    return new Proc(kernel)
        .mounts("self", "tmpfs").stream()
            .filter(mount -> mount.root().getNameCount() == 0 && mount.isWritable())
            .map(Proc.Mount::point)
            .toList();
  }

  private void walk(Optional<OpenFolder> opened, String path, int depth) {
    if (opened.isEmpty()) {
      return;
    }
    try (OpenFolder folder = opened.get()) {
      if (depth == 0 && !isNew(folder.inode)) {
        return;
      }
      for (OpenFolder.Child child; (child = folder.next()) != null && --filesToGo >= 0; ) {
        OpenFolder.Inode inode = child.inode;
        if (!inode.isFolder()) {
          if (inode.links() == 1 || isNew(inode)) {
            OpenFolder.Child file = child;
            add(
                inode.uid(),
                inode.bytes(),
                !inode.changed().isBefore(since),
                () -> path + "/" + file.name());
          }
        } else if (depth < DEEPEST) {
          walk(child.open(), path + "/" + child.name(), depth + 1);
        } else {
          tooDeep.add(inode.uid());
        }
      }
    }
  }

  private boolean isNew(OpenFolder.Inode inode) {
    return seen.add(List.of(inode.device(), inode.number()));
  }

  private void add(long uid, long bytes, boolean isRecent, Supplier<String> place) {
    if (!largest.containsKey(uid) || largest.get(uid).bytes() < bytes) {
      largest.put(uid, new Largest(place.get(), bytes));
    }
    owned.merge(uid, bytes, Long::sum);
    recent.merge(uid, isRecent ? bytes : 0, Long::sum);
  }
}
