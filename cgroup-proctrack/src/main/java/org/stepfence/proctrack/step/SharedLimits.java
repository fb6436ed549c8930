package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.Store;

/**
 * The user's quota and the node's cap. A job's first step sets them as the config then says; later
 * steps only put back what is missing. Call it under the tree's lock.
 */
public record SharedLimits(Machine machine, Branch memory, Plan plan) {
  /**
   * Lifts what we set once no step is left, so that none of it outlives our removal. Takes the
   * lock.
   */
  public static void liftIfIdle(Machine machine) {
    Store store = machine.store();
    if (store.sharedLimits().isEmpty()) {
      return;
    }
    try (Locks.Held held = store.locks().tree()) {
      if (!store.hasSteps()) {
        for (Map.Entry<Path, Size> ours : store.sharedLimits().entrySet()) {
          if (machine
              .cgroups()
              .memory()
              .limit(ours.getKey())
              .equals(Optional.of(ours.getValue()))) {
            machine.cgroups().memory().setLimit(ours.getKey(), Optional.empty());
          }
        }
        store.saveSharedLimits(Map.of());
      }
    }
  }

  /** For a job's first step. It may raise or lift a limit, but only one that we set. */
  public void set() {
    set(memory.root(), plan.node());
    if (memory.user().isPresent()) {
      set(memory.user().get(), plan.user());
    }
  }

  /**
   * Whether a limit is missing, as after a new uid folder or a reload of systemd. Needs no lock.
   */
  public boolean isMissing() {
    return isMissing(memory.root(), plan.node())
        || (memory.user().isPresent() && isMissing(memory.user().get(), plan.user()));
  }

  public void restore() {
    if (isMissing(memory.root(), plan.node())) {
      set(memory.root(), plan.node());
    }
    if (memory.user().isPresent() && isMissing(memory.user().get(), plan.user())) {
      set(memory.user().get(), plan.user());
    }
  }

  private boolean isMissing(Path cgroup, Optional<Limit> limit) {
    return limit.isPresent() && machine.cgroups().memory().limit(cgroup).isEmpty();
  }

  private void set(Path cgroup, Optional<Limit> limit) {
    Cgroups cgroups = machine.cgroups();
    Optional<Size> current = cgroups.memory().limit(cgroup);
    Optional<Size> wanted = limit.map(Limit::size);
    if (current.equals(wanted)) {
      return;
    }
    boolean lowers =
        wanted.isPresent() && (current.isEmpty() || wanted.get().compareTo(current.get()) < 0);
    Map<Path, Size> ours = machine.store().sharedLimits();
    if (lowers) {
      requireRoom(cgroup, limit.orElseThrow());
    } else if (!current.equals(Optional.ofNullable(ours.get(cgroup)))) {
      return;
    }
    cgroups.memory().setLimit(cgroup, wanted);
    ours.compute(cgroup, (key, old) -> wanted.orElse(null));
    machine.store().saveSharedLimits(ours);
  }

  // A limit below what running jobs hold would have the kernel kill them for the newcomer's sake.
  private void requireRoom(Path cgroup, Limit limit) {
    Size held =
        machine.cgroups().memory().use(cgroup).map(MemoryUse::unreclaimable).orElse(Size.ZERO);
    if (held.compareTo(limit.size()) >= 0) {
      throw new Refusal(
          "cannot start the step: running jobs already hold "
              + held
              + ", more than "
              + limit
              + ". Try again when some have ended.");
    }
  }
}
