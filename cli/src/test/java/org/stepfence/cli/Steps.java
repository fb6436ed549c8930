package org.stepfence.cli;

import java.nio.file.Path;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.SharedLimits;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.launch.Layouts;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;
import org.stepfence.proctrack.plan.Request;

/** Starts steps of two tasks on a {@link Fixture}, with the code that a launch uses. */
final class Steps {
  record Started(StepState state, List<Long> pids) {
    Branch memory() {
      return state.layout().memory();
    }
  }

  private final FakeKernel kernel;
  private final Store store;
  private final Cgroups cgroups;
  String node = "node1";
  String config = "";
  Request request = Request.NO_OPTIONS;
  boolean slurmsV2Tree;

  Steps(Fixture fixture) {
    kernel = fixture.kernel;
    store = fixture.store;
    cgroups = fixture.cgroups;
  }

  /** A step of a job that holds 1200 MiB. */
  Started start(long uid, long job, String step, long stepMib) {
    StepKey key = new StepKey(node, uid, job, StepId.parse(step).orElseThrow());
    long stepd = kernel.spawn();
    List<Task> tasks =
        List.of(new Task(0, 0, kernel.fork(stepd)), new Task(1, 1, kernel.fork(stepd)));
    if (slurmsV2Tree) {
      Path folder =
          FakeKernel.MOUNT.resolve("system.slice/slurmstepd.scope/job_" + job + "/step_" + step);
      place(folder.resolve("slurm"), stepd);
      tasks.forEach(task -> place(folder.resolve("user/task_special"), task.pid()));
    }
    JobSettings rules = Lines.rules(config).forNode(node);
    Layout layout = Layouts.of(cgroups, key, stepd, tasks, rules);
    Allocation allocation =
        new Allocation(
            JobMemory.ofSlurm(1200),
            new JobCores(IdSet.parse("0"), IdSet.parse("0-3")),
            key.stepId(),
            StepMemory.ofSlurm(stepMib),
            new StepCores(IdSet.parse("0"), IdSet.parse("0-1")),
            List.of(0, 1),
            false);
    ExistingLimits existing = Fencer.survey(cgroups, layout);
    Plan plan = Planner.plan(allocation, rules, request, existing);
    StepState state =
        StepState.of(key, new Proc(kernel).identify(stepd), allocation.ranks(), layout, plan, 0);
    store.job(node, job).save(new JobState(uid, Instant.now(), rules, Optional.empty()));
    store.job(node, job).save(state, true);
    Fencer fencer = new Fencer(cgroups, layout, plan);
    fencer.createStep();
    new SharedLimits(store, cgroups, state, plan).set();
    fencer.fence(tasks, existing);
    return new Started(state, tasks.stream().map(Task::pid).toList());
  }

  private void place(Path cgroup, long pid) {
    for (Path below = FakeKernel.MOUNT; !below.equals(cgroup); ) {
      below = below.resolve(cgroup.getName(below.getNameCount()));
      cgroups.create(below, EnumSet.of(Controller.MEMORY, Controller.CPUSET));
    }
    cgroups.attach(cgroup, pid);
  }

  void use(Path cgroup, long programMib, long cacheMib) {
    long program = programMib * Fixture.MIB;
    long cache = cacheMib * Fixture.MIB;
    kernel.put(
        cgroup.resolve("memory.stat"),
        kernel.isV2()
            ? "anon " + program + "\nfile " + cache
            : "total_rss " + program + "\ntotal_cache " + cache);
    kernel.put(
        cgroup.resolve(kernel.isV2() ? "memory.current" : "memory.usage_in_bytes"),
        Long.toString(program + cache));
  }
}
