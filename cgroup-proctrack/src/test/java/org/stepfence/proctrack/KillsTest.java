package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.spi.StepEvent;

class KillsTest {
  @TempDir Path folder;

  private static void assertNamesOnly(LimitKind kind, FakeStep step) {
    for (LimitKind other : LimitKind.values()) {
      assertThat(step.output().contains(LimitRecord.nameOf(other.name().toLowerCase(Locale.ROOT))))
          .as("%s in:%n%s", other, step.output())
          .isEqualTo(other == kind);
    }
    assertThat(step.output().contains("--mem"))
        .isEqualTo(kind == LimitKind.STEP || kind == LimitKind.JOB);
    assertThat(step.notices)
        .singleElement()
        .extracting(StepEvent.Kill::limitKind)
        .isEqualTo(Optional.of(kind));
  }

  @ParameterizedTest
  @CsvSource({
    "DefaultTaskMemory=64, 400, 200, 0, TASK",
    ", 400, 200, 0, STEP",
    ", 400, 200, 1, STEP",
    ", 400, 400, 0, JOB",
    ", 400, 200, 2, JOB",
    "JobMemoryCapPerNode=400, 400, 400, 0, SITE_CAP",
    "JobMemoryCapPerNode=400, 0, 0, 2, SITE_CAP",
    "UserMemoryQuota=900, 400, 400, 3, USER_QUOTA",
    "UserMemoryQuota=300, 0, 0, 0, USER_QUOTA",
    "AllJobsMemoryCap=900, 400, 400, 4, NODE_CAP",
    ", 400, 400, -1, MACHINE"
  })
  void theMessageNamesTheLimitThatWasHitAndNoOther(
      String config, long jobMem, long stepMem, int levelsUp, LimitKind kind) {
    for (Ways way : List.of(Ways.OWN_V1, Ways.OWN_V2, Ways.SLURM_V1)) {
      FakeNode node = way.node(folder.resolve(way.name()), config == null ? "" : config);
      FakeStep step = node.step(1, jobMem, 0, stepMem).start();
      Path hit =
          levelsUp < 0
              ? null
              : Stream.iterate(step.taskCgroup(1), Path::getParent)
                  .skip(levelsUp)
                  .findFirst()
                  .orElseThrow();
      long child = node.kernel.fork(step.pid(1));
      node.oomKill(child, hit, true);
      step.end();
      assertNamesOnly(kind, step);
      assertThat(step.output())
          .startsWith(
              "node1: job 1 step 0: out of memory: process "
                  + child
                  + " 'hog' of rank 1 was killed.");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aStepKilledForItsSiblingsSakeIsToldSoWithWhatTheMemoryHeld(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep sibling = node.step(1, 256, 0, 200).start();
    FakeStep step = node.step(1, 256, 1, 200).start();
    node.use(sibling.fence.stepCgroup(), 170, 0, 0);
    node.oomKill(step.pid(0), step.fence.jobCgroup(), true);
    step.end();
    sibling.end();
    assertThat(step.output())
        .contains(
            "step 0: 170 MiB",
            "55 MiB program memory, 200 MiB shared memory or tmpfs, 3 MiB file cache");
    assertThat(sibling.told).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void withoutTheKernelsLogOnlyWhatTheCountsShowIsSaid(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    node.oomKill(step.pid(0), step.fence.stepCgroup(), false);
    step.end();
    assertThat(step.output())
        .contains("a process (name unknown) of rank 0", "the step's limit of 200 MiB");

    FakeStep unclear = node.step(2, 400, 0, 200).start();
    synchronized (node.kernel) {
      node.oomKill(node.kernel.fork(unclear.pid(0)), unclear.fence.stepCgroup(), false);
      node.oomKill(unclear.pid(0), unclear.fence.jobCgroup(), false);
    }
    unclear.end();
    assertThat(unclear.told)
        .hasSize(2)
        .allMatch(told -> told.contains("Which limit it hit is unknown"));
  }

  @ParameterizedTest
  @EnumSource
  void aStormIsSummedUpAndEveryKillRecorded(Ways way) throws IOException {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    synchronized (node.kernel) {
      IntStream.range(0, 300)
          .forEach(i -> node.oomKill(node.kernel.fork(step.pid(0)), step.fence.stepCgroup(), true));
    }
    step.end();
    assertThat(step.told)
        .hasSize(6)
        .last()
        .asString()
        .contains("295 more processes were killed (295 by the step's limit)");
    assertThat(node.records(1)).filteredOn(KillRecord.class::isInstance).hasSize(300);
    assertThat(node.store.counters()).containsEntry("kills.step", 300L).containsEntry("steps", 1L);
  }

  @ParameterizedTest
  @CsvSource({
    "process, , true, true, ''",
    "task, process, false, true, ''",
    "process, step, false, false, step",
    "job, task, false, false, job"
  })
  void theStricterPolicyDecidesWhatEnds(
      String site, String user, boolean taskLives, boolean otherLives, String cancelled) {
    for (Ways way : Ways.values()) {
      FakeNode node = way.node(folder.resolve(way.name()), "OnOOM=" + site);
      FakeStep step =
          node.step(1, 400, 0, 200)
              .with(
                  it -> {
                    it.nodeCount = 2;
                    it.onOom =
                        Optional.ofNullable(user)
                            .map(word -> OomPolicy.valueOf(word.toUpperCase(Locale.ROOT)));
                  })
              .start();
      node.oomKill(node.kernel.fork(step.pid(1)), step.fence.stepCgroup(), true);
      node.pass(Duration.ofSeconds(1));
      assertThat(
              List.of(
                  node.kernel.isAlive(step.pid(1)),
                  node.kernel.isAlive(step.pid(0)),
                  node.kernel.isAlive(step.stepd)))
          .containsExactly(taskLives, otherLives, true);
      step.end();
      assertThat(step.failed).isTrue();
      assertThat(String.join("", step.cancelled)).isEqualTo(cancelled);
      assertThat(step.told).singleElement().asString().contains("of rank 1");
    }
  }

  @Test
  void aKillInAnSshSessionDoesNotEndTheExternStep() {
    FakeNode node = Ways.SLURM_V2.node(folder, "OnOOM=step");
    FakeStep extern =
        node.step(1, 400, 0, 400)
            .with(
                it -> {
                  it.stepId = StepId.Special.EXTERN;
                  it.taskCount = 0;
                })
            .start();
    Path adopted = extern.fence.stepCgroup().resolve("task_special");
    node.cgroups.create(adopted, Set.of(Controller.MEMORY));
    long placeholder = node.kernel.spawn();
    node.cgroups.attach(adopted, placeholder);
    node.oomKill(node.kernel.fork(placeholder), extern.fence.stepCgroup(), true);
    extern.end();
    assertThat(extern.slurm.calls).hasSize(2).startsWith("brief record");
    assertThat(extern.slurm.calls).last().asString().contains("notify job 1", "was killed");
    assertThat(node.kernel.isAlive(placeholder)).isTrue();
  }

  @Test
  void whereSlurmKillsTheWholeStepOnlyTheCulpritIsNamed() {
    FakeNode node = Ways.SLURM_V2.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).fork();
    Path user = node.kernel.cgroupOf(step.pid(0), "").getParent();
    node.cgroups.memory().killTogether(user);
    step.launch();
    synchronized (node.kernel) {
      node.oomKill(step.pid(1), user, true);
      node.oomKill(step.pid(0), user, false);
    }
    step.end();
    assertThat(step.told)
        .singleElement()
        .asString()
        .contains("of rank 1", "The whole step is ended");
  }

  @ParameterizedTest
  @EnumSource
  void afterAChangeOfJvmAKillInTheGapIsToldAndAnEarlierOneIsNotRepeated(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    node.oomKill(node.kernel.fork(step.pid(0)), step.fence.stepCgroup(), true);
    node.pass(Duration.ofSeconds(1));
    step.plugin.abandoned();
    node.oomKill(node.kernel.fork(step.pid(1)), step.fence.stepCgroup(), true);
    node.startAnotherJvm();
    step.resume();
    step.end();
    assertThat(step.told).hasSize(2).last().asString().contains("of rank 1");
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "SLURM_V1"})
  void aStepThatADeadJvmFrozeToKillItIsEndedByTheNext(Ways way) {
    FakeNode node = way.node(folder, "OnOOM=step");
    FakeStep step = node.step(1, 400, 0, 200).start();
    step.plugin.abandoned();
    node.oomKill(step.pid(0), step.fence.stepCgroup(), true);
    Path frozen = node.kernel.cgroupOf(step.pid(1), "freezer");
    node.cgroups.tracker().freeze(frozen);

    node.startAnotherJvm();
    step.resume();
    node.pass(Duration.ofSeconds(1));

    assertThat(node.kernel.isAlive(step.pid(1))).isFalse();
    assertThat(node.cgroups.tracker().isFrozen(frozen)).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void theKernelsNotificationIsAnsweredWithoutWaitingForTheClock(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    node.pass(Duration.ofMillis(500));
    node.oomKill(step.pid(0), step.fence.stepCgroup(), true);
    node.pass(Duration.ZERO);
    assertThat(step.told).singleElement().asString().contains("was killed");
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "SLURM_V2"})
  void theWarningComesOnceAndNeverForCache(Ways way) {
    FakeNode node = way.node(folder, "WarnAt=80%");
    FakeStep reading = node.step(1, 400, 0, 200).start();
    FakeStep hogging = node.step(2, 400, 0, 200).start();
    node.use(reading.fence.stepCgroup(), 20, 0, 180);
    node.use(hogging.fence.stepCgroup(), 100, 70, 0);
    node.pass(Duration.ofMinutes(1));
    assertThat(hogging.told)
        .singleElement()
        .asString()
        .contains("170 MiB in use by this step", "85% of the step's limit");
    assertThat(reading.told).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "SLURM_V2"})
  void noWarningFollowsTheKillThatItWarnsOf(Ways way) {
    FakeNode node = way.node(folder, "WarnAt=80%");
    FakeStep step = node.step(1, 400, 0, 200).start();
    node.oomKill(step.pid(0), step.fence.stepCgroup(), true);
    node.use(step.fence.stepCgroup(), 190, 0, 0);
    node.pass(Duration.ofMinutes(1));
    assertThat(step.told).singleElement().asString().contains("was killed");
  }

