package org.stepfence.proctrack.leftovers;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.leftovers.Remover.Removal;

/**
 * One pass over a user's files in /dev/shm and SysV segments, which removes or only counts them.
 */
final class RemovalPass {
  private static final int MOST_NAMES = 10;
  private static final int LONGEST_NAME = 200;
  private static final int FILES_BETWEEN_CHECKS = 256;

  private final long uid;
  private final Instant before;
  private final boolean dryRun;
  private final BooleanSupplier stillAway;
  private final List<String> names = new ArrayList<>();
  private final Set<Long> linked = new HashSet<>();
  private long filesToGo;
  private long files;
  private long segments;
  private long bytes;
  private long failed;
  private boolean postponed;

  /**
   * Takes what has not changed since {@code before}: anything newer may be the work of a job that
   * began after the user was found to have none.
   */
  RemovalPass(long uid, Instant before, boolean dryRun, long mostFiles, BooleanSupplier stillAway) {
    this.uid = uid;
    this.before = before;
    this.dryRun = dryRun;
    this.filesToGo = mostFiles;
    this.stillAway = stillAway;
  }

  Removal run(Leftovers machine) {
    SharedMemory memory = machine.memory;
    empty(OpenFolder.open(memory.devShm()), memory.devShm().toString(), 0);
    for (Segment segment : Segment.all(machine.cgroups.kernel())) {
      if (segment.owner() != uid || segment.creator() != uid) {
        continue;
      }
      if (segment.attached()
          || segment.used() >= before.getEpochSecond()
          || !stillAway.getAsBoolean()) {
        postponed = true;
      } else if (dryRun || memory.removeSegment().test(segment.id())) {
        segments++;
        took("shmid " + segment.id(), segment.bytes());
      } else {
        failed++;
      }
    }
    return new Removal(uid, files, segments, bytes, List.copyOf(names), failed, null);
  }

  /** Whether a later pass may find more to remove. */
  boolean isUnfinished() {
    return postponed || filesToGo < 0;
  }

  /** Says whether the folder is left empty. */
  private boolean empty(Optional<OpenFolder> opened, String path, int depth) {
    if (opened.isEmpty()) {
      return false;
    }
    boolean empty = true;
    try (OpenFolder folder = opened.get()) {
      for (OpenFolder.Child child; (child = folder.next()) != null; ) {
        if (--filesToGo < 0) {
          return false;
        }
        // What root has set up for the user, in a folder that the user cannot change, stays.
        boolean users = child.inode.uid() == uid && (depth == 0 || folder.inode.admits(uid));
        empty &=
            remove(
                child,
                users,
                path.length() > LONGEST_NAME ? path : path + "/" + child.name(),
                depth);
      }
    }
    return empty;
  }

  private boolean remove(OpenFolder.Child child, boolean users, String path, int depth) {
    OpenFolder.Inode inode = child.inode;
    // Removing one hard link changes the file for the others.
    boolean seen = users && !inode.isFolder() && linked.contains(inode.number());
    if (users && !seen && inode.changed().isAfter(before)) {
      postponed = true;
      return false;
    }
    if (inode.isFolder() && depth >= Inventory.DEEPEST) {
      failed += users ? 1 : 0;
      return false;
    }
    if ((inode.isFolder() && !empty(child.open(), path, depth + 1)) || !users) {
      return false;
    }
    if (files % FILES_BETWEEN_CHECKS == 0 && !stillAway.getAsBoolean()) {
      filesToGo = -1;
      return false;
    }
    if (!dryRun && !child.remove()) {
      failed++;
      return false;
    }
    if (!inode.isFolder() && inode.links() > 1) {
      linked.add(inode.number());
    }
    files++;
    took(path, seen || inode.isFolder() ? 0 : inode.bytes());
    return true;
  }

  private void took(String name, long size) {
    bytes += size;
    if (names.size() < MOST_NAMES) {
      names.add(name);
    }
  }
}
