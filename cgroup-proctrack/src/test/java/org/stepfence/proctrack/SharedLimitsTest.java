package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;

/** Who dies at a quota or the node's cap, with the node service. */
class SharedLimitsTest {
  private static final long BOB = 1501;

  @TempDir Path folder;
  private FakeNode node;

  private void serve(Ways way, String config) {
    node = way.node(folder, config);
    node.supervisor.holdSharedLimits();
  }

  /** A job of one step, whose first task has held this much for some seconds. */
  private FakeStep steady(long job, long uid, long asked, long mib) {
    FakeStep step = node.step(job, asked, 0, asked).with(it -> it.uid = uid).start();
    step.told.clear();
    node.pass(Duration.ofSeconds(1));
    node.hold(step.pid(0), mib, 0);
    node.pass(Duration.ofSeconds(5));
    return step;
  }

  /** Grows by 2 MiB each 50 ms, until it holds that much or dies. */
  private void grow(long pid, long fromMib, long toMib) {
    for (long mib = fromMib; mib <= toMib && node.kernel.isAlive(pid); mib += 2) {
      node.hold(pid, mib, 0);
      node.pass(Duration.ofMillis(50));
    }
    node.pass(Duration.ofSeconds(1));
  }

  private List<Long> dead(FakeStep... steps) {
    return Stream.of(steps)
        .filter(step -> !node.kernel.isAlive(step.pid(0)))
        .map(step -> step.jobId)
        .toList();
  }

  private Path root() {
    return node.store.jobs("node1").get(0).steps().get(0).layout().memory().root();
  }

  private Optional<Long> stopLine(Path cgroup) {
    return node.cgroups.memory().high(cgroup).map(Size::mebibytes);
  }

  private String score(FakeStep step) {
    return node.kernel.read(Path.of("/proc/" + step.pid(0) + "/oom_score_adj")).orElseThrow();
  }

