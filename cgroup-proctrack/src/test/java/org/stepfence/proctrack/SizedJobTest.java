package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Threads;

/** What a node does for a job whose reservation was lowered from 800M to 200M. */
class SizedJobTest {
  private static final String NOTE = "stepfence v1 sized_from=--mem=800M sized_to=200M";
  private static final String SIZES = "AllJobsMemoryCap=1000 AutoSize=yes AdminComment=yes";

  @TempDir Path folder;
  private FakeNode node;

  private void boot(Ways way, String config) {
    node = way.node(folder, config);
    node.supervisor.holdSharedLimits();
  }

  private FakeStep script(long mem, String comment) {
    FakeStep script = new FakeStep(node, 1, mem, StepId.Special.BATCH, mem);
    script.taskCount = 1;
    script.adminComment = comment;
    script.slurm.variables.put("SLURM_MEM_PER_NODE", Long.toString(mem));
    script.slurm.variables.put("SLURM_JOB_NUM_NODES", "1");
    node.requeuer.ask(mem);
    return script;
  }

  private FakeStep started(FakeStep script) {
    script.start();
    node.kernel.put(Path.of("/proc/" + script.pid(0) + "/environ"), "SLURM_JOB_ID=1");
    return script;
  }

  private FakeStep holding(FakeStep step, long mib) {
    node.hold(step.pid(0), mib, 0);
    node.pass(Duration.ofSeconds(2));
    return step;
  }

  private long gateOf(FakeStep step) {
    return node.cgroups.memory().high(step.fence.jobCgroup()).orElseThrow().mebibytes();
  }

  private void awaitRequeue(FakeStep script) {
    assertThat(Threads.until(Duration.ofSeconds(20), () -> script.output().contains("is requeued")))
        .as("%s", script.told)
        .isTrue();
    script.end();
    assertThat(node.requeuer.changes).containsExactly("requeue", "--mem=800M");
  }

  @Test
  void itHasAllThatItAskedForAndIsToldNothing() {
    boot(Ways.OWN_V2, SIZES);
    node.accounting.queued.add(
        new Accounting.Queued(1, "1", 1500, 1500, "RUNNING", 1, "node1", NOTE, 0));
    FakeStep script = started(script(200, NOTE));
    assertThat(gateOf(script)).isEqualTo(200);
    FakeStep half = node.step(1, 200, 0, 100).start();
    assertThat(node.limit(half.fence.stepCgroup())).contains(400L);
    half.end();

    assertThat(node.limit(script.fence.jobCgroup())).contains(800L);
    assertThat(script.environment)
        .containsEntry("STEPFENCE_JOB_MEM", "800")
        .containsEntry("SLURM_MEM_PER_NODE", "800");
    holding(script, 300).end();
    assertThat(script.told).isEmpty();
    assertThat(node.accounting.writes)
        .singleElement()
        .asString()
        .contains(
            "need=300M limit=800M asked=800M",
            "sized_from=--mem=800M sized_to=200M",
            "takes_sized=yes")
        .doesNotContain("borrowed");
  }

  @ParameterizedTest
  @CsvSource({
    "AutoSize=no, 200, " + NOTE + ", 800",
    "AutoSize=yes BorrowMemory=25%, 200, " + NOTE + ", 1000",
    "AutoSize=yes JobMemoryCapPerNode=500, 200, " + NOTE + ", 500",
    "AutoSize=yes, 900, " + NOTE + ", 900",
    "AutoSize=yes, 200, ticket sized_from=--mem=800M sized_to=200M, 200",
    "AutoSize=yes, 200, stepfence v1 sized_from=--mem-per-cpu=800M sized_to=200M, 200",
    "AutoSize=yes, 200, stepfence v1 need=5M sized_from=--mem=800M sized_to=200M advice=unknown, 800",
  })
  void onlyANoteThatFitsTheJobRaisesItsLimit(
      String rules, long allocated, String comment, long limit) {
    boot(Ways.OWN_V2, "AllJobsMemoryCap=2000 " + rules);
    assertThat(node.limit(started(script(allocated, comment)).fence.jobCgroup())).contains(limit);
  }

  @ParameterizedTest
  @ValueSource(longs = {200, 3200})
  void aRequestPerCpuGoesByTheAllocationEvenIfTheRecordIsOfAnEarlierRun(long allocated) {
    boot(Ways.OWN_V2, "AllJobsMemoryCap=9000 AutoSize=yes");
    FakeStep script = script(allocated, "stepfence v1 sized_from=--mem-per-cpu=800M sized_to=50M");
    script.mebibytesPerCpu = 50;
    script.slurm.requestedMemory = Optional.of(Size.ofMebibytes(200));
    assertThat(node.limit(started(script).fence.jobCgroup())).contains(3200L);
  }

  @Test
  void itGivesWayToALenderAndRunsAgainAsItAsked() {
    boot(Ways.OWN_V2, SIZES);
    FakeStep script = holding(holding(started(script(200, NOTE)), 300), 450);
    FakeStep lender = holding(node.step(2, 700, 0, 700).start(), 530);

    awaitRequeue(script);
    assertThat(node.kernel.isAlive(lender.pid(0))).isTrue();
  }

  @Test
  void aJobAboveItsRequestGivesWayBeforeASizedOneWithALargerLoan() {
    boot(Ways.OWN_V2, SIZES + " BorrowMemory=100%");
    FakeStep script = holding(holding(started(script(200, NOTE)), 300), 450);
    FakeStep above = holding(node.step(2, 100, 0, 100).start(), 190);
    holding(node.step(3, 600, 0, 600).start(), 330);

    assertThat(node.kernel.isAlive(above.pid(0))).isFalse();
    assertThat(node.kernel.isAlive(script.pid(0))).isTrue();
  }

  @Test
  void itsGateNeverFallsBelowItsReservation() {
    boot(Ways.OWN_V2, SIZES);
    FakeStep script = started(script(200, NOTE));
    node.use(node.step(2, 740, 0, 740).start().fence.jobCgroup(), 740, 0, 0);
    node.use(script.fence.jobCgroup(), 20, 0, 180);
    Path stat = script.fence.jobCgroup().resolve("memory.stat");
    node.kernel.put(stat, "workingset_refault_file 99999\n" + node.kernel.text(stat));
    node.pass(Duration.ofSeconds(2));

    assertThat(node.kernel.text(Path.of("/proc/" + script.pid(0) + "/oom_score_adj")))
        .isEqualTo("998");
    assertThat(gateOf(script)).isGreaterThanOrEqualTo(200);
  }

  @Test
  void underALimitOfSlurmsItRunsAgainAsItAsked() {
    boot(Ways.SLURM_V2, SIZES);
    FakeStep script = started(script(200, NOTE));
    node.hold(script.pid(0), 199, 0);
    node.oomKill(script.pid(0), script.fence.jobCgroup(), true);
    node.pass(Duration.ofSeconds(2));

    awaitRequeue(script);
  }

  @Test
  void aKillAtItsOwnRequestIsItsOwn() {
    boot(Ways.OWN_V2, SIZES);
    FakeStep script = started(script(200, NOTE));
    node.oomKill(script.pid(0), script.fence.jobCgroup(), true);
    node.pass(Duration.ofSeconds(2));
    script.end();

    assertThat(script.output()).contains("the job's limit of 800 MiB");
    assertThat(node.requeuer.changes).isEmpty();
  }
}
