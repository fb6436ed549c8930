package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.job.StepState;

/**
 * What is remembered of shared memory after its job's own state is gone: a few small files a user.
 */
record LeftoverFiles(Path folder, Locks locks) {
  private static final String TALLY = "left_";
  private static final String BLAME = "blame_";
  private static final String DUE = "due_";

  /**
   * The shared memory that a job had left when it last had no step at work.
   *
   * @param inRemovedCgroups the part that its present cgroup, if it has one, does not show
   */
  record Left(long bytes, long inRemovedCgroups) {
    static Left by(Job job) {
      String[] numbers = job.text(Job.Mark.LEFT).orElse("0 0").split(" ", 2);
      return new Left(Long.parseLong(numbers[0]), Long.parseLong(numbers[1]));
    }
  }

  /**
   * What a user's jobs left on a node as they ended. Some of it may have been deleted since.
   *
   * @param root the memory cgroup that holds all of the node's jobs
   * @param jobDepth how many levels below it their cgroups are
   */
  record Tally(String node, long uid, long bytes, long lastJob, Path root, int jobDepth) {}

  /**
   * A user whose shared memory is to be removed.
   *
   * @param since when the user's last job ended
   * @param asked when the controller was last asked whether the user has another
   * @param rules the fingerprint that the {@code Leftovers} lines had at the job's end
   */
  record Due(long uid, Instant since, Instant asked, int rules) {}

  /** What a tally stood at when it killed a job. */
  private record Blame(long bytes) {}

  List<Tally> tallies() {
    return StateFile.readObjects(folder, TALLY, Tally.class);
  }

  /**
   * Notes what a job has left by now, in its state and in its user's tally.
   *
   * @param owned all that the user has, which no tally can pass
   * @return the bytes that were noted for the job before
   */
  long note(Job job, StepState step, Left left, long owned) {
    try (Locks.Held first = job.lock();
        Locks.Held held = locks.leftovers()) {
      long noted = Left.by(job).bytes();
      job.mark(Job.Mark.LEFT, left.bytes() + " " + left.inRemovedCgroups());
      if (left.bytes() != noted) {
        long uid = step.key().uid();
        acquitUnless(job.node(), uid, owned - left.bytes());
        Optional<Tally> old = tally(job.node(), uid);
        long bytes = Math.max(0, old.map(Tally::bytes).orElse(0L) - noted) + left.bytes();
        long lastJob = left.bytes() == 0 && old.isPresent() ? old.get().lastJob() : job.id();
        Branch memory = step.memory();
        int depth = memory.job().getNameCount() - memory.root().getNameCount();
        save(new Tally(job.node(), uid, Math.min(bytes, owned), lastJob, memory.root(), depth));
      }
      return noted;
    }
  }

  /** Lowers a tally, unless a job has added to it since it was read. */
  void lower(Tally seen, long bytes) {
    try (Locks.Held held = locks.leftovers()) {
      if (bytes < seen.bytes() && tally(seen.node(), seen.uid()).equals(Optional.of(seen))) {
        acquitUnless(seen.node(), seen.uid(), bytes);
        save(
            new Tally(
                seen.node(), seen.uid(), bytes, seen.lastJob(), seen.root(), seen.jobDepth()));
      }
    }
  }

  void blame(Leftovers.Held held) {
    try (Locks.Held lock = locks.leftovers()) {
      StateFile.writeObject(blameFile(held.node(), held.uid()), new Blame(held.size().bytes()));
    }
  }

  /** Whether a user's leftovers have killed a job, and these bytes are still half of them. */
  boolean isBlamed(String node, long uid, long bytes) {
    return StateFile.readObject(blameFile(node, uid), Blame.class)
        .filter(blame -> bytes >= blame.bytes() / 2)
        .isPresent();
  }

  // Or else later files of the same user would take the blame.
  private void acquitUnless(String node, long uid, long bytesStillThere) {
    if (!isBlamed(node, uid, bytesStillThere)) {
      blameFile(node, uid).toFile().delete();
    }
  }

  private Path blameFile(String node, long uid) {
    return folder.resolve(BLAME + uid + "_" + node);
  }

  private void save(Tally tally) {
    Path file = tallyFile(tally.node(), tally.uid());
    boolean unused =
        tally.bytes() == 0 ? file.toFile().delete() : StateFile.writeObject(file, tally);
  }

  private Optional<Tally> tally(String node, long uid) {
    return StateFile.readObject(tallyFile(node, uid), Tally.class);
  }

  private Path tallyFile(String node, long uid) {
    return folder.resolve(TALLY + uid + "_" + node);
  }

  List<Due> due() {
    return StateFile.readObjects(folder, DUE, Due.class);
  }

  void save(Due due) {
    try (Locks.Held held = locks.leftovers()) {
      StateFile.writeObject(dueFile(due.uid()), due);
    }
  }

  /** Changes or removes a mark, unless another job's end has renewed it since it was read. */
  void replace(Due seen, Optional<Due> next) {
    try (Locks.Held held = locks.leftovers()) {
      if (StateFile.readObject(dueFile(seen.uid()), Due.class).equals(Optional.of(seen))) {
        next.ifPresentOrElse(this::save, () -> cancel(seen.uid()));
      }
    }
  }

  void cancel(long uid) {
    dueFile(uid).toFile().delete();
  }

  private Path dueFile(long uid) {
    return folder.resolve(DUE + uid);
  }
}
