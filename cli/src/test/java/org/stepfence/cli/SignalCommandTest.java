package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.kernel.FakeKernel;

class SignalCommandTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void stopFreezesAndContThaws(FakeKernel.Version version) {
    Fixture machine = new Fixture(version, folder);
    Path step =
        new Steps(machine).start(Fixture.ALICE, 7, "0", 200).state().layout().tracked().step();

    assertThat(machine.run("signal", "7", "sigstop").out())
        .isEqualTo(
            "node1: step 7.0: sent STOP to 2 processes; the step is frozen until it gets CONT\n");
    assertThat(machine.cgroups.tracker().isFrozen(step)).isTrue();
    assertThat(machine.run("signal", "7.0", "CONT", "--json").at("steps/0/frozen").getAsBoolean())
        .isFalse();
    assertThat(machine.cgroups.tracker().isFrozen(step)).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void killEndsAFrozenStepAndNoOther(FakeKernel.Version version) {
    Fixture machine = new Fixture(version, folder);
    Steps steps = new Steps(machine);
    Steps.Started first = steps.start(Fixture.ALICE, 7, "0", 200);
    Steps.Started second = steps.start(Fixture.ALICE, 7, "1", 200);
    machine.run("signal", "7", "STOP");

    assertThat(machine.run("signal", "7.1", "9").out())
        .isEqualTo("node1: step 7.1: sent KILL to 2 processes\n");
    assertThat(second.pids()).noneMatch(machine.kernel::isAlive);
    assertThat(first.pids()).allMatch(machine.kernel::isAlive);
  }

  @Test
  void aWholeJobIsReachedOnEveryNodeButForSlurmsOwnProcesses() {
    Fixture machine = new Fixture(FakeKernel.Version.V2, folder);
    Steps steps = new Steps(machine);
    steps.slurmsV2Tree = true;
    Steps.Started extern = steps.start(Fixture.ALICE, 7, "extern", 1200);
    long placeholder = extern.pids().get(0);
    machine.kernel.put(Path.of("/proc/" + placeholder + "/status"), "Uid:\t0\t0");
    steps.node = "node2";
    Steps.Started step = steps.start(Fixture.ALICE, 7, "0", 200);

    machine.run("signal", "7", "STOP");
    assertThat(machine.cgroups.tracker().isFrozen(extern.memory().step())).isFalse();
    assertThat(machine.run("signal", "7", "KILL").exit()).isZero();
    assertThat(List.of(placeholder, step.state().slurmstepd().pid()))
        .allMatch(machine.kernel::isAlive);
    assertThat(List.of(extern.pids().get(1), step.pids().get(0)))
        .noneMatch(machine.kernel::isAlive);
  }

  @ParameterizedTest
  @CsvSource({"TERM,TERM,15", "sigterm,TERM,15", "15,TERM,15", "1,HUP,1", "40,40,40"})
  void signalsGoByNameOrNumber(String text, String name, int number) {
    assertThat(SignalCommand.parse(text)).isEqualTo(new SignalCommand.Signal(name, number));
  }

  @Test
  void aStepThatOnlyCallsItselfAnElementOfTheArrayIsSpared(@TempDir Path folder) {
    Fixture node = new Fixture(FakeKernel.Version.V2, folder);
    for (long job : List.of(31L, 32L, 33L)) {
      new Steps(node).start(Fixture.ALICE, job, job == 31 ? "batch" : "0", 100);
      Job saved = node.store.job("node1", job);
      saved.save(
          saved
              .state()
              .orElseThrow()
              .describedAs(new JobState.Run(job == 31 ? "30_1" : "30_2", 0, job == 31)));
    }
    node.accounting.queued.add(
        new Accounting.Queued(
            32, "30_2", Fixture.ALICE, Fixture.ALICE, "RUNNING", 1, "node1", "", 0));

    assertThat(node.run("signal", "30", "USR1").out())
        .contains("31.batch", "32.0")
        .doesNotContain("33.0");
    node.accounting.down = true;
    assertThat(node.run("signal", "30_1", "USR1").exit()).isZero();
    assertThat(node.run("signal", "30_2", "USR1").err())
        .contains("only the controller can confirm");
  }
}
