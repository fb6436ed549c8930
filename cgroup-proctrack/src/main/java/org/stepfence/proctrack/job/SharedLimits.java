package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;

/**
 * The user's quota and the node's cap. A job's first step stores what the config then says. After
 * that only the store counts, so an older job never brings an older limit back.
 */
public record SharedLimits(Store store, Cgroups cgroups, StepState step, Plan plan) {
  private record Level(Path cgroup, boolean hasCgroup, Optional<Limit> planned) {}

  /**
   * Lifts what we set once no step is left, so that none of it outlives our removal. Takes the
   * lock.
   */
  public static void liftIfIdle(Store store, Cgroups cgroups) {
    if (store.writtenLimits().isEmpty() || store.jobs().stream().anyMatch(Job::hasSteps)) {
      return;
    }
    try (Locks.Held held = store.locks().tree()) {
      if (store.jobs().stream().noneMatch(Job::hasSteps)) {
        Memory memory = cgroups.memory();
        for (Map.Entry<Path, Size> ours : store.writtenLimits().entrySet()) {
          if (memory.limit(ours.getKey()).equals(Optional.of(ours.getValue()))) {
            memory.setLimit(ours.getKey(), Optional.empty());
          }
          store.saveWrittenLimit(ours.getKey(), Optional.empty());
        }
      }
    }
  }

  private List<Level> levels() {
    Branch memory = step.memory();
    return List.of(
        new Level(memory.root(), true, plan.node()),
        new Level(memory.quota(step.key().uid()), memory.user().isPresent(), plan.user()));
  }

  /**
   * For a job's first step, under the tree's lock. It may raise or lift a limit, but only one that
   * we set.
   */
  public void set() {
    Map<Path, Optional<Limit>> wanted = store.wantedLimits();
    for (Level level : levels()) {
      Optional<Limit> stored = wanted.getOrDefault(level.cgroup(), Optional.empty());
      Optional<Size> present =
          level.hasCgroup() ? cgroups.memory().limit(level.cgroup()) : stored.map(Limit::size);
      Optional<Size> size = level.planned().map(Limit::size);
      boolean lowers =
          size.isPresent() && (present.isEmpty() || size.get().compareTo(present.get()) < 0);
      if (lowers) {
        requireRoom(level, level.planned().orElseThrow());
      }
      boolean writes =
          level.hasCgroup()
              && !present.equals(size)
              && (lowers
                  || present.equals(
                      Optional.ofNullable(store.writtenLimits().get(level.cgroup()))));
      if (writes || !stored.equals(level.planned())) {
        store.saveWantedLimit(level.cgroup(), level.planned());
      }
      if (writes) {
        write(level.cgroup(), size);
      }
    }
  }

  /** Whether {@link #restore} has work, as after a reload of systemd. Needs no lock. */
  public boolean needsRestoring() {
    Map<Path, Optional<Limit>> wanted = store.wantedLimits();
    return levels().stream()
        .anyMatch(level -> isUnstored(level, wanted) || missing(level, wanted).isPresent());
  }

  /** Puts back what is missing, under the tree's lock. */
  public void restore() {
    Map<Path, Optional<Limit>> wanted = store.wantedLimits();
    for (Level level : levels()) {
      if (isUnstored(level, wanted)) {
        Size ours = store.writtenLimits().get(level.cgroup());
        Optional<Limit> limit =
            ours == null || level.planned().map(Limit::size).equals(Optional.of(ours))
                ? level.planned()
                : level.planned().map(old -> new Limit(ours, old.kind(), "as it stands now"));
        store.saveWantedLimit(level.cgroup(), limit);
        wanted.put(level.cgroup(), limit);
      }
      Optional<Size> missing = missing(level, wanted);
      if (missing.isPresent()) {
        write(level.cgroup(), missing);
      }
    }
  }

  // The file of wanted limits is damaged, or /run was full.
  private static boolean isUnstored(Level level, Map<Path, Optional<Limit>> wanted) {
    return level.planned().isPresent() && !wanted.containsKey(level.cgroup());
  }

  // While jobs hold more, the kernel would kill at random; the node service brings them under it.
  private Optional<Size> missing(Level level, Map<Path, Optional<Limit>> wanted) {
    Optional<Size> size = wanted.getOrDefault(level.cgroup(), Optional.empty()).map(Limit::size);
    return size.isPresent()
            && level.hasCgroup()
            && cgroups.memory().limit(level.cgroup()).isEmpty()
            && held(level).compareTo(size.get()) < 0
        ? size
        : Optional.empty();
  }

  private void write(Path cgroup, Optional<Size> size) {
    cgroups.memory().setLimit(cgroup, size);
    store.saveWrittenLimit(cgroup, size);
  }

  // A limit below what running jobs hold would have them killed for the newcomer's sake.
  private void requireRoom(Level level, Limit limit) {
    Size held = held(level);
    if (held.compareTo(limit.size()) >= 0) {
      throw new Refusal(
          "cannot start the step: running jobs, and what ended ones left in shared memory, already hold "
              + held
              + ", more than "
              + limit
              + ". Try again when some have ended, or tell your admins.");
    }
  }

  private Size held(Level level) {
    Set<Path> holders = new HashSet<>(Set.of(level.cgroup()));
    for (Job job : level.hasCgroup() ? List.<Job>of() : store.jobs(step.key().node())) {
      job.steps().stream()
          .filter(other -> other.key().uid() == step.key().uid())
          .forEach(other -> holders.add(other.memory().job()));
    }
    return new Size(holders.stream().mapToLong(cgroups.memory()::held).sum());
  }
}
