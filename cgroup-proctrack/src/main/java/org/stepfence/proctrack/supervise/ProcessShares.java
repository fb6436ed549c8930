package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.step.Fencer;

/**
 * Follows the number of each job's processes under {@code MaxProcesses}. While that is unchanged, a
 * job costs one read, however many steps it has.
 */
final class ProcessShares {
  private Map<Path, Long> counts = Map.of();

  /** {@code changed} gets each step whose job has more or fewer processes than it had. */
  void follow(Collection<SupervisedStep> steps, Cgroups cgroups, Consumer<SupervisedStep> changed) {
    Map<Path, List<SupervisedStep>> jobs = new HashMap<>();
    for (SupervisedStep step : steps) {
      pids(step)
          .ifPresent(pids -> jobs.computeIfAbsent(pids.job(), job -> new ArrayList<>()).add(step));
    }
    Map<Path, Long> before = counts;
    counts = new HashMap<>();
    jobs.forEach(
        (job, ofJob) -> {
          long count = cgroups.pids().current(job);
          if (count != before.getOrDefault(job, -1L)) {
            divide(cgroups, ofJob);
            ofJob.forEach(changed);
          }
          counts.put(job, count);
        });
  }

  private static void divide(Cgroups cgroups, List<SupervisedStep> steps) {
    Branch first = pids(steps.get(0)).orElseThrow();
    if (first.own()) {
      return;
    }
    Map<Path, Long> running = Fencer.processesOfSteps(cgroups, first.job());
    for (SupervisedStep step : steps) {
      try {
        new Fencer(cgroups, step.fenced().layout(), step.fenced().plan()).shareProcesses(running);
      } catch (KernelException e) {
        // Slurm may remove a step's cgroups before our last hook.
        if (cgroups.exists(step.fenced().stepCgroup())) {
          throw e;
        }
      }
    }
  }

  private static Optional<Branch> pids(SupervisedStep step) {
    return step.fenced().plan().maxProcesses().isEmpty()
        ? Optional.empty()
        : step.fenced().layout().find(Controller.PIDS);
  }
}
