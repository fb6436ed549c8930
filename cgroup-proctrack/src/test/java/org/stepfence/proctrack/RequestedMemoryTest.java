package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;
import org.stepfence.proctrack.plan.Request;

/** Jobs that asked for memory where Slurm does not schedule it. */
class RequestedMemoryTest {
  @TempDir Path folder;

  private static FakeStep step(FakeNode node, int id, long allocated, long requested) {
    return node.step(1, allocated, id, allocated)
        .with(it -> it.slurm.requestedMemory = JobMemory.ofSlurm(requested).size());
  }

  private FakeStep step(String config, long allocated, long requested) {
    return step(Ways.OWN_V2.node(folder, config), 0, allocated, requested);
  }

  private static Optional<Long> jobLimit(FakeStep step) {
    return step.node.limit(step.fence.jobCgroup());
  }

  private static Optional<Size> share(FakeStep step) {
    JobSettings settings = step.node.store.job("node1", 1).state().orElseThrow().settings();
    IdSet cpus = IdSet.parse("0");
    Allocation allocation =
        new Allocation(
            JobMemory.ofSlurm(step.jobMem),
            new JobCores(cpus, cpus),
            step.stepId,
            StepMemory.ofSlurm(0),
            new StepCores(cpus, cpus),
            List.of(0),
            false);
    return Planner.plan(
            allocation,
            settings,
            Request.NO_OPTIONS,
            ExistingLimits.ownTree(() -> Size.ofMebibytes(4096)))
        .share();
  }

  @ParameterizedTest
  @EnumSource
  void everyStepKeepsTheLimitThatTheFirstOneFound(Ways way) {
    FakeNode node = way.node(folder, "RequestedMemoryFactor=1.5");
    FakeStep first = step(node, 0, 0, 100).start();
    FakeStep second = step(node, 1, 0, 900).start();

    assertThat(jobLimit(first)).contains(150L);
    assertThat(second.fence.jobLimit()).contains(Size.ofMebibytes(150));
    assertThat(second.slurm.calls).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      RequestedMemoryFactor=1.5                          | 400 | 100 | 400
      RequestedMemoryFactor=1.5                          | 0   | 0   |
      RequestedMemoryFactor=1.1                          | 0   | 100 | 110
      RequestedMemoryFactor=2 DefaultMemoryPerCPU=100    | 0   | 0   | 200
      RequestedMemoryFactor=2 DefaultMemoryPerCPU=100    | 0   | 300 | 600
      RequestedMemoryFactor=2 DefaultMemoryPerCPU=100    | 0   | 30  | 60
      RequestedMemoryFactor=2 JobMemoryCapPerNode=500    | 0   | 300 | 500
      RequestedMemoryFactor=2 AllJobsMemoryCap=500       | 0   | 300 | 500
      DefaultMemoryPerCPU=100 AllJobsMemoryCap=900       | 0   | 300 | 200
      """)
  void aRequestReplacesTheDefaultAndYieldsToAnAllocationAndToCaps(
      String config, long allocated, long requested, Long limit) {
    assertThat(jobLimit(step(config, allocated, requested).start()))
        .isEqualTo(Optional.ofNullable(limit));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      RequestedMemoryFactor=1.5                       | 100 | 150 MiB (100 MiB requested, times RequestedMemoryFactor=1.5) | Ask for more with --mem
      RequestedMemoryFactor=2 DefaultMemoryPerCPU=100 | 0   | 200 MiB (DefaultMemoryPerCPU=100 | Ask for more with --mem
      DefaultMemoryPerCPU=100                         | 100 | 200 MiB (DefaultMemoryPerCPU=100 | will not help: use less, or ask for more CPUs
      RequestedMemoryFactor=2 JobMemoryCapPerNode=200 | 100 | 200 MiB (JobMemoryCapPerNode=200 | will not help: use less, or ask your admins
      """)
  void aKillAdvisesALargerRequestOnlyIfThatWouldHelp(
      String config, long requested, String limit, String advice) {
    FakeStep step = step(config, 0, requested).start();
    step.node.oomKill(step.pid(0), step.fence.stepCgroup(), true);
    step.end();

    assertThat(step.output()).contains(limit, advice);
  }

  @ParameterizedTest
  @CsvSource({"150, false", "80, true"})
  void aCapIsAnnouncedOnlyBelowTheRequestItself(long cap, boolean announced) {
    FakeStep step = step("RequestedMemoryFactor=2 JobMemoryCapPerNode=" + cap, 0, 100).start();
    assertThat(step.output().contains("this job asked for 100 MiB")).isEqualTo(announced);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      JobMemoryCapPerNode=900                      | 0   | ''            | 0
      RequestedMemoryFactor=2 AllJobsMemoryCap=900 | 400 | ''            | 400
      RequestedMemoryFactor=2 AllJobsMemoryCap=900 | 0   | request       | 100
      AllJobsMemoryCap=900                         | 0   | request, once | 100
      UserMemoryQuota=900                          | 0   | request, once | 100
      UserMemoryQuota=900 Enforce=no               | 0   | ''            | 0
      """)
  void theShareIsTheAllocationOrElseTheRequestWhichIsFetchedOnlyIfItCounts(
      String config, long allocated, String asked, long share) {
    FakeStep step = step(config, allocated, 100).start();

    assertThat(String.join(";", step.slurm.calls)).isEqualTo(asked);
    assertThat(share(step)).isEqualTo(JobMemory.ofSlurm(share).size());
  }

  @Test
  void aSilentControllerCostsAJobItsShareButNotItsLaunch() {
    FakeStep step =
        step("AllJobsMemoryCap=900", 0, 100).with(it -> it.controllerDown = true).start();

    assertThat(jobLimit(step)).contains(900L);
    assertThat(share(step)).isEmpty();
  }

  @Test
  void underTheFactorAJobsOwnWordDoesNotStandInForTheControllers() {
    FakeStep step = step("RequestedMemoryFactor=2", 0, 100).with(it -> it.controllerDown = true);
    step.environment.put("SLURM_MEM_PER_NODE", "9000");

    assertThatThrownBy(step::start).isInstanceOf(Refusal.class).hasMessageContaining("controller");
  }
}
