package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.Packed;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.Accounting.Tres;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.accounting.waste.Kind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.sizing.Bottleneck;
import org.stepfence.proctrack.sizing.Sizer;

/** {@code advise}, {@code replay} and {@code size}, on jobs that ask for 1000M. */
class SizingCommandsTest {
  private static final String SLURM = "SelectTypeParameters=CR_Core_Memory";
  private final Instant morning = Instant.now().minus(Duration.ofDays(20));

  private final FakePendingJobs queue = new FakePendingJobs();
  private Fixture machine;
  private int hour;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    machine.pendingJobs = queue;
    machine.configure(SLURM, "AutoSize=yes");
  }

  /** Each runs for the hour after the last one's. */
  private void ended(
      long uid, String name, long reserved, String state, String comment, long rssMib) {
    Tres tres = new Tres(reserved, queue.cpus, 1);
    long id = machine.accounting.accounted.size() + 1L;
    machine.accounting.accounted.add(
        new Accounting.Accounted(
            id,
            "" + id,
            uid,
            "",
            "physics",
            "batch",
            3600,
            Optional.of(morning.plus(Duration.ofHours(++hour))),
            comment,
            name,
            new Accounting.Resources(
                state, "normal", "node1", tres, tres, true, rssMib << 20, rssMib << 20)));
  }

  private static String digest(long need, String more) {
    return "stepfence v1 need=%dM limit=1000M asked=1000M end=completed%s takes_sized=yes advice=--mem=%dM"
        .formatted(need, more, need + 24);
  }

  private void ran(long... needs) {
    for (long need : needs) {
      ended(Fixture.ALICE, "align_" + hour, 1000, "COMPLETED", digest(need, ""), 0);
    }
  }

  private void missed(int times) {
    for (int i = 0; i < times; i++) {
      ended(Fixture.ALICE, "align_0", 100, "REQUEUED", note(100), 0);
    }
  }

  private static String note(long reserved) {
    return "stepfence v1 sized_from=--mem=1000M sized_to=" + reserved + "M";
  }

  private void fiveRuns() {
    ran(80, 84, 84, 70, 84);
  }

  private Bottleneck round(Sizer sizer) throws IOException {
    return sizer.round(Lines.rules("AutoSize=yes"), 100, false, decision -> {});
  }

  @Test
  void aQueueThatCpusHoldBackIsSizedOnlyNowAndThenAndAnyOtherAtOnce() throws IOException {
    fiveRuns();
    Instant[] now = {Instant.now()};
    Sizer sizer =
        new Sizer(machine.accounting, queue, machine::identity, () -> now[0], /* asUser= */ false);
    assertThat(round(sizer)).isEqualTo(Bottleneck.NONE);

    queue.nodes = List.of(new PendingJobs.Node("batch", "node1", 8, 4000, 8, 4000));
    queue.add(50, Fixture.ALICE, 1000, "");
    assertThat(round(sizer)).isEqualTo(Bottleneck.CPUS);
    assertThat(queue.updates).isEmpty();

    now[0] = now[0].plus(Duration.ofMinutes(5));
    round(sizer);
    round(sizer);
    assertThat(queue.updates).hasSize(1);

    queue.nodes = List.of(new PendingJobs.Node("batch", "node1", 8, 3999, 8, 3999));
    assertThat(round(sizer)).isEqualTo(Bottleneck.MEMORY);
    assertThat(queue.updates).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"4000, 0", "3999, 1"})
  void aSizerThatStartsAtRestSizesAtOnceOnlyIfMemoryHoldsJobsBack(long nodeMib, int sized)
      throws IOException {
    fiveRuns();
    queue.nodes = List.of(new PendingJobs.Node("batch", "node1", 8, nodeMib, 8, nodeMib));
    queue.add(50, Fixture.ALICE, 1000, "");
    Sizer sizer = new Sizer(machine.accounting, queue, machine::identity, Instant::now, false);

    sizer.startAtRest();
    round(sizer);

    assertThat(queue.updates).hasSize(sized);
  }

  @ParameterizedTest
  @CsvSource({
    "4000, 2000, false, CPUS, 60",
    "3999, 1000, false, MEMORY, 30",
    "4000, 2001, false, MEMORY, 30",
    "4000, 2000, true, MEMORY, 30"
  })
  void memoryMayHoldJobsBackIfAnyThatWaitsOrRunsHasMoreOfItThanOfTheCpus(
      long nodeMib, long usedMib, boolean isSized, Bottleneck expected, int pause)
      throws IOException {
    queue.nodes = List.of(new PendingJobs.Node("batch", "node1", 8, nodeMib, 4, usedMib));
    queue.add(50, Fixture.ALICE, isSized ? 100 : 1000, isSized ? note(100) : "");

    Bottleneck found =
        round(new Sizer(machine.accounting, queue, machine::identity, Instant::now, false));

    assertThat(found).isEqualTo(expected);
    assertThat(found.pauseAfter(40, 30)).isEqualTo(pause);
  }

  @ParameterizedTest
  @CsvSource({"'', 0, 2", "'User=alice ', 1, 2", "'Group=physics ', 1, 2", "'User=bob ', 1, 0"})
  void theNameServiceIsAskedOnlyForRulesThatSelectByUserOrGroup(
      String selector, int lookUps, int sized) throws IOException {
    fiveRuns();
    queue.add(50, Fixture.ALICE, 1000, "");
    queue.add(51, Fixture.ALICE, 1000, "");
    List<Long> asked = new ArrayList<>();
    LongFunction<Description.Identity> names =
        uid -> {
          asked.add(uid);
          return machine.identity(uid);
        };

    new Sizer(machine.accounting, queue, names, Instant::now, /* asUser= */ false)
        .round(Lines.rules(selector + "AutoSize=yes"), 100, false, decision -> {});

    assertThat(asked).hasSize(lookUps);
    assertThat(queue.updates).hasSize(sized);
  }

  @Test
  void adviceCoversTheHighestRunOfOneUserAndSaysWhatItCannotTell() {
    ran(30, 150, 40);
    ended(Fixture.BOB, "align_1", 1000, "COMPLETED", digest(900, ""), 0);
    ended(
        Fixture.ALICE,
        "align_9",
        1000,
        "TIMEOUT",
        "stepfence v1 need=5M limit=1000M asked=1000M end=timeout advice=unknown",
        0);

    assertThat(machine.run("advise", "2").out())
        .contains(
            "'align_#' of alice",
            "4, of which 3 finished well",
            "median 40 MiB",
            "highest 150 MiB",
            "--mem=174M",
            "too few runs",
            "vary too much");
    assertThat(machine.run("report", "--since", "30d", "--by", "name").rows())
        .anyMatch(row -> row.matches("align_1 alice 1 .* 150 MiB --mem=174M\\? .*"))
        .anyMatch(row -> row.matches("align_1 bob 1 .* 900 MiB --mem=924M\\? .*"));
    machine.uid = Fixture.ALICE;
    assertThat(machine.run("advise", "--name", "align_77", "-q").out()).isEqualTo("--mem=174M\n");
    assertThat(machine.run("advise", "4").exit()).isEqualTo(3);
    assertThat(machine.run("advise", "--name", "align_1", "--user", "bob").exit()).isEqualTo(4);
  }

  @Test
  void oneRunWithoutAFigureLeavesTheKindWithout() {
    fiveRuns();
    ended(
        Fixture.ALICE,
        "align_9",
        1000,
        "COMPLETED",
        digest(50, "").replace("--mem=74M", "unknown"),
        0);
    Fixture.Result result = machine.run("advise", "1", "--quiet");
    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.out()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "run_17, run_#", "nf-ALIGN_(liver A), nf-ALIGN_#", "3f2504e0-4f89-11d3-9a0c-0305e82c3301, #",
    "ci-9fceb02-build, ci-#-build", "2027-01-04 backup, #-#-# backup", "facade, facade"
  })
  void aKindsNameLacksWhatVaries(String name, String kind) {
    assertThat(Kind.nameOf(name)).isEqualTo(kind);
  }

  @Test
  void othersFiguresServeReportsAndAdviceButNeverSizing() {
    String sampled =
        "JS1:" + Packed.pack("{\"nodes\":{\"node1\":{\"used_memory\":" + (100 << 20) + "}}}");
    for (int i = 0; i < 5; i++) {
      ended(Fixture.ALICE, "align_1", 1000, "COMPLETED", sampled, 700);
    }
    ended(Fixture.ALICE, "align_1", 1000, "COMPLETED", "JS1:Short", 200);
    ended(Fixture.BOB, "other", 1000, "COMPLETED", digest(10, ""), 0);
    queue.add(70, Fixture.ALICE, 1000, "");

    for (String command : List.of("report --since 30d", "advise 1", "replay --since 30d")) {
      assertThat(machine.run(command.split(" ", -1)).out())
          .contains(
              "5 jobs is from the comments of jobstats. These are samples",
              "1 job is from Slurm's MaxRSS. It may count");
    }
    assertThat(machine.run("advise", "1", "-q").out()).isEqualTo("--mem=230M\n");
    assertThat(machine.run("report", "1").out())
        .contains("job 1: COMPLETED", "100 MiB", "ask for --mem=116M", "comments of jobstats");
    assertThat(machine.run("report", "6", "--json").at("measured_by").getAsString())
        .isEqualTo("max_rss");
    ended(Fixture.BOB, "large", 1000, "OUT_OF_MEMORY", "", 990);
    assertThat(machine.run("report", "8").out())
        .contains("job 8: OUT_OF_MEMORY", "ask for more memory than it had", "MaxRSS");
    assertThat(machine.run("size", "-n").out()).contains("only 0 such jobs");
  }

  @Test
  void aKindIsSizedOnceAndAnArrayWithOneCall() {
    fiveRuns();
    queue.add(70, Fixture.ALICE, 1000, "");
    queue.addElements(71, 5, 99);
    queue.addElements(71, 3, 3);
    queue.add(72, Fixture.BOB, 1000, "");

    assertThat(machine.run("size", "--dry-run").out())
        .contains(
            "job 70 'align_99': would reserve 100 MiB of its 1000 MiB",
            "job 72 'align_99': is left alone");
    assertThat(queue.updates).isEmpty();
    assertThat(machine.run("size").exit()).isZero();
    assertThat(queue.updates)
        .containsExactly("70 --mem=100M " + note(100), "71_[3,5-99] --mem=100M " + note(100));

    queue.jobs.clear();
    queue.add(70, Fixture.ALICE, 100, note(100));
    assertThat(machine.run("size").out()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"1, --mem=125M", "4, --mem=200M", "5, --mem=1000M"})
  void aKindThatMissesGetsMoreAndThenItsRequestBack(int misses, String memory) {
    fiveRuns();
    missed(misses);
    queue.add(70, Fixture.ALICE, 100, note(100));
    machine.run("size");
    assertThat(queue.updates)
        .singleElement()
        .asString()
        .startsWith("70 " + memory + " stepfence v1 sized_from=--mem=1000M");
  }

  @Test
  void aRequeuedJobGetsItsRequestBackAndIsNotSizedAgain() {
    fiveRuns();
    queue.restarts = 1;
    queue.add(70, Fixture.ALICE, 100, note(100));
    queue.add(71, Fixture.ALICE, 1000, note(100));
    machine.run("size");
    assertThat(queue.updates).containsExactly("70 --mem=1000M " + note(1000));
  }

  @Test
  void whereAChangeTakesTwoCallsTheNoteAndTheMemoryNeverDisagree() {
    machine.configure(SLURM + ";AccountingStorageEnforce=limits", "AutoSize=yes");
    fiveRuns();
    queue.add(70, Fixture.ALICE, 500, note(500));
    queue.add(71, Fixture.ALICE, 1000, note(500));
    machine.run("size");
    assertThat(queue.updates)
        .containsExactly("70 --mem=1000M " + note(500), "71 --mem=100M " + note(100));
  }

  @Test
  void aJobWithOneCpuIsAskedForItsUnitOnlyWhileItIsNotSized() {
    queue.cpus = 1;
    fiveRuns();
    queue.add(70, Fixture.ALICE, 500, note(500));
    queue.add(71, Fixture.ALICE, 1000, note(500));
    queue.add(72, Fixture.ALICE, 1000, "");
    machine.run("size");
    assertThat(queue.updates).hasSize(3).allMatch(update -> update.contains(" --mem=100M "));
    assertThat(queue.askedForUnit).containsExactly(71L, 72L);
  }

  @Test
  void twoOutliersInARowAreCoveredButGetNoMoreForHavingMissed() {
    fiveRuns();
    fiveRuns();
    for (int i = 0; i < 2; i++) {
      ended(
          Fixture.ALICE,
          "align_0",
          100,
          "COMPLETED",
          digest(600, " sized_from=--mem=1000M sized_to=100M"),
          0);
    }
    queue.add(70, Fixture.ALICE, 1000, "");
    assertThat(machine.run("size", "-n").out()).contains("690 MiB", "2 that fell short");
  }

  @Test
  void aDriftIsFollowedAndAnOutlierIsNot() {
    queue.add(70, Fixture.ALICE, 1000, "");
    fiveRuns();
    fiveRuns();
    ran(600);
    assertThat(machine.run("size", "-n").out()).contains("100 MiB");
    ran(400);
    assertThat(machine.run("size", "-n").out()).contains("460 MiB");
  }

  @ParameterizedTest
  @CsvSource({
    "AutoSize=no, '', 1000, does not have AutoSize=yes",
    "AutoSize=yes RequeueVictims=no, '', 1000, does not have AutoSize=yes",
    "AutoSize=yes;Node=node1 Enforce=no, '', 1000, Enforce=yes and RequeueVictims=yes on node1",
    "AutoSize=yes, ticket 7, 1000, is not ours",
    "AutoSize=yes, stepfence v1 sized_from=--mem=1000M sized_to=100M, 300, someone else has changed",
    "AutoSize=yes, '', 2000, only 0 such jobs",
  })
  void aJobIsLeftAloneAndToldWhy(String rules, String comment, long memory, String why) {
    machine.configure(SLURM, rules.replace(';', '\n'));
    fiveRuns();
    queue.add(70, Fixture.ALICE, memory, comment);
    assertThat(machine.run("size", "-n").out()).contains(why);
    machine.run("size");
    assertThat(queue.updates).isEmpty();
  }

  @Test
  void noJobIsSizedWhereItCouldTell() {
    fiveRuns();
    queue.add(70, Fixture.ALICE, 1000, "");
    queue.partition = new PendingJobs.Partition(List.of("node1", "node2"), 0, 0);
    assertThat(machine.run("size", "-n").out()).contains("may run on node2");
    queue.partition = new PendingJobs.Partition(List.of("node1"), 400, 0);
    assertThat(machine.run("size", "-n").out()).contains("MaxMemPerCPU");
    queue.partition = new PendingJobs.Partition(List.of("node1"), 0, 999);
    assertThat(machine.run("size", "-n").out()).contains("more than MaxMemPerNode");
    queue.partition = new PendingJobs.Partition(List.of("node1"), 500, 1000);
    ended(Fixture.ALICE, "align_1", 1000, "COMPLETED", digest(80, " step_mem=yes"), 0);
    assertThat(machine.run("size", "-n").out()).contains("name their own memory");
    ended(Fixture.BOB, "b", 1000, "COMPLETED", digest(80, "").replace(" takes_sized=yes", ""), 0);
    assertThat(machine.run("size", "-n").out()).contains("may run on node1");
    machine.configure(SLURM + ";VSizeFactor=110", "AutoSize=yes");
    assertThat(machine.run("size").err()).contains("VSizeFactor");
  }

  @Test
  void usersTakeTurnsAtTheCalls() {
    fiveRuns();
    for (int i = 0; i < 5; i++) {
      ended(Fixture.BOB, "align_1", 1000, "COMPLETED", digest(84, ""), 0);
    }
    LongStream.range(100, 200).forEach(id -> queue.add(id, Fixture.BOB, 1000, ""));
    queue.add(300, Fixture.ALICE, 1000, "");

    assertThat(machine.run("size", "--calls", "9").err()).contains("98 jobs must wait");
    assertThat(queue.updates)
        .extracting(update -> update.substring(0, 3))
        .containsExactly("100", "300", "101");
  }

  @Test
  void replayLearnsOnlyFromRunsThatHadEnded() {
    fiveRuns();
    ran(84, 84, 300);
    Fixture.Result result = machine.run("replay", "--since", "30d", "--json");
    assertThat(result.at("replay/sized_jobs").getAsInt()).isEqualTo(3);
    assertThat(result.at("replay/missed_jobs").getAsInt()).isEqualTo(1);
    assertThat(result.at("replay/reserved_gib_hours").getAsDouble())
        .isEqualTo((5 * 1000 + 3 * 100) / 1024.0);
  }

  @Test
  void replayTakesANodesMemoryFromSlurmOrSaysThatItGuesses() {
    ran(1500, 1500, 1500);
    machine.configure(SLURM, "BorrowMemory=100%");
    assertThat(machine.run("replay", "--since", "30d").out())
        .contains("3 jobs by lending", "The memory of 1 node is unknown");

    queue.memory = Map.of("node1", Size.parse("1200"));
    assertThat(machine.run("replay", "--since", "30d").out())
        .contains("0 jobs by lending")
        .doesNotContain("unknown");
  }

  @Test
  void replayCountsKillsLoansAndRequeuesAndShowsTheSums() {
    ran(1200, 1900);
    for (int i = 0; i < 3; i++) {
      hour = 9;
      ran(700);
    }
    machine.configure(SLURM, "BorrowMemory=100% JobMemoryCapPerNode=1500 UserMemoryQuota=2000");

    assertThat(machine.run("replay", "--since", "30d").rows())
        .contains(
            "killed 1 job by JobMemoryCapPerNode=1500",
            "saved 1 job by lending",
            "requeued 1 job at a shared limit")
        .anyMatch(
            row -> row.matches("a user's sum on a node median 1400 MiB, .* highest 2100 MiB"));
  }
}
