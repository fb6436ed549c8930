package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.FakeKernel;

class PlacementTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void aTaskIsLimitedBeforeItIsMoved(Ways way) {
    FakeNode node = way.node(folder, "CgroupRoot=/site/%n");
    FakeStep step = node.step(7, 100, 3, 50).start();
    assertThat(node.kernel.cgroupOf(step.pid(1), "memory").toString())
        .endsWith("/site/node1/uid_1500/job_7/step_3/task_1");
    assertThat(node.kernel.writes().stream().dropWhile(write -> !write.contains("cgroup.procs")))
        .isNotEmpty()
        .allMatch(write -> write.contains("cgroup.procs"));
  }

  @ParameterizedTest
  @EnumSource(names = {"SLURM_V1", "SLURM_V2"})
  void inSlurmsTreeNothingIsCreatedMovedOrRemovedWhateverItsJobFoldersAreCalled(Ways way) {
    FakeNode node = way.node(folder, "JobMemoryCapPerNode=64");
    node.slurmsJobPrefix = "s5K1KKYAYG5D0";
    FakeStep step = node.step(1, 100, 0, 100).fork();
    Set<Path> folders = node.kernel.folders();
    int slurmsWrites = node.kernel.writes().size();
    step.launch().end();
    assertThat(node.limit(step.fence.jobCgroup())).contains(64L);
    assertThat(node.kernel.folders()).isEqualTo(folders);
    assertThat(node.kernel.writes().stream().skip(slurmsWrites))
        .noneMatch(write -> write.contains("cgroup.procs"));
  }

  @ParameterizedTest
  @EnumSource
  void theExternStepIsCappedAndClearsItsJob(Ways way) {
    FakeNode node = way.node(folder, "JobMemoryCapPerNode=64");
    FakeStep step =
        node.step(1, 100, 0, 100)
            .with(
                it -> {
                  it.stepId = StepId.Special.EXTERN;
                  it.taskCount = 0;
                })
            .start();
    assertThat(node.limit(step.fence.stepCgroup())).contains(64L);
    assertThat(step.fence.stepCgroup().toString().contains("stepfence"))
        .isEqualTo(!node.slurmsTree);
    step.end();
    assertThat(node.store.jobs("node1")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"SLURM_V1, own", "SLURM_V2, own", "OWN_V1, slurm", "OWN_V2, slurm"})
  void aForcedTreeThatCannotWorkIsTheNodesFault(Ways way, String tree) {
    assertThatThrownBy(way.node(folder, "Tree=" + tree).step(1, 100, 0, 100)::start)
        .isInstanceOf(NodeFault.class)
        .hasMessageContainingAll("plugin.conf:1", "Tree=auto");
  }

  @Test
  void onV1OurTreeStandsBesideSlurmsFreezer() {
    FakeNode node = Ways.OWN_V1.node(folder, "Tree=own");
    FakeStep step = node.step(1, 100, 0, 100).with(it -> it.taskCount = 1).fork();
    Path slurms = FakeKernel.MOUNT.resolve("freezer");
    for (String name : List.of("slurm", "uid_1500", "job_1", "step_0")) {
      slurms = slurms.resolve(name);
      node.kernel.mkdir(slurms);
    }
    node.cgroups.attach(slurms, step.pid(0));
    step.launch();
    assertThat(node.kernel.cgroupOf(step.pid(0), "freezer")).isEqualTo(slurms);
    assertThat(node.kernel.cgroupOf(step.pid(0), "memory").toString()).contains("/stepfence/");
  }

  @Test
  void anUnknownLayoutIsALoudError() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 100).fork();
    node.kernel.mkdir(FakeKernel.MOUNT.resolve("elsewhere"));
    node.cgroups.attach(FakeKernel.MOUNT.resolve("elsewhere"), step.pid(0));
    assertThatThrownBy(step::launch)
        .isInstanceOf(NodeFault.class)
        .hasMessageContainingAll("elsewhere", "no layout of Slurm's");
  }

  @ParameterizedTest
  @EnumSource
  void tasksThatTheirUserKilledBeforeLaunchAreNoFaultOfTheNode(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 100).fork();
    step.tasks.forEach(task -> node.kernel.exit(task.pid()));
    assertThatThrownBy(step::launch).isInstanceOf(Refusal.class);
  }

  @Test
  void aMissingControllerOrUnitNamesItsFix() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.kernel.disable("cpuset");
    assertThatThrownBy(node.step(1, 100, 0, 100)::start)
        .isInstanceOf(NodeFault.class)
        .hasMessageContainingAll("cpuset controller is missing", "Delegate=yes");
    node.kernel.put(Path.of("/run/systemd/system"), "");
    assertThatThrownBy(node.step(2, 100, 0, 100)::start)
        .isInstanceOf(NodeFault.class)
        .hasMessageContaining("systemctl enable --now stepfence-jobs.service");
  }

  @Test
  void aRunningJvmNoticesThatAControllerWasUnmountedAndThatItIsBack() {
    FakeNode node = Ways.OWN_V1.node(folder, "");
    assertThat(node.jvm.cgroups.isV2()).isFalse();
    FakeStep first = node.step(1, 100, 0, 100).fork();
    Runnable mount = node.kernel.unmount("cpuset");
    assertThatThrownBy(first::launch)
        .isInstanceOf(NodeFault.class)
        .hasMessageContaining("cpuset controller is not mounted; mount it");

    mount.run();
    FakeStep second = node.step(2, 100, 0, 100).start();
    assertThat(node.kernel.cgroupOf(second.pid(0), "cpuset").toString()).contains("/job_2/");
  }

  @ParameterizedTest
  @EnumSource
  void aLaunchThatAnotherJvmBeganCanBeRepeated(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 50).start();
    Path placed = step.taskCgroup(0);
    step.plugin.abandoned();
    assertThat(step.launch().taskCgroup(0)).isEqualTo(placed);
    assertThat(node.kernel.isAlive(step.pid(0))).isTrue();
  }
}
