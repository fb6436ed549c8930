package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.JobSummary;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.Selection;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.Threads;

/** {@code BorrowMemory} and {@code RequeueVictims}. */
class LendingTest {
  private static final String LENDS = "AllJobsMemoryCap=1000 BorrowMemory=100%";
  private static final Duration A_WHILE = Duration.ofSeconds(2);

  @TempDir Path folder;
  private FakeNode node;

  private void boot(String config) {
    node = Ways.OWN_V2.node(folder, config);
    node.supervisor.holdSharedLimits();
  }

  private FakeStep script(long job, long mem) {
    FakeStep script = new FakeStep(node, job, mem, StepId.Special.BATCH, mem);
    script.taskCount = 1;
    script.slurm.variables.put("SLURM_MEM_PER_NODE", Long.toString(mem));
    node.requeuer.ask(mem);
    script.start();
    node.kernel.put(Path.of("/proc/" + script.pid(0) + "/environ"), "SLURM_JOB_ID=" + job);
    return script;
  }

  private FakeStep holding(FakeStep step, long mib) {
    node.hold(step.pid(0), mib, 0);
    node.pass(A_WHILE);
    return step;
  }

  private FakeStep step(long job, long mem) {
    return node.step(job, mem, 0, mem).start();
  }

  private long gateOf(FakeStep step) {
    return node.cgroups.memory().high(step.fence.jobCgroup()).orElseThrow().mebibytes();
  }

  private String scoreOf(FakeStep step) {
    return node.kernel.text(Path.of("/proc/" + step.pid(0) + "/oom_score_adj"));
  }

