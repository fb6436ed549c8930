package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.kernel.FakeKernel;

class SweepCommandTest {
  private Fixture machine;
  private Steps.Started orphan;
  private Steps.Started live;

  @BeforeEach
  void crashOneOfTwoJobs(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    machine.configure("", "");
    orphan = new Steps(machine).start(Fixture.ALICE, 7, "0", 200);
    live = new Steps(machine).start(Fixture.ALICE, 8, "0", 200);
    machine.kernel.exit(orphan.state().slurmstepd().pid());
  }

  @Test
  void aDryRunOnlyTells() {
    List<String> writes = machine.kernel.writes();
    assertThat(machine.run("sweep", "--dry-run").out())
        .isEqualTo(
            "node1: job 7: over; would end 2 processes, and remove 1 cgroup and its state\n");
    assertThat(machine.kernel.writes()).isEqualTo(writes);
    assertThat(orphan.pids()).allMatch(machine.kernel::isAlive);
  }

  @Test
  void sweepsWhatIsOverEvenWithABrokenConfig() {
    machine.configure("", "Nonsense=1");
    Fixture.Result result = machine.run("sweep", "--json");

    assertThat(result.at("jobs/0/verdict").getAsString()).isEqualTo("swept");
    assertThat(result.err()).contains("warning", "Nonsense");
    assertThat(orphan.pids()).noneMatch(machine.kernel::isAlive);
    assertThat(live.pids()).allMatch(machine.kernel::isAlive);
    assertThat(machine.run("sweep").out()).isEqualTo("Nothing to sweep.\n");
  }

  @Test
  void sparesAJobThatIsNotOver() {
    machine.controller = jobs -> List.of();
    assertThat(machine.run("sweep").exit()).isZero();
    assertThat(orphan.pids()).allMatch(machine.kernel::isAlive);
  }

  @Test
  void aSilentControllerIsAskedOnceAndFailsTheSweep() {
    machine.kernel.exit(live.state().slurmstepd().pid());
    List<List<Long>> asked = new ArrayList<>();
    machine.controller =
        jobs -> {
          asked.add(jobs.stream().map(Job::id).toList());
          throw new IOException("no answer");
        };
    Fixture.Result result = machine.run("sweep");

    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.rows())
        .hasSize(2)
        .allMatch(row -> row.contains("left alone") && row.contains("no answer"));
    assertThat(asked).containsExactly(List.of(7L, 8L));
    assertThat(orphan.pids()).allMatch(machine.kernel::isAlive);
  }

  @Test
  void waitingAsksAgainUntilTheJobOfADeadSlurmstepdIsOver() {
    Iterator<Boolean> over = List.of(false, true).iterator();
    machine.controller = jobs -> over.next() ? jobs : List.of();

    assertThat(machine.run("sweep", "--wait").out()).startsWith("node1: job 7: over; ended 2");
    assertThat(over.hasNext()).isFalse();
    assertThat(live.pids()).allMatch(machine.kernel::isAlive);
    assertThat(machine.run("sweep", "--wait", "--dry-run").exit()).isEqualTo(2);
  }
}
