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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.LeftoverPolicy;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.spi.Text;

/**
 * {@code Leftovers=remove}. The end of a job only marks its user; a sweep removes, once the user
 * has no job and no process on this machine.
 */
public record Remover(Leftovers leftovers, RuleSet rules) {
  private static final Log LOG = new Log(Remover.class);
  private static final long MOST_FILES_AT_A_STEPS_END = 1_000;
  private static final long MOST_FILES = 5_000_000;

  /** For this long a job may still be completing, or its srun exiting. */
  private static final Duration SETTLING = Duration.ofMinutes(1);

  private static final Duration LONGEST_BETWEEN_CALLS = Duration.ofMinutes(10);

  /** The controller, which alone knows of a job that is in its prolog or between steps. */
  public interface Allocations {
    /** Throws on any doubt. */
    boolean hasJob(long uid, Set<String> nodes) throws IOException;
  }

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

  private LeftoverFiles files() {
    return leftovers.files;
  }

  private Proc proc() {
    return leftovers.cgroups.proc();
  }

  /** The marked users; none unless the config has {@code Leftovers=remove} for someone. */
  private List<LeftoverFiles.Due> due() {
    return removes() ? files().due() : List.of();
  }

  private boolean removes() {
    return rules.uses(Setting.LEFTOVERS).stream()
        .anyMatch(line -> line.value() == LeftoverPolicy.REMOVE);
  }

  public boolean hasDue() {
    return !due().isEmpty();
  }

  /** Marks the user of a job that has no step left here, if there may be anything to remove. */
  public void stepEnded(Job job) {
    try {
      if (removes() && !job.isLive(proc())) {
        job.state().ifPresent(state -> jobEnded(state.uid(), state.settings(), Instant.now()));
      }
    } catch (RuntimeException | LinkageError e) {
      LOG.warn(
          "cannot look for the shared memory of job {}, so it stays: {}", job.id(), e.toString());
    }
  }

  private void jobEnded(long uid, JobSettings settings, Instant now) {
    if (settings.get(Setting.LEFTOVERS) != LeftoverPolicy.REMOVE) {
      files().cancel(uid);
    } else if (settings.get(Setting.ENFORCE) && !isSystemAccount(uid)) {
      RemovalPass look = new RemovalPass(uid, now, true, MOST_FILES_AT_A_STEPS_END, () -> true);
      if (!look.run(leftovers).isEmpty() || look.isUnfinished()) {
        files().save(new LeftoverFiles.Due(uid, now, now, rules.fingerprint(Setting.LEFTOVERS)));
      }
    }
  }

  /** Whether some user's job has only just ended, so that another sweep should follow soon. */
  public boolean isSettling() {
    Instant now = Instant.now();
    return due().stream().anyMatch(due -> isSettling(due, now) && !hasStep(due.uid()));
  }

  private static boolean isSettling(LeftoverFiles.Due due, Instant now) {
    return Duration.between(due.since(), now).abs().compareTo(SETTLING) < 0;
  }

  /**
   * Removes what the marked users have left. One user's failure stops no other's turn.
   *
   * @param eager whether to ask the controller even if it has lately said that the user has a job
   */
  public List<Removal> sweep(Allocations controller, Instant now, boolean eager, boolean dryRun) {
    List<Removal> removals = new ArrayList<>();
    for (LeftoverFiles.Due due : due()) {
      try {
        // Under other lines a marked user may be exempt.
        if (due.rules() != rules.fingerprint(Setting.LEFTOVERS)) {
          files().replace(due, dryRun ? Optional.of(due) : Optional.empty());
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
      LeftoverFiles.Due due, Allocations controller, Instant now, boolean dryRun)
      throws IOException {
    long uid = due.uid();
    Processes processes = Processes.read(proc());
    if (processes.mayInclude(uid)) {
      return Optional.empty();
    }
    RemovalPass pass = new RemovalPass(uid, now, true, MOST_FILES, () -> true);
    Removal removal = pass.run(leftovers);
    LeftoverFiles.Due asked = due;
    if (!removal.isEmpty()) {
      if (!dryRun) {
        asked = new LeftoverFiles.Due(uid, due.since(), now, due.rules());
        files().replace(due, Optional.of(asked));
      }
      Set<String> nodes = new TreeSet<>(leftovers.store.nodes());
      nodes.addAll(processes.nodes());
      // The controller may take a while, in which the user may log in.
      if (controller.hasJob(uid, nodes) || Processes.read(proc()).mayInclude(uid)) {
        return Optional.empty();
      }
      if (!dryRun) {
        pass = new RemovalPass(uid, now, false, MOST_FILES, () -> !hasStep(uid));
        removal = pass.run(leftovers);
      }
    }
    if (!dryRun && !pass.isUnfinished()) {
      files().replace(asked, Optional.empty());
    }
    return removal.isEmpty() ? Optional.empty() : Optional.of(removal);
  }

  /** On any node of this machine, fenced or not. */
  private boolean hasStep(long uid) {
    return leftovers.store.jobs().stream()
        .anyMatch(
            job ->
                job.state().filter(state -> state.uid() == uid).isPresent() && job.isLive(proc()));
  }

  // Distributions keep 60000 to 65535 for the likes of slurm and nobody.
  private boolean isSystemAccount(long uid) {
    long first = proc().kernel().field(Path.of("/etc/login.defs"), "UID_MIN").orElse(0);
    return uid < (first > 0 ? first : 1000) || (uid >= 60_000 && uid <= 65_535);
  }
}
