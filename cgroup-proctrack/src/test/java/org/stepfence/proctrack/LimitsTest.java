package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.IdSet;
import org.stepfence.api.Refusal;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.api.WordOr;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.FakeKernel;

class LimitsTest {
  @TempDir Path folder;

  private static Optional<WordOr<List<Size>>> sizes(long... mebibytes) {
    return Optional.of(
        new WordOr.Value<>(LongStream.of(mebibytes).mapToObj(Size::ofMebibytes).toList()));
  }

  @ParameterizedTest
  @EnumSource
  void aSmallStepLeavesItsJobAsItWas(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep first = node.step(1, 1200, 0, 1200).start();
    FakeStep second = node.step(1, 1200, 1, 200).start();
    assertThat(node.limit(first.fence.jobCgroup())).contains(1200L);
    assertThat(node.limit(first.fence.stepCgroup())).contains(1200L);
    assertThat(node.limit(second.fence.stepCgroup())).contains(200L);
    assertThat(node.limit(second.taskCgroup(1))).contains(200L);
    assertThat(node.cgroups.memory().swapLimit(second.fence.stepCgroup())).contains(Size.ZERO);
    assertThat(second.environment)
        .isEqualTo(
            Map.of(
                "STEPFENCE_JOB_MEM",
                "1200",
                "STEPFENCE_STEP_MEM",
                "200",
                "STEPFENCE_TASK_MEM",
                "200",
                "STEPFENCE_JOB_CPUSET",
                "0-3",
                "STEPFENCE_STEP_CPUSET",
                "0-1"));
    assertThat(second.told).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void noAllocationMeansNoLimit(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step =
        node.step(1, 0, 0, 0).with(it -> it.environment.put("STEPFENCE_JOB_MEM", "5")).start();
    assertThat(List.of(step.fence.jobCgroup(), step.fence.stepCgroup(), step.taskCgroup(0)))
        .allMatch(cgroup -> node.limit(cgroup).isEmpty());
    assertThat(step.environment).containsOnlyKeys("STEPFENCE_JOB_CPUSET", "STEPFENCE_STEP_CPUSET");
  }

  // The job has 2 of its 6 CPUs on this node.
  @ParameterizedTest
  @CsvSource({
    "JobMemoryCapPerNode=400, 1000, 400", "JobMemoryCapPerNode=400, 300, 300",
        "JobMemoryCapPerNode=400, 0, 400",
    "JobMemoryCapPerCPU=150, 1000, 300", "JobMemoryCapTotal=600, 1000, 200",
        "DefaultMemoryPerCPU=50, 0, 100",
    "DefaultMemoryPerCPU=50, 1000, 1000", "UserMemoryQuota=500, 1000, 500",
        "AllJobsMemoryCap=12.5%, 2000, 1024",
    "Partition=batch JobMemoryCapPerNode=400, 1000, 1000"
  })
  void theJobGetsTheTightestLimit(String config, long allocated, long expected) {
    FakeNode node = Ways.OWN_V2.node(folder, config);
    assertThat(node.limit(node.step(1, allocated, 0, allocated).start().fence.jobCgroup()))
        .contains(expected);
  }

  @ParameterizedTest
  @EnumSource
  void aCapOutlastsTheNextStepAndAChangedConfigAndIsToldOnce(Ways way) {
    FakeNode node = way.node(folder, "JobMemoryCapPerNode=400");
    FakeStep first = node.step(1, 1000, 0, 1000).start();
    node.config = "JobMemoryCapPerNode=100";
    FakeStep second = node.step(1, 1000, 1, 1000).start();
    assertThat(node.limit(second.fence.jobCgroup())).contains(400L);
    assertThat(node.limit(second.fence.stepCgroup())).contains(400L);
    assertThat(first.output())
        .contains("asked for 1000 MiB", "the site's cap of 400 MiB (JobMemoryCapPerNode=400)");
    assertThat(second.told).isEmpty();
    assertThat(node.limit(node.step(2, 1000, 0, 1000).start().fence.jobCgroup())).contains(100L);
  }

  @ParameterizedTest
  @EnumSource
  void aJobWhoseMemorySlurmLoweredStaysLowered(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep first = node.step(1, 1000, 0, 500).start();
    FakeStep second = node.step(1, 600, 1, 100).start();
    first.end();
    assertThat(node.limit(second.fence.jobCgroup())).contains(600L);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2", "SLURM_V1"})
  void aNewJobSetsTheSharedLimitsAndAnOldJobsStepLeavesThem(Ways way) {
    FakeNode node = way.node(folder, "UserMemoryQuota=500 AllJobsMemoryCap=900");
    Path user = node.step(1, 100, 0, 100).start().fence.jobCgroup().getParent();
    assertThat(node.limit(user.getParent())).contains(900L);
    node.config = "UserMemoryQuota=700";
    node.step(2, 100, 0, 100).start();
    node.step(1, 100, 1, 100).start();
    assertThat(node.limit(user.getParent())).isEmpty();
    assertThat(node.limit(user)).contains(700L);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2", "SLURM_V1"})
  void aQuotaBelowWhatRunningJobsHoldRefusesTheNewJobAndSparesThem(Ways way) {
    FakeNode node = way.node(folder, "");
    Path user = node.step(1, 1000, 0, 1000).start().fence.jobCgroup().getParent();
    node.use(user, 800, 0, 0);
    node.config = "UserMemoryQuota=500";
    for (int step = 0; step < 2; step++) {
      assertThatThrownBy(node.step(2, 100, step, 100)::start)
          .isInstanceOf(Refusal.class)
          .hasMessageContainingAll("800 MiB", "quota of 500 MiB");
    }
    assertThat(node.limit(user)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void theNodesCapGoesWithTheLastJobSoThatTurningUsOffLeavesNoLimit(Ways way) {
    FakeNode node = way.node(folder, "AllJobsMemoryCap=900");
    FakeStep first = node.step(1, 100, 0, 100).start();
    FakeStep second = node.step(2, 100, 0, 100).start();
    Path root = node.store.job("node1", 1).steps().get(0).layout().memory().root();
    first.end();
    node.epilog(1);
    assertThat(node.limit(root)).contains(900L);
    second.end();
    node.epilog(2);
    assertThat(node.limit(root)).isEmpty();
  }

  @Test
  void aSharedLimitThatWeDidNotSetIsNeverLoosened() {
    FakeNode node = Ways.SLURM_V2.node(folder, "AllJobsMemoryCap=900");
    FakeStep step = node.step(1, 100, 0, 100).fork();
    Path scope = FakeKernel.MOUNT.resolve("other.slice/slurmstepd.scope");
    node.cgroups.memory().setLimit(scope, Optional.of(Size.ofMebibytes(800)));
    step.launch();
    assertThat(node.limit(scope)).contains(800L);
  }

  @ParameterizedTest
  @EnumSource
  void tasksGetTheirLimitsByRankAndNoneAboveTheStep(Ways way) {
    FakeNode node = way.node(folder, "DefaultTaskMemory=share");
    FakeStep byRank =
        node.step(1, 400, 0, 400)
            .with(
                it -> {
                  it.taskCount = 4;
                  it.taskMemory = sizes(900, 70, 50);
                })
            .start();
    assertThat(IntStream.range(0, 4).mapToObj(i -> node.limit(byRank.taskCgroup(i)).orElseThrow()))
        .containsExactly(400L, 70L, 50L, 50L);
    assertThat(node.limit(node.step(1, 400, 1, 300).start().taskCgroup(0))).contains(150L);
    FakeStep batch =
        node.step(1, 400, 2, 400)
            .with(
                it -> {
                  it.stepId = StepId.Special.BATCH;
                  it.taskMemory = sizes(50);
                })
            .start();
    assertThat(node.limit(batch.taskCgroup(0))).contains(400L);
  }

  @Test
  void aTaskLimitIsRefusedWhereTasksShareACgroup() {
    FakeStep step =
        Ways.SLURM_V2
            .node(folder, "")
            .step(1, 400, 0, 400)
            .with(
                it -> {
                  it.sharedTaskCgroup = true;
                  it.taskMemory = sizes(50);
                });
    assertThatThrownBy(step::start)
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("does not keep the tasks apart");
  }

  @Test
  void aPromiseIsCheckedAgainstEveryLimitAndThenProtected() {
    FakeNode node = Ways.OWN_V2.node(folder, "JobMemoryCapPerNode=600");
    FakeStep capped =
        node.step(1, 2000, 0, 2000)
            .with(it -> it.minTaskMemory = Optional.of(Size.ofMebibytes(500)));
    assertThatThrownBy(capped::start)
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll("500 MiB per task", "the site's cap of 600 MiB", "leaves 300 MiB");
    capped.end();
    FakeStep small =
        node.step(1, 2000, 1, 2000)
            .with(
                it -> {
                  it.minTaskMemory = Optional.of(Size.ofMebibytes(300));
                  it.taskMemory = sizes(300, 200);
                });
    assertThatThrownBy(small::start).hasMessageContaining("the task's limit of 200 MiB");
    FakeStep kept =
        node.step(1, 2000, 2, 2000)
            .with(it -> it.minTaskMemory = Optional.of(Size.ofMebibytes(300)))
            .start();
    assertThat(node.kernel.read(kept.taskCgroup(1).resolve("memory.low")))
        .contains(Long.toString(300 * FakeNode.MIB));
    assertThat(node.kernel.read(kept.fence.stepCgroup().resolve("memory.low")))
        .contains(Long.toString(600 * FakeNode.MIB));
  }

  @ParameterizedTest
  @EnumSource
  void swapCapNeverExceedsSlurms(Ways way) {
    FakeNode node = way.node(folder, "SwapCap=64");
    assertThat(
            node.cgroups.memory().swapLimit(node.step(1, 100, 0, 100).start().fence.stepCgroup()))
        .contains(Size.ofMebibytes(node.slurmsTree ? 0 : 64));
  }

  @ParameterizedTest
  @EnumSource
  void maxProcessesCoversTheJobButNeverItsSlurmstepd(Ways way) {
    FakeNode node = way.node(folder, "");
    node.step(9, 100, 0, 100).start();
    node.config = "MaxProcesses=50";
    node.step(1, 100, 0, 100).start();
    FakeStep step = node.step(1, 100, 1, 100).start();
    Path limited = node.kernel.cgroupOf(step.pid(0), "pids").getParent();
    assertThat(
            node.kernel.read(
                (way == Ways.SLURM_V2 ? limited : limited.getParent()).resolve("pids.max")))
        .contains(way == Ways.SLURM_V2 ? "48" : "50");
    assertThat(node.kernel.cgroupOf(step.stepd, "pids").startsWith(limited)).isFalse();
  }

  @Test
  void aStepsPartOfMaxProcessesFollowsItsSiblingsAndIdleStepsCostOneReadForTheirJob() {
    FakeNode node = Ways.SLURM_V2.node(folder, "MaxProcesses=100");
    List<FakeStep> steps =
        IntStream.range(0, 32).mapToObj(id -> node.step(1, 100, id, 100).start()).toList();
    node.pass(Duration.ofSeconds(20));
    long before = node.kernel.reads("pids.current");
    node.pass(Duration.ofSeconds(10));
    assertThat(node.kernel.reads("pids.current") - before).isBetween(1L, 11L);

    node.kernel.fork(steps.get(1).pid(0));
    node.pass(Duration.ofSeconds(1));

    assertThat(node.kernel.read(steps.get(0).fence.stepCgroup().resolve("pids.max")))
        .contains("37");
    assertThat(node.kernel.read(steps.get(1).fence.stepCgroup().resolve("pids.max")))
        .contains("38");
  }

  @Test
  void enforceNoWritesNoCgroupAndRefusesNoJob() {
    FakeNode node = Ways.OWN_V2.node(folder, "Enforce=no JobMemoryCapPerNode=100");
    node.kernel.put(Path.of("/proc/self/mountinfo"), "");
    FakeStep step =
        node.step(1, 400, 0, 400)
            .with(it -> it.minTaskMemory = Optional.of(Size.ofMebibytes(500)))
            .start();
    step.end();
    node.epilog(1);
    node.config = "Enforce=no JobMemoryCapPerCPU=100";
    node.step(2, 400, 0, 400).with(it -> it.controllerDown = true).start().end();
    node.epilog(2);
    assertThat(String.join("\n", step.logged))
        .contains("would get: job 100 MiB", "would have been refused");
    assertThat(node.kernel.writes()).isEmpty();
    assertThat(node.leftovers()).isEmpty();
  }

  @Test
  void slurmsMemoryHighIsTheEffectiveLimitButNeverBecomesAHardOne() {
    FakeNode node = Ways.SLURM_V2.node(folder, "");
    FakeStep step = node.step(1, 150, 0, 150).fork();
    Path user = node.kernel.cgroupOf(step.pid(0), "").getParent();
    for (Path cgroup : List.of(user, user.getParent().getParent())) {
      node.kernel.put(cgroup.resolve("memory.high"), Long.toString(100 * FakeNode.MIB));
    }
    step.launch();

    assertThat(step.environment)
        .containsEntry("STEPFENCE_JOB_MEM", "100")
        .containsEntry("STEPFENCE_TASK_MEM", "100");
    assertThat(List.of(step.fence.jobCgroup(), user, step.taskCgroup(0)))
        .allMatch(cgroup -> node.limit(cgroup).equals(Optional.of(150L)));
  }

  @ParameterizedTest
  @CsvSource({
    "'', unlimited, 0",
    "JobMemoryCapPerNode=300, unlimited, 300",
    "JobMemoryCapPerNode=300, 1048576, 0",
    "JobMemoryCapPerNode=300 Enforce=no, unlimited, 0"
  })
  void theRssLimitIsOnlyEverLoweredToAnEnforcedLimit(String config, String hard, long mebibytes) {
    FakeStep step =
        Ways.OWN_V2.node(folder, config).step(1, 400, 0, 400).with(it -> it.taskCount = 1).fork();
    step.node.kernel.put(
        Path.of("/proc/" + step.pid(0) + "/limits"),
        "Max resident set   1024    " + hard + "   bytes");

    assertThat(step.launch().hardLimits.getOrDefault(Rlimit.RSS, OptionalLong.of(0)))
        .hasValue(mebibytes * FakeNode.MIB);
  }

  @ParameterizedTest
  @EnumSource
  void constrainCoresNoWritesNoCpuset(Ways way) {
    FakeStep step = way.node(folder, "ConstrainCores=no").step(1, 400, 0, 200).fork();
    int bySlurm = step.node.kernel.writes().size();
    step.launch();

    List<String> writes = step.node.kernel.writes();
    assertThat(writes.subList(bySlurm, writes.size()))
        .isNotEmpty()
        .noneMatch(write -> write.contains("cpuset"));
    step.end();
  }

  @Test
  void aV1RootFollowsACpuThatCameBack() {
    FakeNode node = Ways.OWN_V1.node(folder, "");
    node.step(1, 400, 0, 200).with(it -> it.jobCpus = "0-1").start();
    Path top = FakeKernel.MOUNT.resolve("cpuset");
    for (String cgroup : List.of("stepfence", "stepfence/node1", "stepfence/node1/uid_1500")) {
      node.kernel.put(top.resolve(cgroup).resolve("cpuset.cpus"), "0-6");
    }

    FakeStep whole = node.step(2, 400, 0, 200).with(it -> it.jobCpus = "0-7").start();
    assertThat(
            node.cgroups.cpus(node.kernel.cgroupOf(whole.pid(0), "cpuset").getParent().getParent()))
        .contains(IdSet.parse("0-7"));
  }

  @Test
  void aCapInPercentLeavesOutReservedHugePages() {
    FakeNode node = Ways.OWN_V2.node(folder, "AllJobsMemoryCap=50%");
    node.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 8388608 kB\nHugetlb: 4194304 kB");

    assertThat(node.step(1, 0, 0, 0).start().fence.jobLimit()).contains(Size.parse("2G"));
  }

  @Test
  void aStepWhoseCgroupsSlurmHasRemovedHasNoLimitToRenew() {
    FakeNode node = Ways.SLURM_V1.node(folder, "JobMemoryCapPerNode=200");
    FakeStep step = node.step(1, 400, 0, 400).start();
    FencedStep fenced = (FencedStep) step.fence;
    step.tasks.forEach(task -> node.kernel.exit(task.pid()));
    node.kernel.exit(step.stepd);
    node.kernel.children(fenced.stepCgroup()).forEach(node.kernel::rmdir);
    assertThat(node.kernel.rmdir(fenced.stepCgroup())).isTrue();

    assertThatNoException()
        .isThrownBy(() -> new Fencer(node.cgroups, fenced.layout(), fenced.plan()).renew(true));
  }
}
