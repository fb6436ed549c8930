package org.stepfence.proctrack;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.slurm.Accounting;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Tracker;

/** Signals steps through their cgroups. One step's failure does not spare the others. */
record Signaller(Machine machine, Accounting accounting, String name, int number) {
  Delivery send(Target target) throws IOException {
    List<JobFolder> jobs = new ArrayList<>();
    machine.store().nodes().forEach(node -> jobs.addAll(target.jobsOn(machine.store(), node)));
    // Only the batch step of an array element has its name from Slurm. Any other may bear a
    // bystander's.
    Predicate<JobFolder> isSure =
        job ->
            (job.id() == target.job().number() && target.job().part().isEmpty())
                || (!target.job().part().startsWith("+")
                    && job.step(StepId.Special.BATCH).isPresent());
    if (!jobs.stream().allMatch(isSure)) {
      Set<Long> meant =
          accounting.queued(target.job()).stream()
              .map(Accounting.Queued::id)
              .collect(Collectors.toSet());
      jobs.removeIf(isSure.or(job -> meant.contains(job.id())).negate());
    }
    List<Delivery.Step> steps = new ArrayList<>();
    for (JobFolder job : jobs) {
      target.stepsOf(job).forEach(step -> steps.add(send(step, target.step().isEmpty())));
    }
    return new Delivery(name, jobs.size() == 1 ? jobs.get(0).id() : target.job().number(), steps);
  }

  private Delivery.Step send(StepState step, boolean wholeJob) {
    Path cgroup = step.layout().tracked().step();
    Set<Long> pids = Set.of();
    String error = null;
    try {
      pids =
          wholeJob && step.key().stepId() == StepId.Special.EXTERN
              ? toAdopted(cgroup)
              : toAll(cgroup);
    } catch (KernelException e) {
      // A step that ends just now, perhaps of our signal to another, is no failure.
      error = machine.cgroups().exists(cgroup) ? e.getMessage() : null;
    }
    return new Delivery.Step(
        step.key().node(),
        step.key().jobId(),
        step.key().stepId().toString(),
        new TreeSet<>(pids),
        machine.cgroups().freezer().isFrozen(cgroup) && !name.equals("KILL"),
        error);
  }

  private Set<Long> toAll(Path cgroup) {
    Tracker tracker = machine.tracker();
    switch (name) {
      case "STOP" -> {
        tracker.freeze(cgroup);
        return machine.cgroups().processes(cgroup);
      }
      case "KILL" -> {
        Set<Long> pids = machine.cgroups().processes(cgroup);
        tracker.kill(cgroup);
        return pids;
      }
      default -> {
        thawIfContinued(cgroup);
        return tracker.signal(cgroup, number);
      }
    }
  }

  // Slurm ends the extern step with its placeholder, which is root's; the rest came in by ssh.
  private Set<Long> toAdopted(Path cgroup) {
    Cgroups cgroups = machine.cgroups();
    thawIfContinued(cgroup);
    return cgroups
        .kernel()
        .signal(
            () ->
                cgroups.processes(cgroup).stream()
                    .filter(pid -> !machine.proc().isRoots(pid))
                    .collect(Collectors.toSet()),
            number);
  }

  // CONT is also sent, for processes that TSTP has stopped.
  private void thawIfContinued(Path cgroup) {
    if (name.equals("CONT")) {
      machine.tracker().thaw(cgroup);
    }
  }
}
