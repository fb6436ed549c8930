package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.FakeKernel;

class StatusCommandTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void showsTheKernelsFiguresForEveryLevel(FakeKernel.Version version) {
    Fixture machine = new Fixture(version, folder);
    Steps steps = new Steps(machine);
    steps.config = "UserMemoryQuota=2G";
    Steps.Started step = steps.start(Fixture.ALICE, 7, "0", 200);
    machine.kernel.fork(step.pids().get(1));
    steps.use(step.memory().step(), 100, 40);
    machine.cgroups.memory().tighten(step.memory().job(), Size.ofMebibytes(800));

    assertThat(machine.run("status").rows())
        .containsExactly(
            "LEVEL LIMIT USED CACHE USAGE CPUSET PROCS",
            "node node1 none 0 MiB 0 MiB 0-7 3",
            "user alice (1500) 2048 MiB 0 MiB 0 MiB [..........] 0% 0-7 3",
            "job 7 800 MiB 0 MiB 0 MiB [..........] 0% 0-3 3",
            "step 0 200 MiB 140 MiB 40 MiB [#####++...] 70% 0-1 3",
            "task 0 200 MiB 0 MiB 0 MiB [..........] 0% 0-1 1",
            "task 1 200 MiB 0 MiB 0 MiB [..........] 0% 0-1 2");
    Fixture.Result json = machine.run("status", "--json");
    assertThat(json.at("version").getAsInt()).isEqualTo(1);
    assertThat(json.at("nodes/0/fence/limit_bytes").isJsonNull()).isTrue();
    assertThat(json.at("nodes/0/users/0/jobs/0/steps/0/fence/unreclaimable_bytes").getAsLong())
        .isEqualTo(100 * Fixture.MIB);
  }

  @Test
  void inSlurmsV2TreeAUserIsTheSumOfTheJobsAndSlurmstepdIsNotCounted() {
    Fixture machine = new Fixture(FakeKernel.Version.V2, folder);
    Steps steps = new Steps(machine);
    steps.slurmsV2Tree = true;
    steps.config = "UserMemoryQuota=1000";
    steps.use(steps.start(Fixture.ALICE, 7, "0", 200).memory().job(), 100, 0);
    steps.use(steps.start(Fixture.ALICE, 8, "0", 200).memory().job(), 200, 0);

    assertThat(machine.run("status").rows())
        .contains("user alice (1500) 1000 MiB 300 MiB 0 MiB [###.......] 30% - 4 sum of the jobs")
        .as("tasks that share a cgroup have no figures")
        .noneMatch(row -> row.startsWith("task"));
  }

  @Test
  void marksWhatIsFrozenOrphanedOrNotEnforcedAndLeavesOutJobsThatMayBeOver() {
    Fixture machine = new Fixture(FakeKernel.Version.V1, folder);
    Steps.Started step = new Steps(machine).start(Fixture.ALICE, 7, "batch", 200);
    machine.run("signal", "7", "STOP");
    machine.kernel.exit(step.state().slurmstepd().pid());
    Store store = machine.store;
    store
        .job("node1", 8)
        .save(
            new JobState(4242, Instant.now(), Lines.rules("").forNode("node1"), Optional.empty()));
    store
        .job("node1", 9)
        .save(
            new JobState(
                4242, Instant.now(), Lines.rules("Enforce=no").forNode("node1"), Optional.empty()));

    StepState some = new Steps(machine).start(4242, 9, "0", 100).state();
    store.job("node1", 9).removeStep(some.key().stepId(), true);
    store.job("node1", 9).save(some, false);

    assertThat(machine.run("status").rows())
        .noneMatch(row -> row.startsWith("job 8"))
        .anyMatch(row -> row.startsWith("step batch") && row.endsWith("frozen, slurmstepd is gone"))
        .contains("user uid 4242 - - - - -", "job 9 - - - - - Enforce=no");
  }

  @Test
  void filtersByUserAndJobOnEveryNode() {
    Fixture machine = new Fixture(FakeKernel.Version.V2, folder);
    Steps steps = new Steps(machine);
    assertThat(machine.run("status").out()).isEqualTo("No jobs.\n");
    steps.start(Fixture.ALICE, 7, "0", 200);
    steps.start(Fixture.BOB, 8, "0", 200);
    steps.node = "node2";
    steps.start(Fixture.BOB, 8, "0", 200);

    assertThat(machine.run("status", "-u", "alice").out())
        .contains("job 7")
        .doesNotContain("job 8", "node2");
    assertThat(machine.run("status", "-j", "8,9").out())
        .contains("node1", "node2")
        .doesNotContain("alice");
    assertThat(machine.run("status", "-u", "1500", "-j", "8").exit()).isEqualTo(3);
  }

  @Test
  void aNameStaysText() {
    Fixture machine = new Fixture(FakeKernel.Version.V2, folder);
    String name = "é\033[2J\n\u009b\"😀";
    machine.users.put(Fixture.ALICE, name);
    new Steps(machine).start(Fixture.ALICE, 7, "0", 200);

    assertThat(machine.run("status").out()).contains("é\\x1b[2J\\x0a\\x9b\"😀");
    Fixture.Result json = machine.run("status", "--json");
    assertThat(json.out()).matches("[ -~]+\n");
    assertThat(json.at("nodes/0/users/0/name").getAsString()).isEqualTo(name);
  }

  @Test
  void showsWhatEndedJobsStillHoldHereAndInTheMetricsAndTheCheck() {
    Fixture machine = new Fixture(FakeKernel.Version.V2, folder);
    machine.configure("", "");
    Steps.Started step = new Steps(machine).start(Fixture.BOB, 7, "0", 200);
    String segment =
        "shmid nattch uid cuid atime dtime ctime rss\n1 0 1501 1501 0 0 0 " + 200 * Fixture.MIB;
    machine.kernel.put(Path.of("/proc/sysvipc/shm"), segment);
    for (Path cgroup : List.of(step.memory().job(), step.memory().root())) {
      machine.kernel.put(cgroup.resolve("memory.stat"), "anon 0\nshmem " + 200 * Fixture.MIB);
    }
    machine.kernel.exit(step.state().slurmstepd().pid());
    machine.run("sweep");

    String held =
        "node1: ended jobs of bob (1501) still hold 200 MiB of shared memory, last left by job 7";
    assertThat(machine.run("status").rows()).containsExactly("No jobs.", held);
    assertThat(machine.run("status", "-u", "bob").rows()).contains(held);
    assertThat(machine.run("status", "-u", "alice").rows()).containsExactly("No jobs.");
    assertThat(machine.run("status", "--json").at("nodes/0/leftovers/0/bytes").getAsLong())
        .isEqualTo(200 * Fixture.MIB);
    assertThat(machine.run("metrics").rows())
        .contains(
            "stepfence_user_leftover_bytes{node=\"node1\",uid=\"1501\",user=\"bob\"} 209715200");
    assertThat(machine.run("check").rows())
        .anyMatch(row -> row.startsWith("warning leftovers " + held));

    machine.kernel.put(Path.of("/proc/sysvipc/shm"), "");
    assertThat(machine.run("metrics").rows())
        .contains("stepfence_node_leftover_bytes{node=\"node1\"} 0");
  }
}
