package org.stepfence.proctrack.leftovers;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Proc;

/**
 * {@code Leftovers=remove}. The end of a job only marks its user; a sweep removes, once the user
 * has no job and no process on this machine.
 */
record Remover(Store store, LeftoverFiles files, Proc proc, SharedMemory memory) {
  private static final long MOST_FILES_AT_A_STEPS_END = 1_000;
  private static final long MOST_FILES = 5_000_000;

  /** For this long a job may still be completing, or its srun exiting. */
  private static final Duration SETTLING = Duration.ofMinutes(1);

  private static final Duration LONGEST_BETWEEN_CALLS = Duration.ofMinutes(10);

  /** Marks a user whose job has no step left here, if the user may have anything to remove. */
  void jobEnded(long uid, Instant now, int rules) {
    if (isSystemAccount(uid)) {
      return;
    }
    RemovalPass look = new RemovalPass(uid, now, true, MOST_FILES_AT_A_STEPS_END, () -> true);
    if (!look.run(proc.kernel(), memory).isEmpty() || look.isUnfinished()) {
      files.save(new LeftoverFiles.Due(uid, now, now, rules));
    }
  }

  /** Whether some user's job has only just ended, so that another sweep should follow soon. */
  boolean isSettling(Instant now) {
    return files.due().stream().anyMatch(due -> isSettling(due, now) && !hasStep(due.uid()));
  }

  private static boolean isSettling(LeftoverFiles.Due due, Instant now) {
    return Duration.between(due.since(), now).abs().compareTo(SETTLING) < 0;
  }

  /**
   * Removes what the marked users have left. One user's failure stops no other's turn.
   *
   * @param eager whether to ask the controller even if it has lately said that the user has a job
   * @param rules the present fingerprint; under other lines a marked user may be exempt
   */
  List<Removal> sweep(
      Leftovers.Allocations controller, Instant now, int rules, boolean eager, boolean dryRun) {
    List<Removal> removals = new ArrayList<>();
    for (LeftoverFiles.Due due : files.due()) {
      try {
        if (due.rules() != rules) {
          files.replace(due, dryRun ? Optional.of(due) : Optional.empty());
        } else if ((eager || isTimeToAsk(due, now)) && !hasStep(due.uid())) {
          sweep(due, controller, now, dryRun).ifPresent(removals::add);
        }
      } catch (IOException | RuntimeException e) {
        removals.add(Removal.inDoubt(due.uid(), e));
      }
    }
    return removals;
  }

  // An allocation may lie idle for days, so the pause grows with the wait.
  private static boolean isTimeToAsk(LeftoverFiles.Due due, Instant now) {
    Duration waited = Duration.between(due.since(), due.asked());
    Duration pause = Collections.min(List.of(waited.dividedBy(4), LONGEST_BETWEEN_CALLS));
    return isSettling(due, now) || Duration.between(due.asked(), now).abs().compareTo(pause) >= 0;
  }

  private Optional<Removal> sweep(
      LeftoverFiles.Due due, Leftovers.Allocations controller, Instant now, boolean dryRun)
      throws IOException {
    long uid = due.uid();
    Processes processes = Processes.read(proc);
    if (processes.mayInclude(uid)) {
      return Optional.empty();
    }
    RemovalPass pass = new RemovalPass(uid, now, true, MOST_FILES, () -> true);
    Removal removal = pass.run(proc.kernel(), memory);
    LeftoverFiles.Due asked = due;
    if (!removal.isEmpty()) {
      if (!dryRun) {
        asked = new LeftoverFiles.Due(uid, due.since(), now, due.rules());
        files.replace(due, Optional.of(asked));
      }
      Set<String> nodes = new TreeSet<>(store.nodes());
      nodes.addAll(processes.nodes());
      // The controller may take a while, in which the user may log in.
      if (controller.hasJob(uid, nodes) || Processes.read(proc).mayInclude(uid)) {
        return Optional.empty();
      }
      if (!dryRun) {
        pass = new RemovalPass(uid, now, false, MOST_FILES, () -> !hasStep(uid));
        removal = pass.run(proc.kernel(), memory);
      }
    }
    if (!dryRun && !pass.isUnfinished()) {
      files.replace(asked, Optional.empty());
    }
    return removal.isEmpty() ? Optional.empty() : Optional.of(removal);
  }

  /** On any node of this machine, fenced or not. */
  private boolean hasStep(long uid) {
    return store.jobs().stream()
        .anyMatch(
            job -> job.state().filter(state -> state.uid() == uid).isPresent() && job.isLive(proc));
  }

  // Distributions keep 60000 to 65535 for the likes of slurm and nobody.
  private boolean isSystemAccount(long uid) {
    long first = proc.kernel().field(Path.of("/etc/login.defs"), "UID_MIN").orElse(0);
    return uid < (first > 0 ? first : 1000) || (uid >= 60_000 && uid <= 65_535);
  }
}
