package org.stepfence.proctrack;

import java.time.Instant;
import java.util.List;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Patience;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.node.SharedLimits;
import org.stepfence.proctrack.node.Sweeper;
import org.stepfence.proctrack.plan.Allocation;
import org.stepfence.proctrack.plan.Ground;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.Records;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.UseRecord;
import org.stepfence.proctrack.rules.Rules;
import org.stepfence.proctrack.state.Counters;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.PrivateFiles;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.tree.Fencer;
import org.stepfence.proctrack.tree.Locator;
import org.stepfence.proctrack.tree.Tracker;
import org.stepfence.proctrack.watch.Audience;
import org.stepfence.proctrack.watch.FencedStep;
import org.stepfence.proctrack.watch.StepWatch;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** Runs the pure half of a launch on a made-up step, and loads the classes of the other half. */
final class WarmUp {
  private static final List<Class<?>> EFFECTS =
      List.of(
          FencePlugin.class,
          Launch.class,
          JobSubject.class,
          TaskVariables.class,
          Locator.class,
          Fencer.class,
          Tracker.class,
          SharedLimits.class,
          Sweeper.class,
          StepState.class,
          JobState.class,
          JobFolder.class,
          FencedStep.class,
          StepWatch.class,
          Audience.class,
          Counters.class,
          PrivateFiles.class,
          Patience.class);

  private WarmUp() {}

  static void run() {
    try {
      for (Class<?> type : EFFECTS) {
        Class.forName(type.getName());
      }
      Rules rules =
          Rules.parse(
              List.of(
                  new ConfigLine(
                      "warm-up", List.of(new ConfigLine.Setting("JobMemoryCapPerNode", "1G")))));
      IdSet cpus = IdSet.parse("0-1");
      Allocation allocation =
          new Allocation(
              JobMemory.ofSlurm(2048),
              new JobCores(cpus, cpus),
              new StepId.Numbered(0),
              StepMemory.ofSlurm(512),
              new StepCores(cpus, cpus),
              List.of(0));
      Plan plan =
          Planner.plan(
              allocation,
              rules.forNode("node"),
              Request.NOTHING,
              Ground.ownTree(new Proc(Kernel.real()).ram()));
      LimitRecord limit = LimitRecord.of(plan.step().orElseThrow());
      UseRecord use = UseRecord.of(MemoryUse.NONE, true);
      Records.toJson(
          new StepRecord(
              Instant.now().toString(),
              plan.summary(),
              1,
              "0",
              0,
              1,
              1,
              1,
              false,
              limit,
              0L,
              use,
              0,
              0,
              0,
              0L,
              0.0,
              1,
              0.0,
              0,
              false,
              1,
              List.of(0L)));
    } catch (ClassNotFoundException | ConfigException e) {
      throw new IllegalStateException("cannot warm up", e);
    }
  }
}