  private void awaitOutput(FakeStep step, String text) {
    assertThat(Threads.until(Duration.ofSeconds(20), () -> step.output().contains(text)))
        .as("%s in: %s", text, step.told)
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "BorrowMemory=100%, 400, 100",
    "BorrowMemory=50, 250, 62",
    "BorrowMemory=100% JobMemoryCapPerNode=300, 300, 100",
    "BorrowMemory=900%, 1000, 500",
    "BorrowMemory=none, 200, 50"
  })
  void theKernelsLimitsHaveTheLoanAndTheVariablesDoNot(String rule, long ofJob, long ofStep) {
    boot("AllJobsMemoryCap=1000 " + rule);
    node.step(1, 200, 0, 200).start();
    FakeStep step = node.step(1, 200, 1, 50).start();

    assertThat(node.limit(step.fence.jobCgroup())).contains(ofJob);
    assertThat(node.limit(step.fence.stepCgroup())).contains(ofStep);
    assertThat(step.environment)
        .containsEntry("STEPFENCE_JOB_MEM", "200")
        .containsEntry("STEPFENCE_STEP_MEM", "50");
  }

  @ParameterizedTest
  @CsvSource({"OWN_V1", "SLURM_V1", "SLURM_V2"})
  void nothingIsLentOnV1OrUnderALimitOfSlurms(Ways way) {
    node = way.node(folder, LENDS);
    assertThat(node.limit(step(1, 200).fence.jobCgroup())).contains(200L);
  }

  @Test
  void nothingIsLentWhileThePoolIsUnknown() {
    boot("BorrowMemory=100%");
    assertThat(node.limit(step(1, 200).fence.jobCgroup())).contains(200L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0%", "10001%", "x%", "-5%"})
  void aBadPercentageIsRefused(String value) {
    assertThatThrownBy(() -> Setting.BORROW_MEMORY.parse(value, "here"))
        .hasMessageContaining("from 1 to 10000");
  }

  @Test
  void theGateMovesOnlyForAJobThatHoldsMoreAndComesBackWithItsScore() {
    boot(LENDS);
    FakeStep job = holding(step(1, 200), 199);
    assertThat(gateOf(job)).isEqualTo(200);
    assertThat(job.told).isEmpty();

    holding(job, 202);
    assertThat(gateOf(job)).isEqualTo(400);
    assertThat(scoreOf(job)).isEqualTo("998");
    holding(job, 330);
    assertThat(job.told).singleElement().asString().contains("passed the 200 MiB", "up to 400 MiB");

    holding(job, 100);
    assertThat(gateOf(job)).isEqualTo(200);
    assertThat(scoreOf(job)).isEqualTo("0");
    job.end();
    assertThat(((StepRecord) node.records(1).get(0)).outcome().borrowedBytes())
        .isEqualTo(130 * FakeNode.MIB);
  }

  @Test
  void theLargestLoanGivesWayEvenToAJobThatTheSiteKillsFirst() {
    boot(LENDS + "\nUser=1501 KillFirst=yes");
    FakeStep small = holding(step(1, 200), 220);
    FakeStep large = holding(step(2, 200), 390);
    FakeStep lender = holding(node.step(3, 500, 0, 500).with(it -> it.uid = 1501).start(), 300);
    assertThat(node.kernel.isAlive(large.pid(0))).isTrue();

    holding(lender, 360);

    assertThat(List.of(small, large, lender))
        .extracting(one -> node.kernel.isAlive(one.pid(0)))
        .containsExactly(true, false, true);
    assertThat(large.output()).contains("it had borrowed memory");
    assertThat(((KillRecord) node.records(2).get(0)).gaveWay()).isTrue();
    assertThat(lender.told).isEmpty();
  }

  @Test
  void aFileThatSomeoneHasJustRemovedDoesNotCostAJobWithAMemfdItsLoan() throws IOException {
    boot(LENDS);
    FakeStep job = step(1, 200);
    Files.delete(Files.createFile(Files.createDirectories(folder.resolve("shm")).resolve("other")));
    node.hold(job.pid(0), 2, 200);
    node.pass(A_WHILE);

    assertThat(job.output()).contains("borrows up to").doesNotContain("cannot borrow");
  }

  @Test
  void aLendersCacheIsNotLent() {
    boot(LENDS);
    FakeStep lender = step(1, 700);
    FakeStep borrower = step(2, 200);
    node.use(lender.fence.jobCgroup(), 0, 0, 700);
    holding(borrower, 210);
    assertThat(gateOf(borrower)).isBetween(211L, 260L);
    assertThat(node.kernel.text(lender.fence.jobCgroup().resolve("memory.low")))
        .isEqualTo(Long.toString(700 * FakeNode.MIB));

    holding(borrower, 262);
    assertThat(node.kernel.isAlive(borrower.pid(0))).isFalse();
  }

  @Test
  void aBorrowerThatGivesWayToALendersCacheIsRequeuedToo() {
    boot(LENDS);
    node.use(step(2, 700).fence.jobCgroup(), 0, 0, 700);
    awaitOutput(holding(holding(script(1, 200), 210), 262), "is requeued");
  }

  @Test
  void aBorrowerIsRequeuedAtItsLimit() {
    boot(LENDS);
    FakeStep borrower = holding(script(1, 200), 390);
    holding(step(2, 700), 600);

    awaitOutput(
        borrower,
        "was killed to give back the memory that it had borrowed, and is requeued to run with --mem=400M");
    borrower.end();
    assertThat(node.requeuer.changes).containsExactly("requeue", "--mem=400M");
  }

  @Test
  void aLoanEndsBeforeTheMachineRunsOut() {
    boot(LENDS);
    FakeStep borrower = holding(script(1, 200), 390);
    holding(step(2, 700), 300);
    assertThat(borrower.output()).doesNotContain("was killed");

    node.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 1048576 kB\nMemAvailable: 20480 kB");
    node.pass(A_WHILE);
    awaitOutput(borrower, "is requeued to run with --mem=400M");
    assertThat(borrower.output()).contains("what the system leaves for jobs");
    borrower.end();
  }

  @Test
  void aJobThatTheKernelKilledOnALoanIsABorrowerAlsoOnceTheLoanHasEnded() {
    boot(LENDS);
    FakeStep borrower = holding(script(1, 200), 390);
    long child = node.kernel.fork(borrower.pid(0));
    // The kernel counts a kill in the job, and its step hears of it later.
    node.kernel.put(borrower.fence.jobCgroup().resolve("memory.events"), "oom_kill 1");
    holding(borrower, 1);
    assertThat(gateOf(borrower)).isEqualTo(200);

    node.oomKill(child, null, true);
    node.pass(A_WHILE);
    awaitOutput(borrower, "is requeued to run with --mem=400M");
    borrower.end();
  }

  @Test
  void aBorrowerThatCannotHaveMoreIsRequeuedAsItAsked() {
    boot(LENDS);
    node.requeuer.mostMibInTrial = 300;
    FakeStep borrower = holding(script(1, 200), 390);
    holding(step(2, 700), 600);

    awaitOutput(borrower, "is requeued to run again");
    borrower.end();
    assertThat(node.requeuer.changes).containsExactly("requeue");
  }

  private WasteReport waste() throws IOException {
    History history =
        new History(
            WasteReport.Grouping.USER, Selection.since(Instant.EPOCH), uid -> Optional.empty());
    history.addRecords(node.store.records());
    return WasteReport.of(history, "records");
  }

  private JobDigest commentOf(long job) {
    StepRecord step = (StepRecord) node.records(job).get(node.records(job).size() - 1);
    JobSummary summary =
        JobSummary.of(
            JobSummary.Scope.JOB,
            1,
            1,
            List.of(NodeUse.ofJob(step)),
            new JobSummary.Missing(List.of(), 0, null));
    return AdminComment.read(JobDigest.of(summary).encode()).orElseThrow();
  }

  @Test
  void reportsKeepWhatLendingSavedAndWhatGaveWayApartFromAJobsOwnKills() throws IOException {
    boot(LENDS);
    FakeStep saved = holding(step(1, 200), 220);
    FakeStep victim = holding(step(2, 200), 390);
    FakeStep lender = holding(step(3, 500), 360);
    List.of(saved, victim, lender).forEach(FakeStep::end);

    assertThat(waste().groups())
        .singleElement()
        .extracting(
            WasteReport.Group::kills, WasteReport.Group::gaveWayJobs, WasteReport.Group::savedJobs)
        .containsExactly(0L, 1L, 1L);
    assertThat(commentOf(1).encode()).contains(" borrowed=20M").doesNotContain("gave_way");
    assertThat(commentOf(2).encode()).contains(" borrowed=190M", " gave_way=1", "advice=more");
  }

  @Test
  void aWatchOnlyDayCountsTheJobsThatLendingWouldHaveSaved() throws IOException {
    node = Ways.SLURM_V2.node(folder, "Enforce=no " + LENDS);
    holding(step(1, 200), 330).end();
    holding(step(2, 200), 450).end();
    holding(step(3, 200), 100).end();

    assertThat(waste().watchOnly())
        .extracting(rule -> rule.verdict() + rule.firstJobs())
        .containsExactly("killed[2]", "saved[1]");
    assertThat(waste().groups().get(0).savedJobs()).isZero();
    assertThat(commentOf(1).encode()).contains(" would_borrow=130M");
  }

  private FakeStep victimWithinItsShare() {
    holding(step(2, 400), 350);
    FakeStep victim = holding(script(1, 400), 10);
    return holding(victim, 148);
  }

  @ParameterizedTest
  @CsvSource({"0, ", "1, 151", "3, 241", "9, 3721"})
  void aVictimWithinItsShareIsRequeuedAtItsSizeAndEverLater(long restarts, Long seconds) {
    boot("AllJobsMemoryCap=500");
    node.requeuer.restarts = restarts;
    FakeStep victim = victimWithinItsShare();

    awaitOutput(victim, "to make room for other jobs, and is requeued to run again");
    victim.end();
    assertThat(node.requeuer.changes).containsExactly("requeue");
    assertThat(node.requeuer.starts)
        .isEqualTo(Optional.ofNullable(seconds).map(Duration::ofSeconds).stream().toList());
    assertThat(node.outputs.note).contains("to make room for other jobs");
  }

  @ParameterizedTest
  @CsvSource({"10, true, restarted 10 times", "0, false, may not be requeued"})
  void requeuesAreBoundedAndMayBeForbidden(long restarts, boolean mayRequeue, String why) {
    boot("AllJobsMemoryCap=500");
    node.requeuer.restarts = restarts;
    node.requeuer.mayRequeue = mayRequeue;
    FakeStep victim = victimWithinItsShare();

    awaitOutput(victim, why);
    victim.end();
    assertThat(node.requeuer.changes).isEmpty();
    assertThat(victim.cancelled).isEmpty();
  }

  @Test
  void theSiteCanTurnRequeuesOff() {
    boot("AllJobsMemoryCap=500 RequeueVictims=no");
    FakeStep victim = victimWithinItsShare();
    victim.end();

    assertThat(victim.output()).contains("was killed").doesNotContain("requeued");
    assertThat(node.requeuer.looks).isZero();
  }

  @ParameterizedTest
  @CsvSource({"true, requeue --exclude=node1", "false, requeue"})
  void aVictimOfLeftoversAvoidsTheNodeIfItCan(boolean hasOtherNodes, String changes) {
    boot("AllJobsMemoryCap=300");
    node.requeuer.hasOtherNodes = hasOtherNodes;
    FakeStep earlier = step(9, 250);
    node.hold(earlier.pid(0), 0, 200);
    earlier.end();
    FakeStep victim = script(1, 120);
    node.hold(victim.pid(0), 80, 0);
    Path root = victim.fence.jobCgroup().getParent().getParent();
    node.oomKill(victim.pid(0), root, true);

    node.pass(A_WHILE);

    awaitOutput(victim, "because of what ended jobs left in memory");
    victim.end();
    assertThat(String.join(" ", node.requeuer.changes)).isEqualTo(changes);
  }

  @ParameterizedTest
  @CsvSource({
    "150, true, false, requeue --mem=400M",
    "150, false, false, ''",
    "150, true, true, ''",
    "100, true, false, ''"
  })
  void aScriptThatFailsAfterItsSignalIsRetried(
      long held, boolean fails, boolean stopped, String changes) {
    boot("");
    FakeStep script = new FakeStep(node, 1, 200, StepId.Special.BATCH, 200);
    script.taskCount = 1;
    script.slurm.variables.put("SLURM_MEM_PER_NODE", "200");
    script.signal = Optional.of("B:USR1@70%");
    script.retryMemory = Optional.of(List.of(Size.ofMebibytes(400)));
    script.stopped = stopped;
    node.requeuer.ask(200);
    holding(script.start(), held).endTask(0, fails);
    script.end();

    assertThat(String.join(" ", node.requeuer.changes)).isEqualTo(changes);
  }
}
