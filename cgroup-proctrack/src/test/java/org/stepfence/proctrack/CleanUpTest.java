package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.proctrack.launch.Sweeper;

class CleanUpTest {
  @TempDir Path folder;

  private static List<Sweep.Result> sweep(
      FakeNode node, Sweeper.SlurmController controller, boolean dryRun) {
    return node.sweeper().sweep(true, controller, dryRun).jobs().stream()
        .map(Sweep.OfJob::verdict)
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void whatADeadSlurmstepdLeftIsSweptOnlyOnceSlurmSaysThatTheJobIsOver(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep live = node.step(1, 100, 0, 100).start();
    FakeStep dead = node.step(2, 100, 0, 100).start();
    dead.crash();
    assertThat(sweep(node, jobs -> List.of(), false)).containsExactly(Sweep.Result.SPARED);
    assertThat(
            sweep(
                node,
                job -> {
                  throw new IOException("down");
                },
                false))
        .containsExactly(Sweep.Result.IN_DOUBT);
    assertThat(sweep(node, jobs -> jobs, true)).containsExactly(Sweep.Result.WOULD_SWEEP);
    assertThat(node.kernel.isAlive(dead.pid(0))).isTrue();
    assertThat(sweep(node, jobs -> jobs, false)).containsExactly(Sweep.Result.SWEPT);
    node.epilog(1);
    assertThat(node.kernel.isAlive(dead.pid(0))).isFalse();
    assertThat(node.kernel.isAlive(live.pid(0))).isTrue();
    assertThat(node.kernel.exists(dead.fence.jobCgroup())).isEqualTo(node.slurmsTree);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void aJobWhoseStateIsCutShortIsStillSwept(Ways way) throws IOException {
    FakeNode node = way.node(folder, "");
    FakeStep dead = node.step(1, 100, 0, 100).start();
    dead.crash();
    for (String name : List.of("job", "step_0")) {
      Path file = node.store.job("node1", 1).file(name);
      Files.writeString(file, Files.readString(file).substring(0, 30));
    }
    assertThat(sweep(node, jobs -> jobs, false)).containsExactly(Sweep.Result.SWEPT);
    assertThat(node.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void stateAndRecordsThatCannotBeWrittenFailNoJob(Ways way) throws IOException {
    FakeNode node = way.node(folder, "");
    Files.createFile(Files.createDirectory(folder.resolve("run")).resolve("node1"));
    Files.createFile(folder.resolve("log"));
    FakeStep step = node.step(1, 100, 0, 50).start();
    assertThat(node.limit(step.fence.stepCgroup())).contains(50L);
    step.end();
    assertThat(node.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void aRequeuedJobDoesNotInheritItsFirstRun(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep first = node.step(1, 100, 0, 100).start();
    first.crash();
    FakeStep second =
        node.step(1, 300, 0, 300)
            .with(
                it -> {
                  it.jobCpus = "4-7";
                  it.stepCpus = "4";
                })
            .start();
    assertThat(node.kernel.isAlive(first.pid(0))).isFalse();
    assertThat(node.limit(second.fence.jobCgroup())).contains(300L);
  }

  @Test
  void aProcessThatWillNotDieHoldsNoHookAndIsSweptLater() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 100).start();
    long stuck = node.kernel.fork(step.pid(0));
    node.kernel.setUnkillable(stuck, true);
    step.end();
    assertThat(node.leftovers()).isNotEmpty();
    node.kernel.setUnkillable(stuck, false);
    assertThat(sweep(node, jobs -> jobs, false)).containsExactly(Sweep.Result.SWEPT);
    assertThat(node.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void resumingAStepThatIsAlreadyCleanedUpDoesNothing(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 100).start();
    step.end();
    step.resume();
    assertThat(node.store.job("node1", 1).steps()).isEmpty();
  }

  @Test
  void aFrozenV1StepIsThawedWhenSlurmKillsIt() {
    FakeNode node = Ways.OWN_V1.node(folder, "");
    FakeStep step = node.step(1, 100, 0, 100).start();
    node.cgroups.tracker().freeze(node.kernel.cgroupOf(step.pid(0), "freezer").getParent());
    node.kernel.signal(() -> Set.of(step.pid(0)), Kernel.SIGKILL);
    node.pass(Duration.ofSeconds(1));
    assertThat(node.kernel.isAlive(step.pid(0))).isFalse();
  }

  @Test
  void theTimeOfTheExitHookIsCountedToo() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.step(1, 100, 0, 100).start().end();
    assertThat(node.store.counters())
        .containsEntry("steps", 1L)
        .containsEntry("hook.exit.nanos", 1L);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void theLastStepOfAJobWhoseScriptHasEndedClearsIt(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep script =
        node.step(1, 100, 0, 100).with(it -> it.stepId = StepId.Special.BATCH).start();
    FakeStep dead = node.step(1, 100, 0, 100).start();
    FakeStep last = node.step(1, 100, 1, 100).start();
    dead.crash();

    script.end();
    assertThat(node.kernel.isAlive(last.pid(0))).isTrue();
    last.end();

    assertThat(node.kernel.isAlive(dead.pid(0))).isFalse();
    assertThat(node.leftovers()).isEmpty();
  }

  @Test
  void aJobKeepsItsRulesBetweenStepsButNotIntoItsNextRun() {
    FakeNode node = Ways.OWN_V2.node(folder, "JobMemoryCapPerNode=100");
    node.step(1, 400, 0, 400).start().end();
    node.config = "JobMemoryCapPerNode=300";

    FakeStep later = node.step(1, 400, 1, 400).start();
    assertThat(later.fence.jobLimit()).contains(Size.ofMebibytes(100));
    later.end();

    FakeStep requeued =
        node.step(1, 400, 0, 400).with(it -> it.slurm.variables.put("SLURM_RESTART_COUNT", "1"));
    assertThat(requeued.start().fence.jobLimit()).contains(Size.ofMebibytes(300));
  }

  @Test
  void anEmbeddedStepAsksForASweepOnceAnHour() throws IOException {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    Path due = folder.resolve("run/.sweep-due");
    node.step(1, 100, 0, 100).start().end();
    node.step(2, 100, 0, 100).start().end();
    assertThat(due).doesNotExist();

    Files.setLastModifiedTime(folder.resolve("run/.sweep-asked"), FileTime.fromMillis(1000));
    node.step(3, 100, 0, 100).start().end();
    assertThat(due).exists();
  }

  @Test
  void whatTheShimKeptForAJobThatWasRefusedIsSweptToo() throws IOException {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.step(1, 100, 0, 100).start();
    Path refusal =
        Files.createFile(
            Files.createDirectory(folder.resolve("run/node1/shim")).resolve("2.refusal"));

    assertThat(sweep(node, jobs -> jobs, false)).containsExactly(Sweep.Result.SWEPT);
    assertThat(refusal).doesNotExist();
  }

  // As under namespace/linux, where the other steps cannot see the extern step's slurmstepd.
  @Test
  void aScriptNeverClearsItsOwnJobsExternStep() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    FakeStep extern =
        node.step(1, 100, 0, 100)
            .with(
                it -> {
                  it.stepId = StepId.Special.EXTERN;
                  it.taskCount = 0;
                })
            .start();
    node.kernel.exit(extern.stepd);

    node.step(1, 100, 0, 100).with(it -> it.stepId = StepId.Special.BATCH).start().end();

    assertThat(node.kernel.exists(extern.fence.stepCgroup())).isTrue();
  }

  @Test
  void aJobThatCannotBeReadKeepsNoOtherFromBeingSwept() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.step(1, 100, 0, 100).start().crash();
    node.step(2, 100, 0, 100).start().crash();
    damage(node, 1);

    assertThat(sweep(node, jobs -> jobs, false))
        .containsExactly(Sweep.Result.STUCK, Sweep.Result.SWEPT);
  }

  @Test
  void aJobThatFailsWhileItIsSweptKeepsNoOtherFromBeingSwept() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.step(1, 100, 0, 100).start().crash();
    node.step(2, 100, 0, 100).start().crash();
    Sweeper.SlurmController damaging =
        jobs -> {
          damage(node, 1);
          return jobs;
        };

    assertThat(sweep(node, damaging, false))
        .containsExactly(Sweep.Result.STUCK, Sweep.Result.SWEPT);
  }

  private static void damage(FakeNode node, long job) {
    long stepd = node.store.job("node1", job).steps().get(0).slurmstepd().pid();
    node.kernel.put(Path.of("/proc/" + stepd + "/stat"), stepd + " (a) S" + " x".repeat(30));
  }
}
