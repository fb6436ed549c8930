package org.stepfence.proctrack.query;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Tracker;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.query.AllJobs.Delivery;

/** Signals steps through their cgroups. One step's failure does not spare the others. */
record Signaller(Store store, Cgroups cgroups, Accounting accounting, String name, int number) {
  Delivery send(Target target) throws IOException {
    List<Job> jobs = new ArrayList<>(target.jobsIn(store));
    // Only the batch step of an array element has its name from Slurm. Any other may bear a
    // bystander's.
    Predicate<Job> isSure =
        job ->
            (job.id() == target.job().number() && target.job().part().isEmpty())
                || (!target.job().part().startsWith("+")
                    && job.run().filter(JobState.Run::trusted).isPresent());
    if (!jobs.stream().allMatch(isSure)) {
      Set<Long> meant =
          accounting.queued(target.job()).stream()
              .map(Accounting.Queued::id)
              .collect(Collectors.toSet());
      jobs.removeIf(isSure.or(job -> meant.contains(job.id())).negate());
    }
    List<Delivery.Step> steps = new ArrayList<>();
    for (Job job : jobs) {
      target.stepsOf(job).forEach(step -> steps.add(send(step, target.step().isEmpty())));
    }
    return new Delivery(name, jobs.size() == 1 ? jobs.get(0).id() : target.job().number(), steps);
  }

  private Delivery.Step send(StepState step, boolean wholeJob) {
    Path cgroup = step.tracked();
    Set<Long> pids = Set.of();
    String error = null;
    try {
      pids = send(cgroup, wholeJob && step.key().stepId() == StepId.Special.EXTERN);
    } catch (KernelException e) {
      // A step that ends just now, perhaps of our signal to another, is no failure.
      error = cgroups.exists(cgroup) ? e.getMessage() : null;
    }
    return new Delivery.Step(
        step.key().node(),
        step.key().jobId(),
        step.key().stepId().toString(),
        new TreeSet<>(pids),
        cgroups.tracker().isFrozen(cgroup) && !name.equals("KILL"),
        error);
  }

  private Set<Long> send(Path cgroup, boolean onlyAdopted) {
    Tracker tracker = cgroups.tracker();
    if (name.equals("CONT")) {
      tracker.thaw(cgroup); // It is also sent, for processes that TSTP has stopped.
    }
    if (onlyAdopted) {
      // Slurm ends the extern step with its placeholder, which is root's; the rest came in by ssh.
      return cgroups.signal(cgroup, pid -> !cgroups.proc().isRoots(pid), number);
    }
    if (name.equals("STOP")) {
      tracker.freeze(cgroup);
      return cgroups.processes(cgroup);
    }
    if (name.equals("KILL")) {
      Set<Long> pids = cgroups.processes(cgroup);
      tracker.kill(cgroup);
      return pids;
    }
    return cgroups.signal(cgroup, number);
  }
}