  @ParameterizedTest
  @EnumSource
  void theReportsAdviceLeavesCacheOut(Ways way) throws IOException {
    FakeNode node = way.node(folder, "Report=yes");
    FakeStep step = node.step(1, 400, 0, 256).start();
    node.use(step.fence.stepCgroup(), 100, 0, 156);
    node.use(step.taskCgroup(1), 90, 0, 0);
    step.end();
    assertThat(step.output())
        .contains(
            "256 MiB by the kernel; about 100 MiB without file cache",
            "hungriest rank 1",
            "ask for --mem=120M on this srun");
    assertThat(step.output()).startsWith(String.join("\n", node.records(1).get(0).lines()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "MEMORY_POLICY,nodemask=1,cpuset=task_0,mems_allowed=0-1",
        "CPUSET,nodemask=(null),cpuset=task_0,mems_allowed=1"
      })
  void aFullNumaNodeIsNotTakenForTheMachine(String constraint) throws IOException {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.kernel.put(
        Path.of("/sys/devices/system/node/node1/meminfo"), "Node 1 MemTotal:  1048576 kB");
    FakeStep step = node.step(1, 4000, 0, 4000).start();
    synchronized (node.kernel) {
      node.kernel.log(
          "oom-kill:constraint=CONSTRAINT_"
              + constraint
              + ",global_oom,task_memcg=/"
              + FakeKernel.MOUNT.relativize(step.taskCgroup(0))
              + ",task=hog,pid=7,uid=1500");
      node.oomKill(step.pid(0), null, false);
    }
    step.end();

    assertThat(step.output())
        .contains("NUMA node 1, with 1024 MiB", "--mem-bind")
        .doesNotContain("machine");
    assertThat(node.store.counters()).containsEntry("kills.numa_node", 1L);
    assertThat(String.join("\n", node.records(1).get(0).lines())).isEqualTo(step.output());
  }
}
