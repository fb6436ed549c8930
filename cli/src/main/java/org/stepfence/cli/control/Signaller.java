package org.stepfence.cli.control;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.stepfence.api.StepId;
import org.stepfence.cli.system.Target;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Tracker;

/** Signals steps through their cgroups. One step's failure does not spare the others. */
public record Signaller(Machine machine) {
  public Delivery send(Target target, Signal signal) {
    List<Delivery.Step> steps = new ArrayList<>();
    for (String node : machine.store().nodes()) {
      for (StepState step : target.stepsOn(machine.store(), node)) {
        steps.add(send(step, signal, target.step().isEmpty()));
      }
    }
    return new Delivery(signal.name(), target.job(), steps);
  }

  private Delivery.Step send(StepState step, Signal signal, boolean wholeJob) {
    Path cgroup = step.layout().tracked().step();
    Set<Long> pids = Set.of();
    String error = null;
    try {
      pids =
          wholeJob && step.key().stepId() == StepId.Special.EXTERN
              ? toAdopted(cgroup, signal)
              : toAll(cgroup, signal);
    } catch (KernelException e) {
      // A step that ends just now, perhaps of our signal to another, is no failure.
      error = machine.cgroups().exists(cgroup) ? e.getMessage() : null;
    }
    return new Delivery.Step(
        step.key().node(),
        step.key().stepId().toString(),
        new TreeSet<>(pids),
        machine.cgroups().freezer().isFrozen(cgroup) && !signal.name().equals("KILL"),
        error);
  }

  private Set<Long> toAll(Path cgroup, Signal signal) {
    Tracker tracker = machine.tracker();
    switch (signal.name()) {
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
        thawFor(signal, cgroup);
        return tracker.signal(cgroup, signal.number());
      }
    }
  }

  // Slurm ends the extern step with its placeholder, which is root's; the rest came in by ssh.
  private Set<Long> toAdopted(Path cgroup, Signal signal) {
    Cgroups cgroups = machine.cgroups();
    thawFor(signal, cgroup);
    return cgroups
        .kernel()
        .signal(
            () ->
                cgroups.processes(cgroup).stream()
                    .filter(pid -> !machine.proc().isRoots(pid))
                    .collect(Collectors.toSet()),
            signal.number());
  }

  // CONT is also sent, for processes that TSTP has stopped.
  private void thawFor(Signal signal, Path cgroup) {
    if (signal.name().equals("CONT")) {
      machine.tracker().thaw(cgroup);
    }
  }
}