  @ParameterizedTest
  @EnumSource
  void theNewcomerDiesAtTheCapAndOnlyTheAdminLearnsWhoHeldTheRest(Ways way) throws IOException {
    serve(way, "AllJobsMemoryCap=600");
    FakeStep bystander = steady(77, BOB, 400, 300);
    FakeStep newcomer = steady(2, 1500, 400, 0);
    grow(newcomer.pid(0), 0, 298);

    assertThat(dead(bystander, newcomer)).containsExactly(2L);
    assertThat(bystander.told).isEmpty();
    assertThat(newcomer.output())
        .contains(
            "the node's cap of 600 MiB", "is shared", "1 other job held 300 MiB", "its growth")
        .containsPattern("this job held 2[89]\\d MiB")
        .doesNotContain("77", "1501");
    KillRecord kill = (KillRecord) node.records(2).get(0);
    assertThat(kill.sharing().holders())
        .contains(new SharingRecord.Holder(77, BOB, 300 * FakeNode.MIB, 400 * FakeNode.MIB));
    assertThat(String.join("\n", kill.lines())).isEqualTo(newcomer.output());
    newcomer.end();
    assertThat(newcomer.failed).isTrue();
    assertThat(newcomer.told).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void anOlderJobThatGrowsDiesAtTheQuotaAndOtherUsersAreNotCounted(Ways way) {
    serve(way, "UserMemoryQuota=450");
    FakeStep older = steady(1, 1500, 450, 10);
    FakeStep bobs = steady(2, BOB, 450, 420);
    FakeStep small = steady(3, 1500, 100, 30);
    grow(older.pid(0), 10, 400);
    assertThat(dead(older, bobs, small)).isEmpty();

    grow(older.pid(0), 400, 440);
    assertThat(dead(older, bobs, small)).containsExactly(1L);
    assertThat(older.output()).contains("the user's quota of 450 MiB", "1 other job held 30 MiB");
  }

  @ParameterizedTest
  @EnumSource
  void killFirstGoesBeforeAJobAboveItsShareWhichGoesBeforeOneThatGrows(Ways way) {
    serve(way, "AllJobsMemoryCap=1000\nUser=1600 KillFirst=yes");
    FakeStep tiny = steady(1, 1600, 200, 2);
    FakeStep smaller = steady(2, 1600, 200, 50);
    FakeStep larger = steady(3, 1600, 200, 100);
    FakeStep unscheduled = steady(4, BOB, 0, 300);
    FakeStep within = steady(5, BOB, 400, 350);
    FakeStep grower = steady(6, 1500, 1000, 0);
    FakeStep[] all = {tiny, smaller, larger, unscheduled, within, grower};

    grow(grower.pid(0), 0, 190);
    assertThat(dead(all)).containsExactly(3L);
    grow(grower.pid(0), 190, 290);
    assertThat(dead(all)).containsExactly(2L, 3L);
    grow(grower.pid(0), 290, 340);
    assertThat(dead(all)).containsExactly(2L, 3L, 4L);
    grow(grower.pid(0), 340, 640);
    assertThat(dead(all)).containsExactly(2L, 3L, 4L, 6L);
    assertThat(larger.output()).contains("KillFirst");
    assertThat(unscheduled.output()).contains("more than its share");
  }

  @ParameterizedTest
  @EnumSource
  void aSlowLeakDiesRatherThanTheJobThatFilledTheCapBeforeIt(Ways way) {
    serve(way, "AllJobsMemoryCap=1000");
    FakeStep leaking = steady(1, 1500, 500, 20);
    FakeStep large = steady(2, BOB, 1000, 950);
    for (int mib = 21; mib < 35; mib++) {
      node.hold(leaking.pid(0), mib, 0);
      node.pass(Duration.ofSeconds(10));
    }
    assertThat(dead(leaking, large)).containsExactly(1L);
  }

  @ParameterizedTest
  @EnumSource
  void theVictimsOwnPolicySaysHowMuchOfItEnds(Ways way) {
    serve(way, "AllJobsMemoryCap=600 OnOOM=step");
    FakeStep bystander = steady(1, BOB, 400, 300);
    FakeStep victim = steady(2, 1500, 400, 0);
    grow(node.kernel.fork(victim.pid(1)), 0, 298);
    assertThat(dead(bystander, victim)).containsExactly(2L);
    assertThat(victim.told).singleElement().asString().contains("of rank 1", "whole step is ended");
  }

  @ParameterizedTest
  @EnumSource
  void aStepThatAnotherJvmHostsCountsAndIsToldByThatJvm(Ways way) {
    node = way.node(folder, "UserMemoryQuota=300");
    node.endJvms();
    node.startAnotherJvm();
    FakeStep first = steady(1, 1500, 300, 150);
    FakeStep second = steady(2, 1500, 300, 0);
    node.startAnotherJvm().holdSharedLimits();
    node.pass(Duration.ofSeconds(1));
    grow(second.pid(0), 0, 160);

    assertThat(dead(first, second)).containsExactly(2L);
    assertThat(second.told).singleElement().asString().contains("the user's quota");
  }

  @Test
  void aQuotaThatWasPassedWithoutTheServiceHoldsAgainAndCostsNoMoreThanItMust() {
    node = Ways.SLURM_V2.node(folder, "UserMemoryQuota=300");
    FakeStep[] jobs = {
      steady(1, 1500, 300, 260), steady(2, 1500, 300, 260), steady(3, 1500, 300, 260)
    };
    assertThat(jobs[0].logged).anyMatch(line -> line.contains("only the cap per job holds"));
    node.startAnotherJvm().holdSharedLimits();
    node.pass(Duration.ofSeconds(5));
    assertThat(dead(jobs)).containsExactly(2L, 3L);
  }

  @ParameterizedTest
  @EnumSource
  void whenTheVictimWillNotDieTheNextIsTaken(Ways way) {
    serve(way, "UserMemoryQuota=400");
    FakeStep bystander = steady(1, 1500, 300, 100);
    FakeStep stuck = steady(2, 1500, 400, 0);
    FakeStep next = steady(3, 1500, 300, 0);
    node.kernel.setUnkillable(stuck.pid(0), true);
    for (long mib = 0; stuck.told.isEmpty(); mib++) {
      node.hold(stuck.pid(0), mib, 0);
      node.pass(Duration.ofMillis(500));
    }
    node.pass(Duration.ofSeconds(5));
    assertThat(dead(bystander, stuck, next)).as("while none grows").isEmpty();
    grow(next.pid(0), 0, 4);
    node.pass(Duration.ofSeconds(5));
    assertThat(dead(bystander, stuck, next)).containsExactly(3L);
  }

  @ParameterizedTest
  @EnumSource
  void aJobThatFillsTmpfsDiesAloneThoughItsDeathFreesNothing(Ways way) {
    serve(way, "AllJobsMemoryCap=600");
    FakeStep bystander = steady(1, BOB, 400, 300);
    FakeStep writer = steady(2, 1500, 400, 0);
    for (long mib = 0; node.kernel.isAlive(writer.pid(0)); mib += 2) {
      node.hold(writer.pid(0), 1, mib);
      node.pass(Duration.ofMillis(50));
    }
    node.kernel.exit(writer.pid(1));
    node.pass(Duration.ofSeconds(30));
    assertThat(dead(bystander, writer)).containsExactly(2L);
    assertThat(stopLine(root())).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void cacheKillsNobodyAndJobsThatCannotReachTheLimitAreLeftAlone(Ways way) {
    serve(way, "AllJobsMemoryCap=600");
    FakeStep first = steady(1, BOB, 300, 298);
    FakeStep second = steady(2, 1500, 300, 298);
    assertThat(stopLine(root())).isEmpty();
    assertThat(score(second)).isEqualTo("0");

    node.hold(first.pid(0), 100, 0);
    FakeStep reader = steady(3, 1500, 300, 50);
    node.use(root(), 448, 0, 152);
    node.pass(Duration.ofSeconds(5));
    assertThat(dead(first, second, reader)).isEmpty();
  }

  /** A job of user 1600 whose largest process has been killed at the cap, and has not yet died. */
  private FakeStep dyingVictim(FakeStep grower) {
    FakeStep victim = steady(9, 1600, 700, 600);
    node.kernel.setUnkillable(victim.pid(0), true);
    for (long mib = 0; victim.told.isEmpty(); mib += 2) {
      node.hold(grower.pid(0), mib, 0);
      node.pass(Duration.ofMillis(50));
    }
    return victim;
  }

  @ParameterizedTest
  @EnumSource
  void nobodyElseDiesWhileALargeVictimIsStillFreeingItsMemory(Ways way) {
    serve(way, "AllJobsMemoryCap=1000\nUser=1600 KillFirst=yes");
    FakeStep grower = steady(1, BOB, 1000, 0);
    FakeStep victim = dyingVictim(grower);

    for (long freed = 20; freed <= 400; freed += 20) {
      node.hold(victim.pid(0), 600 - freed, 0);
      node.pass(Duration.ofMillis(100));
      node.hold(grower.pid(0), 384 + freed, 0);
      node.pass(Duration.ofMillis(100));
    }

    assertThat(dead(grower)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void nobodyElseDiesWhenTheGrowerEndsWhileTheServiceReadsTheJobs(Ways way) {
    serve(way, "UserMemoryQuota=600");
    FakeStep bystander = steady(1, 1500, 400, 300);
    FakeStep grower = steady(2, 1500, 400, 270);

    node.hold(grower.pid(0), 302, 0);
    node.kernel.afterNextRead(
        grower.fence.jobCgroup().resolve("memory.stat"),
        () -> {
          node.hold(grower.pid(0), 0, 0);
          node.kernel.exit(grower.pid(0));
          node.kernel.exit(grower.pid(1));
        });
    node.pass(Duration.ofSeconds(5));

    assertThat(dead(bystander, grower)).containsExactly(2L);
  }

  @ParameterizedTest
  @EnumSource
  void nobodyElseDiesWhileAJobThatSomeoneElseKilledFreesItsMemory(Ways way) {
    serve(way, "UserMemoryQuota=600");
    FakeStep bystander = steady(1, 1500, 400, 300);
    FakeStep grower = steady(2, 1500, 400, 270);

    node.hold(grower.pid(0), 302, 0);
    node.kernel.setUnkillable(grower.pid(0), true);
    node.kernel.signal(() -> Set.of(grower.pid(0), grower.pid(1)), Kernel.SIGKILL);
    node.pass(Duration.ofSeconds(1));
    node.kernel.exit(grower.pid(0));
    node.pass(Duration.ofSeconds(5));

    assertThat(dead(bystander, grower)).containsExactly(2L);
  }

  @ParameterizedTest
  @EnumSource
  void whatOtherJobsFreeGivesAStuckVictimNoMoreTime(Ways way) {
    serve(way, "AllJobsMemoryCap=1000\nUser=1600 KillFirst=yes");
    FakeStep grower = steady(1, BOB, 1000, 0);
    dyingVictim(grower);

    for (long mib = 384; mib < 394; mib++) {
      node.hold(grower.pid(0), mib + 3, 0);
      node.pass(Duration.ofMillis(300));
      node.hold(grower.pid(0), mib, 0);
      node.pass(Duration.ofMillis(300));
    }

    assertThat(dead(grower)).containsExactly(1L);
  }

  @ParameterizedTest
  @EnumSource(names = {"SLURM_V1", "SLURM_V2"})
  void noFencedJobIsChosenForTheGrowthOfOneThatIsNotFenced(Ways way) {
    serve(way, "AllJobsMemoryCap=1000");
    FakeStep first = steady(1, BOB, 600, 100);
    FakeStep second = steady(2, 1500, 600, 100);

    Path unfenced = second.fence.jobCgroup().resolveSibling("job_3");
    node.kernel.mkdir(unfenced);

    for (long mib = 20; mib <= 780; mib += 20) {
      node.hold(second.pid(0), 100 + mib / 100, 0);
      node.use(unfenced, mib, 0, 0);
      node.use(root(), 200 + mib / 100 + mib, 0, 0);
      node.pass(Duration.ofMillis(500));
    }

    assertThat(dead(first, second)).isEmpty();
    assertThat(List.of(score(first), score(second))).containsOnly("0");
  }

  @ParameterizedTest
  @EnumSource
  void theKernelPrefersNoVictimFarFromAQuotaAndOnlyTheCapsNearBoth(Ways way) {
    serve(way, "AllJobsMemoryCap=1000\nUser=1500 UserMemoryQuota=400");
    FakeStep first = steady(1, 1500, 400, 50);
    FakeStep second = steady(2, 1500, 400, 50);
    assertThat(List.of(score(first), score(second))).containsOnly("0");

    grow(second.pid(0), 50, 330);
    FakeStep grower = steady(3, BOB, 1000, 0);
    grow(grower.pid(0), 0, 580);

    assertThat(List.of(score(first), score(second), score(grower)))
        .containsExactly("0", "0", "999");
  }

  @ParameterizedTest
  @EnumSource
  void nearTheCapTheKernelPrefersANewcomerBeforeItHasGrown(Ways way) {
    serve(way, "AllJobsMemoryCap=1000");
    FakeStep bystander = steady(1, BOB, 1000, 950);

    FakeStep newcomer = node.step(2, 400, 0, 400).start();
    node.pass(Duration.ofMillis(1));

    assertThat(List.of(score(bystander), score(newcomer))).containsExactly("0", "999");
  }

  @Test
  void aStopLineLeavesAStepTheCacheThatFitsInTheQuota() {
    serve(Ways.SLURM_V2, "UserMemoryQuota=1000");
    FakeStep reader = steady(1, 1500, 800, 100);
    List<FakeStep> busy = Stream.of(2, 3, 4, 5).map(job -> steady(job, 1500, 800, 10)).toList();
    Path step = reader.fence.stepCgroup().getParent();

    busy.forEach(job -> node.hold(job.pid(0), 12, 0));
    node.use(step, 100, 0, 600);
    node.pass(Duration.ofSeconds(1));

    assertThat(stopLine(step).orElseThrow()).isBetween(700L, 960L);
  }

  @Test
  void cacheThatStepsCouldTradeForProgramMemoryDoesNotLiftTheirLinesPastTheQuota() {
    serve(Ways.SLURM_V2, "UserMemoryQuota=400");
    List<FakeStep> array = Stream.of(1, 2, 3, 4).map(job -> steady(job, 1500, 390, 10)).toList();
    List<Path> steps = array.stream().map(job -> job.fence.stepCgroup().getParent()).toList();

    steps.subList(0, 3).forEach(step -> node.use(step, 10, 0, 150));
    node.pass(Duration.ofSeconds(1));

    assertThat(steps.stream().mapToLong(step -> stopLine(step).orElseThrow()).sum())
        .isBetween(400L, 408L);
    assertThat(stopLine(steps.get(3)).orElseThrow()).as("room to start growing").isGreaterThan(30);
  }

  @Test
  void theSlackOfAllStopLinesTogetherIsASmallPartOfTheQuota() {
    serve(Ways.SLURM_V2, "UserMemoryQuota=10000");
    List<FakeStep> array =
        Stream.iterate(1, job -> job + 1)
            .limit(10)
            .map(job -> steady(job, 1500, 2000, 1000))
            .toList();

    assertThat(
            array.stream()
                .mapToLong(job -> stopLine(job.fence.stepCgroup().getParent()).orElseThrow())
                .sum())
        .isBetween(10_001L, 10_100L);
  }

  @Test
  void swapThatTheKernelWillNotUseSparesNobody() {
    serve(Ways.OWN_V2, "AllJobsMemoryCap=600 SwapCap=500");
    node.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 8000000 kB\nSwapFree: 1000000 kB");
    node.kernel.put(Path.of("/proc/sys/vm/swappiness"), "0");
    FakeStep first = steady(1, BOB, 400, 300);
    FakeStep second = steady(2, 1500, 400, 0);

    grow(second.pid(0), 0, 296);

    assertThat(dead(first, second)).containsExactly(2L);
  }

  @Test
  void whileTheKernelCanSwapNobodyDies() {
    serve(Ways.OWN_V2, "AllJobsMemoryCap=600 SwapCap=500");
    node.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 8000000 kB\nSwapFree: 1000000 kB");
    FakeStep first = steady(1, BOB, 400, 300);
    FakeStep second = steady(2, 1500, 400, 0);
    grow(second.pid(0), 0, 296);
    assertThat(dead(first, second)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V2", "SLURM_V2"})
  void theKernelLearnsItsVictimBeforeTheLineIsRaisedAndTheNextServiceUndoesBoth(Ways way) {
    serve(way, "AllJobsMemoryCap=1000");
    FakeStep bystander = steady(1, BOB, 800, 700);
    Path root = root();
    assertThat(stopLine(root())).isEmpty();
    FakeStep grower = steady(2, 1500, 800, 100);
    assertThat(stopLine(root())).contains(940L);

    grow(grower.pid(0), 100, 250);
    assertThat(List.of(score(bystander), score(grower))).containsExactly("0", "999");
    assertThat(node.kernel.writes())
        .containsSubsequence(
            "/proc/" + grower.pid(0) + "/oom_score_adj=999",
            root() + "/memory.high=" + 980 * FakeNode.MIB);

    bystander.end();
    node.endJvms();
    node.startAnotherJvm().holdSharedLimits();
    node.pass(Duration.ofSeconds(1));
    assertThat(stopLine(root)).isEmpty();
    assertThat(score(grower)).isEqualTo("0");
  }

  @Test
  void inSlurmsV2TreeStepsDivideWhatIsFreeAndOneThatGrowsGetsMostOfIt() {
    serve(Ways.SLURM_V2, "UserMemoryQuota=400");
    FakeStep first = steady(1, 1500, 400, 200);
    FakeStep second = steady(2, 1500, 400, 40);
    Path idle = first.fence.stepCgroup().getParent();
    Path step = second.fence.stepCgroup().getParent();
    assertThat(stopLine(idle).orElseThrow()).isBetween(281L, 283L);
    assertThat(stopLine(step).orElseThrow()).isBetween(121L, 123L);

    node.hold(second.pid(0), 80, 0);
    node.pass(Duration.ofMillis(200));
    assertThat(stopLine(idle).orElseThrow()).isBetween(231L, 233L);
    assertThat(stopLine(step).orElseThrow()).isBetween(171L, 173L);

    for (long mib = 80; mib < 200; mib++) {
      node.hold(second.pid(0), mib, 0);
      node.pass(Duration.ofMillis(200));
      assertThat(stopLine(step).orElseThrow()).as("room to grow").isGreaterThan(mib);
    }
    first.end();
    node.pass(Duration.ofSeconds(1));
    assertThat(stopLine(step)).isEmpty();
  }

  @Test
  void whatAStepTakesWhileItsJobIsReadDoesNotRaiseItsStopLine() {
    serve(Ways.SLURM_V2, "UserMemoryQuota=400");
    steady(1, 1500, 400, 200);
    FakeStep second = steady(2, 1500, 400, 50);
    String line = second.fence.stepCgroup().getParent() + "/memory.high=";

    node.kernel.afterNextRead(
        second.fence.jobCgroup().resolve("memory.stat"), () -> node.hold(second.pid(0), 190, 0));
    node.pass(Duration.ofSeconds(1));

    assertThat(node.kernel.writes())
        .filteredOn(write -> write.startsWith(line))
        .map(write -> Long.parseLong(write.substring(line.length())) / FakeNode.MIB)
        .isNotEmpty()
        .allMatch(mib -> mib <= 204);
  }

  @ParameterizedTest
  @EnumSource
  void aLiftedLimitStaysLiftedThoughAnOlderJobGoesOn(Ways way) {
    serve(way, "UserMemoryQuota=500 AllJobsMemoryCap=900");
    FakeStep old = steady(1, 1500, 400, 300);
    node.config = "";
    FakeStep large = steady(2, 1500, 4000, 2000);
    steady(3, 1500, 100, 10).end();
    FakeStep later = node.step(1, 400, 1, 400).start();
    node.pass(Duration.ofSeconds(20));

    assertThat(node.limit(root())).isEmpty();
    assertThat(node.limit(large.fence.jobCgroup().getParent())).isEmpty();
    assertThat(dead(old, large, later)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void jobsKeepTheirQuotaWhenTheFileOfWantedLimitsIsLost(Ways way) throws IOException {
    node = way.node(folder, "UserMemoryQuota=300");
    FakeStep first = steady(1, 1500, 300, 150);
    FakeStep second = steady(2, 1500, 300, 0);
    Files.delete(folder.resolve("run/wanted-limits"));
    node.endJvms();
    node.config = "";
    node.startAnotherJvm().holdSharedLimits();
    first.resume();
    second.resume();
    node.pass(Duration.ofSeconds(3));
    grow(second.pid(0), 0, 160);
    assertThat(dead(first, second)).containsExactly(2L);
  }

  @ParameterizedTest
  @EnumSource
  void aJobThatTheKernelKillsForWhatEndedJobsLeftIsToldSo(Ways way) {
    node = way.node(folder, "AllJobsMemoryCap=300");
    FakeStep step = steady(1, BOB, 100, 55);
    node.hold(step.pid(0), 0, 0);
    node.use(root(), 0, 200, 0);
    node.oomKill(step.pid(0), root(), true);
    step.end();
    assertThat(step.output())
        .contains("this job held 55 MiB", "no other job", "have ended left 200 MiB", "your admins")
        .doesNotContain("--exclusive");
  }

  /** The kernel kills a job of 40 MiB beside one of 215, and no JVM has looked yet. */
  private void killBeside(FakeStep victim, FakeStep other) {
    node.hold(victim.pid(0), 40, 0);
    node.hold(other.pid(0), 15, 200);
    node.kernel.log("[  pid  ]   uid  tgid total_vm      rss pgtables_bytes name");
    node.kernel.log("[ " + victim.pid(0) + "] 1500 1 10240 10240 0 hog");
    node.oomKill(victim.pid(0), root(), true);
  }

  @ParameterizedTest
  @EnumSource
  void whatAnotherJobHasFreedSinceTheKillIsNotSaidToBeTheVictims(Ways way) {
    node = way.node(folder, "AllJobsMemoryCap=255");
    FakeStep victim = steady(1, 1500, 100, 0);
    FakeStep other = steady(2, BOB, 300, 0);
    killBeside(victim, other);
    node.hold(other.pid(0), 0, 0);
    victim.end();
    assertThat(victim.output()).contains("this job held 40 MiB, and 1 other job held 215 MiB.");
  }

  @ParameterizedTest
  @EnumSource
  void whatAnotherJobHasTakenSinceTheKillWasStillTheVictims(Ways way) {
    node = way.node(folder, "AllJobsMemoryCap=255");
    FakeStep victim = steady(1, 1500, 100, 0);
    FakeStep other = steady(2, BOB, 300, 0);
    killBeside(victim, other);
    node.hold(other.pid(0), 50, 200);
    victim.end();
    assertThat(victim.output()).contains("this job held 40 MiB, and 1 other job held 215 MiB.");
  }

  @ParameterizedTest
  @EnumSource
  void aJobThatHasEndedSinceTheKillStillCounts(Ways way) {
    node = way.node(folder, "AllJobsMemoryCap=255");
    FakeStep victim = steady(1, 1500, 100, 0);
    FakeStep other = steady(2, BOB, 300, 0);
    killBeside(victim, other);
    node.hold(other.pid(0), 0, 0);
    other.end();
    victim.end();
    assertThat(victim.output())
        .contains("this job held 40 MiB, and jobs that have ended since held 215 MiB.");
  }

  @ParameterizedTest
  @EnumSource
  void inRandomTrialsOnlyTheJobThatGrowsDies(Ways way) {
    for (int seed = 0; seed < 5; seed++) {
      Random random = new Random(seed);
      node = way.node(folder.resolve("seed" + seed), "AllJobsMemoryCap=500");
      node.supervisor.holdSharedLimits();
      FakeStep[] jobs = new FakeStep[4];
      for (int i = 0; i < jobs.length; i++) {
        jobs[i] = steady(i + 1, 1500 + random.nextInt(3), 500, 10 + random.nextInt(110));
      }
      FakeStep grower = jobs[random.nextInt(jobs.length)];
      long child = node.kernel.fork(grower.pid(0));
      for (long mib = 0; grower.told.isEmpty(); mib += 1 + random.nextInt(9)) {
        node.hold(child, mib, 0);
        node.pass(Duration.ofMillis(random.nextInt(100)));
        assertThat(Stream.of(jobs).filter(job -> !job.told.isEmpty()))
            .as("seed %d", seed)
            .isSubsetOf(grower);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void twoJobsThatStartBetweenTwoRoundsAreBothWatchedAtOnce(Ways way) {
    serve(way, "AllJobsMemoryCap=600");
    node.pass(Duration.ofMillis(100));
    FakeStep first = node.step(1, 400, 0, 400).with(it -> it.uid = BOB).start();
    node.pass(Duration.ofMillis(100));
    node.hold(first.pid(0), 300, 0);
    FakeStep second = node.step(2, 300, 0, 300).start();
    for (long mib = 0; mib <= 298 && node.kernel.isAlive(second.pid(0)); mib += 2) {
      node.hold(second.pid(0), mib, 0);
      node.pass(Duration.ofMillis(mib < 280 ? 1 : 50));
    }

    assertThat(dead(first, second)).containsExactly(2L);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "SLURM_V1"})
  void aJobWithLittleToFreeStaysTheLikelyVictimWhileNoOtherGrows(Ways way) {
    serve(way, "AllJobsMemoryCap=500");
    FakeStep neighbour = steady(1, BOB, 300, 280);
    FakeStep writer = steady(2, 1500, 400, 1);
    node.hold(writer.pid(0), 1, 190);
    node.pass(Duration.ofSeconds(10));

    assertThat(List.of(score(neighbour), score(writer))).containsExactly("0", "999");
  }

  @Test
  void aSparedJobAndItsNewChildrenGetItsOwnScoreBack() {
    serve(Ways.OWN_V2, "AllJobsMemoryCap=500");
    steady(1, BOB, 300, 250);
    FakeStep near = steady(2, 1500, 400, 1);
    node.kernel.write(Path.of("/proc/" + near.pid(0) + "/oom_score_adj"), "300");
    grow(near.pid(0), 200, 220);
    assertThat(score(near)).isEqualTo("999");
    long child = node.kernel.fork(near.pid(0));

    node.hold(near.pid(0), 10, 0);
    node.pass(Duration.ofSeconds(2));

    assertThat(score(near)).isEqualTo("300");
    assertThat(node.kernel.read(Path.of("/proc/" + child + "/oom_score_adj"))).contains("300");
  }

  @Test
  void theProcessThatFillsAMemfdDiesAndNotItsLargerParent() {
    serve(Ways.OWN_V2, "AllJobsMemoryCap=500");
    steady(1, BOB, 300, 250);
    FakeStep step = steady(2, 1500, 400, 20);
    long writer = node.kernel.fork(step.pid(0));
    for (long pid : List.of(step.pid(0), writer)) {
      node.kernel.open(pid, new Descriptor.MemoryFile("inherited", 225L << 20));
    }
    node.hold(writer, 1, 225);
    node.pass(Duration.ofSeconds(2));

    assertThat(node.kernel.isAlive(writer)).isFalse();
    assertThat(node.kernel.isAlive(step.pid(0))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"file_mapped 900000000", "workingset_refault_file 9000"})
  void aStopLineLeavesAStepAllTheCacheThatItReadsAgainAndAgain(String evidence) {
    serve(Ways.SLURM_V2, "UserMemoryQuota=1000");
    List<FakeStep> idle = Stream.of(1, 2, 3).map(job -> steady(job, 1500, 800, 33)).toList();
    Path step = steady(4, 1500, 900, 1).fence.stepCgroup().getParent();

    node.use(step, 1, 0, 860);
    Path stat = step.resolve("memory.stat");
    node.kernel.put(stat, node.kernel.read(stat).orElseThrow() + "\n" + evidence);
    node.pass(Duration.ofSeconds(1));

    long others =
        idle.stream()
            .mapToLong(job -> stopLine(job.fence.stepCgroup().getParent()).orElseThrow())
            .sum();
    assertThat(stopLine(step).orElseThrow()).isGreaterThan(870);
    assertThat(stopLine(step).orElseThrow() + others).isLessThan(1015);
  }

  @ParameterizedTest
  @CsvSource({"400, 400", "990, 940"})
  void anAdminsOwnMemoryHighIsNeverRaisedAndIsPutBack(long admins, long meanwhile) {
    serve(Ways.SLURM_V2, "AllJobsMemoryCap=1000");
    steady(1, BOB, 800, 100);
    Path root = root();
    node.kernel.write(root.resolve("memory.high"), Long.toString(admins * FakeNode.MIB));
    FakeStep second = steady(2, 1500, 800, 100);
    assertThat(stopLine(root)).contains(meanwhile);

    node.kernel.write(root.resolve("memory.high"), Long.toString((admins + 1) * FakeNode.MIB));
    node.pass(Duration.ofSeconds(2));
    second.end();
    node.pass(Duration.ofSeconds(2));

    assertThat(stopLine(root)).contains(admins + 1);
  }

  @Test
  void choosingAVictimReadsABoundedNumberOfProcesses() {
    serve(Ways.OWN_V2, "AllJobsMemoryCap=500");
    steady(1, BOB, 300, 250);
    FakeStep crowd = steady(2, 1500, 400, 20);
    for (int i = 0; i < 6000; i++) {
      node.kernel.fork(crowd.pid(0));
    }
    node.hold(crowd.pid(0), 245, 0);
    long before = node.kernel.reads("status");
    node.pass(Duration.ofSeconds(1));

    assertThat(dead(crowd)).containsExactly(2L);
    assertThat(node.kernel.reads("status") - before).isLessThan(6000);
  }

  @ParameterizedTest
  @EnumSource
  void theCapStaysWhileAStepRunsWhoseStateCouldNotBeSaved(Ways way) throws IOException {
    node = way.node(folder, "AllJobsMemoryCap=500");
    FakeStep neighbour = node.step(1, 300, 0, 300).start();
    Path root = root();
    Files.createDirectories(node.store.job("node1", 2).file(".step_0.new/full"));
    FakeStep stateless = node.step(2, 300, 0, 300).start();

    neighbour.end();
    assertThat(node.limit(root)).contains(500L);
    stateless.end();
    assertThat(node.limit(root)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aFirstStepThatIsCutShortAndRepeatedStillSetsTheNewCap(Ways way) {
    node = way.node(folder, "AllJobsMemoryCap=900");
    node.step(1, 300, 0, 300).start();
    node.config = "AllJobsMemoryCap=500";
    FakeStep repeated = new FakeStep(node, 2, 300, StepId.Special.BATCH, 300).fork();
    node.kernel.afterNextRead(
        root().resolve(node.kernel.isV2() ? "memory.max" : "memory.limit_in_bytes"),
        () -> {
          throw new InternalError("the JVM dies here");
        });
    assertThatThrownBy(repeated::launch).isInstanceOf(InternalError.class);

    repeated.launch();

    assertThat(node.limit(root())).contains(500L);
    assertThat(node.limit(repeated.taskCgroup(0))).contains(300L);
    assertThat(dead(repeated)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V2", "SLURM_V2"})
  void aBurstThatAJobsOwnFigureMissesIsNotTakenForAnUnfencedJob(Ways way) {
    serve(way, "AllJobsMemoryCap=600");
    steady(1, BOB, 400, 290);
    FakeStep grower = steady(2, 1500, 400, 260);
    grow(grower.pid(0), 260, 278);
    assertThat(score(grower)).isEqualTo("999");
    int before = node.kernel.writes().size();
    Path total = root().resolve("memory.current");
    Path own = grower.fence.jobCgroup().resolve("memory.current");
    Runnable goneForAMoment =
        () -> {
          node.hold(grower.pid(0), 200, 0);
          node.kernel.afterNextRead(own, () -> node.hold(grower.pid(0), 282, 0));
        };

    // The first reading of the total only tells that something has changed.
    node.hold(grower.pid(0), 282, 0);
    node.kernel.afterNextRead(total, () -> node.kernel.afterNextRead(total, goneForAMoment));
    node.pass(Duration.ofSeconds(1));

    List<String> writes = node.kernel.writes();
    assertThat(writes.subList(before, writes.size()))
        .noneMatch(write -> write.contains("oom_score_adj"));
  }
}
