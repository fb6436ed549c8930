package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.accounting.UseRecord;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.ProcessStatus;
import org.stepfence.proctrack.plan.Limit;

/**
 * Kills the process of a chosen job whose death frees the most, so that its step tells of it as of
 * a kill by the kernel.
 */
final class Killer {
  private static final Log LOG = new Log(Killer.class);

  // The loop may wait for these reads, and a job can have any number of processes.
  private static final int MOST_PROCESSES_READ = 4096;

  record UsersProcess(StepState step, long pid, long bytes, boolean isBeingKilled) {}

  private final Cgroups cgroups;
  private final ProcessSizes sizes;
  private final Consumer<StepKey> afterKill;

  Killer(Cgroups cgroups, Consumer<StepKey> afterKill) {
    this.cgroups = cgroups;
    this.sizes = new ProcessSizes(cgroups.proc());
    this.afterKill = afterKill;
  }

  /** {@code use} is the job's. */
  List<UsersProcess> processes(SharedLimit.Member job, MemoryUse use) {
    Map<Long, StepState> steps = new HashMap<>();
    for (StepState step : job.steps()) {
      Backstop.usersProcesses(cgroups, step).forEach(pid -> steps.put(pid, step));
    }
    List<ProcessStatus> all =
        cgroups
            .proc()
            .statuses(steps.keySet().stream().sorted().limit(MOST_PROCESSES_READ).toList());
    Map<Long, Long> bytes = sizes.of(all, use);
    return all.stream()
        .map(
            one ->
                new UsersProcess(
                    Objects.requireNonNull(steps.get(one.pid())),
                    one.pid(),
                    bytes.getOrDefault(one.pid(), 0L),
                    one.isBeingKilled()))
        .toList();
  }

  /** Empty while another of the job's processes is dying, which may free enough. */
  Optional<UsersProcess> largest(SharedLimit.Member job, MemoryUse use) {
    List<UsersProcess> all = processes(job, use);
    return all.stream().anyMatch(UsersProcess::isBeingKilled)
        ? Optional.empty()
        : all.stream().max(Comparator.comparingLong(UsersProcess::bytes));
  }

  /** At a limit that jobs share. Says whether the process was still there. */
  boolean kill(Holdings holdings, Job job, UsersProcess victim, SharingRecord.Reason reason) {
    return kill(
        job,
        victim,
        holdings.shared().limit(),
        holdings.held(),
        holdings.use().recorded(0, false),
        holdings.sharing(job, reason.toString()));
  }

  /** The figures are as in a {@link Kill.ByService}. */
  boolean kill(
      Job job,
      UsersProcess victim,
      Limit limit,
      long held,
      UseRecord use,
      @Nullable SharingRecord sharing) {
    long pid = victim.pid();
    Optional<Path> leaf =
        cgroups
            .proc()
            .cgroups(pid)
            .flatMap(text -> cgroups.locate(text, Controller.MEMORY))
            .filter(cgroup -> cgroup.startsWith(victim.step().memory().step()));
    if (leaf.isEmpty()) {
      return false;
    }
    StepKey key = victim.step().key();
    String name = cgroups.proc().name(pid).orElse("");
    Kill.ByService kill =
        new Kill.ByService(
            leaf.get(), pid, name, victim.bytes(), limit.recorded(), held, use, sharing);
    // Before the signal, so that the step's last look cannot miss it.
    kill.save(job, key.stepId());
    // As the kernel would, so that a task which must end with its child cannot still exit 0.
    boolean whole = cgroups.memory().killsTogether(leaf.get()) && cgroups.killAtOnce(leaf.get());
    if (!whole && !cgroups.signalOne(leaf.get(), pid, Kernel.SIGKILL)) {
      kill.delete(job, key.stepId());
      return false;
    }
    cgroups.tracker().letDie(victim.step().tracked(), pid);
    afterKill.accept(key);
    LOG.info(
        "killed process {} of step {} at {}{}",
        pid,
        key,
        limit,
        sharing == null ? "" : ", chosen for " + sharing.chosenFor());
    return true;
  }
}
