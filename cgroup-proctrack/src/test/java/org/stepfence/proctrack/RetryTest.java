package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.JobRelay.RetryOutcome;
import org.stepfence.proctrack.retry.FakeRequeuer;

/** {@code --fence-retry-mem} over several runs, and with a controller that is strict or slow. */
class RetryTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private FakeNode node;
  private FakeRequeuer slurm;
  private String per = "NODE";

  @BeforeEach
  void aNode(@TempDir Path folder) {
    node = Ways.OWN_V2.node(folder, "");
    slurm = node.requeuer;
  }

  private FakeStep start(String sizes) {
    slurm.state = "RUNNING";
    FakeStep script = new FakeStep(node, 1, slurm.minMemory, StepId.Special.BATCH, slurm.minMemory);
    script.retryMemory = Optional.of(Stream.of(sizes.split(",", -1)).map(Size::parse).toList());
    script.slurm.variables.put("SLURM_MEM_PER_" + per, Long.toString(slurm.minMemory));
    return script.start();
  }

  private FakeStep kill(FakeStep script) {
    node.oomKill(script.pid(0), script.fence.jobCgroup(), true);
    node.pass(Duration.ofSeconds(1));
    return script;
  }

  private FakeStep runOutOfMemory(String sizes) {
    FakeStep script = kill(start(sizes));
    script.end();
    return script;
  }

  /** The step ends as soon as the first turn has failed. */
  private FakeStep endUnfinished() {
    FakeStep script = kill(start("200"));
    awaitFailedTurn();
    script.timeLeft = Duration.ofMillis(100);
    script.end();
    return script;
  }

  private void awaitFailedTurn() {
    assertThat(Threads.until(PATIENCE, () -> orders().anyMatch(this::hasTrouble))).isTrue();
  }

  private boolean hasTrouble(Path order) {
    return StateFile.read(order, fields -> fields.get("trouble"))
        .filter(trouble -> !trouble.isEmpty())
        .isPresent();
  }

  private Stream<Path> orders() {
    Path folder = node.store.folder().resolve("requeues");
    return Store.names(folder).stream().filter(name -> name.startsWith("1.")).map(folder::resolve);
  }

  /** Each turn is another JVM's. */
  private void serveFor(int turns, Duration each) {
    for (int turn = 0; turn < turns; turn++) {
      node.endJvms();
      node.pass(each);
      node.startAnotherJvm();
      node.retries.takeTurns();
    }
  }

  private void dividesAbove100(long asked) {
    per = "CPU";
    slurm.addPartition("batch", 2800, "the cluster", true, 100);
    slurm.ask(asked);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachSizeIsTriedOnceThoughSlurmDividesItAndEachRunHearsOfAllBefore(boolean showsRequest) {
    dividesAbove100(100);
    slurm.showsRequest = showsRequest;
    runOutOfMemory("200,400");
    runOutOfMemory("200,400");
    FakeStep last = runOutOfMemory("200,400");

    assertThat(slurm.changes)
        .containsExactly("requeue", "--mem-per-cpu=200M", "requeue", "--mem-per-cpu=400M");
    assertThat(last.output())
        .containsSubsequence(
            "run 1 ran out of memory with --mem-per-cpu=100M",
            "was killed",
            "run 2 ran out of memory with --mem-per-cpu=200M",
            "was killed",
            "run 3 has --mem-per-cpu=400M",
            "no size is above its --mem-per-cpu=400M");
    assertThat(last.cancelled).containsExactly("job");
    assertThat(slurm.starts).isEmpty();
    assertThat(node.outputs.note).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRequestThatSlurmDividedAtOnceIsNotLowered(boolean showsRequest) {
    dividesAbove100(200);
    slurm.showsRequest = showsRequest;

    assertThat(runOutOfMemory("150,200,400").output())
        .containsOnlyOnce("requeued to run with")
        .contains("requeued to run with --mem-per-cpu=400M");
    assertThat(slurm.changes).containsOnlyOnce("requeue").endsWith("--mem-per-cpu=400M");
  }

  @Test
  void anOutputThatIsKeptDoesNotGetTheStoryTwice() {
    runOutOfMemory("200");
    node.outputs.isKept = true;
    FakeStep second = start("200");
    second.end();
    assertThat(second.told).singleElement().asString().contains("run 2 has --mem=200M");
  }

  @Test
  void aRunWhoseNoteIsDamagedStillHearsWhichItIs() {
    runOutOfMemory("200");
    node.outputs.note = "run x\n\u001b[2J";
    FakeStep second = start("200");
    second.end();
    assertThat(second.told).singleElement().asString().contains("run 2 has --mem=200M");
  }

  @Test
  void theUserHearsOfTheSizeThatTheSiteGave() {
    slurm.clampsTo = 150;
    assertThat(runOutOfMemory("200").output())
        .contains("requeued to run with --mem=150M")
        .doesNotContain("200M");
    assertThat(runOutOfMemory("200").output())
        .contains("run 2 has --mem=150M", "no more memory", "the job is cancelled")
        .doesNotContain("requeued to run");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "small,big  | 800  | requeue        | requeued to run with --mem=800M",
        "small      | 800  |                | the largest node of partition small has 500M",
        "small,tiny | 800  | requeue;cancel | partition tiny has MaxMemPerNode=150; the job is cancelled",
        "small,big  | 9000 |                | Slurm rejects --mem=9000M"
      })
  void aSizeMustFitOneOfTheJobsPartitions(String own, String size, String changes, String told) {
    slurm.addPartition("small", 500);
    slurm.addPartition("tiny", 4000, "partition tiny", false, 150);
    slurm.addPartition("big", 4000);
    slurm.jobsPartitions = List.of(own.split(",", -1));
    slurm.mostMibInUpdate = 500;

    FakeStep script = runOutOfMemory(size);

    assertThat(script.output()).contains(told);
    assertThat(String.join(";", slurm.changes)).isEqualTo(changes == null ? "" : changes);
    assertThat(script.cancelled).isEqualTo(changes == null ? List.of("job") : List.of());
  }

  @ParameterizedTest
  @CsvSource({
    "RUNNING,       true,  requeued to run with --mem=200M",
    "OUT_OF_MEMORY, true,  requeued to run with --mem=200M",
    "FAILED,        true,  requeued to run with --mem=200M",
    "COMPLETED,     false, had ended as COMPLETED",
    "CANCELLED,     false, has been cancelled",
    "TIMEOUT,       false, has been cancelled",
    "PENDING,       false, requeued for another reason",
    "forgotten,     false, had forgotten the job"
  })
  void aRetryThatSlurmHoldsUpPastTheJobsEndIsFinishedLater(
      String state, boolean retried, String told) {
    slurm.isDown = true;
    assertThat(endUnfinished().output()).contains("Slurm has not yet requeued it", "keeps trying");
    serveFor(3, Duration.ofMinutes(1));
    slurm.state = "COMPLETING";
    slurm.isDown = false;
    serveFor(1, Duration.ofMinutes(1));
    assertThat(node.outputs.appended).isEmpty();

    slurm.state = state;
    slurm.hasForgotten = state.equals("forgotten");
    serveFor(3, Duration.ofMinutes(1));

    assertThat(slurm.changes).isEqualTo(retried ? List.of("requeue", "--mem=200M") : List.of());
    assertThat(node.outputs.appended).singleElement().asString().contains(told);
    assertThat(orders()).hasSize(retried ? 1 : 0);
  }

  @Test
  void aLaterRunIsNotRequeuedForAnEarlierOnesKill() {
    slurm.isDown = true;
    endUnfinished();
    slurm.otherFields.put("StartTime", "4000000000");
    slurm.isDown = false;
    serveFor(1, Duration.ofMinutes(1));
    assertThat(slurm.changes).isEmpty();
    assertThat(orders()).isEmpty();
  }

  @Test
  void aJobWhoseResizeIsHeldUpIsPostponedAndHearsOfNoSizeUntilItHasIt() {
    slurm.holdsUpUser = true;
    assertThat(endUnfinished().output())
        .contains("not yet changed its size")
        .doesNotContain("200M");
    serveFor(20, Duration.ofMinutes(1));
    assertThat(slurm.starts).hasSize(3).containsOnly(Duration.ofMinutes(15));
    assertThat(node.outputs.appended).isEmpty();

    slurm.holdsUpUser = false;
    serveFor(2, Duration.ofMinutes(1));

    assertThat(slurm.changes).containsExactly("requeue", "--mem=200M");
    assertThat(slurm.starts).endsWith(Duration.ofSeconds(121));
    assertThat(node.outputs.appended)
        .containsExactly(
            "stepfence: job 1: ran out of memory with --mem=100M, and is requeued to run with --mem=200M."
                + " Its script starts anew by itself, so do not submit it again.");
    assertThat(node.outputs.note).contains("was killed");
  }

  @Test
  void itIsNotPostponedForEver() {
    slurm.holdsUpUser = true;
    endUnfinished();
    serveFor(7, Duration.ofHours(1));
    assertThat(slurm.changes).containsExactly("requeue", "cancel");
    assertThat(node.outputs.appended).singleElement().asString().contains("gave no answer");
  }

  @Test
  void aJvmThatTakesTheStepOverCarriesOn() {
    slurm.holdsUpUser = true;
    FakeStep script = kill(start("200"));
    awaitFailedTurn();
    script.plugin.abandoned();
    slurm.holdsUpUser = false;
    serveFor(1, Duration.ofMinutes(1));
    assertThat(slurm.changes).containsExactly("requeue");

    script.resume();
    script.end();

    assertThat(slurm.changes).containsExactly("requeue", "--mem=200M");
    assertThat(script.output()).containsOnlyOnce("requeued to run with --mem=200M");
  }

  @ParameterizedTest
  @CsvSource({"DELAYED, true, 1", "DELAYED, false, 0", "RESIZING, true, 0"})
  void aSilentControllerDoesNotKeepAliveAScriptThatMustEnd(
      RetryOutcome first, boolean mustEnd, int ends) {
    FakeStep script = start("200");
    StepId batch = StepId.Special.BATCH;
    StepShape shape = new StepShape(1, Optional.empty(), batch, 1, 1, 0, 1, Map.of(), List.of());
    AtomicInteger ended = new AtomicInteger();
    AtomicInteger turns = new AtomicInteger();
    JobRelay relay =
        new JobRelay(
            new StepKey("node1", 1500, 1, batch),
            shape,
            node.store,
            script,
            script,
            ended::incrementAndGet);
    relay.retryWith((cause, must) -> turns.incrementAndGet() < 3 ? first : RetryOutcome.REQUEUED);

    relay.retry(mustEnd);
    relay.await(PATIENCE);
    script.end();

    assertThat(turns).hasValue(3);
    assertThat(ended).hasValue(ends);
    assertThat(script.cancelled).isEmpty();
  }

  @Test
  void theStoryNamesAKillInAnotherStep() {
    FakeStep script = start("200");
    Path socket = node.store.job("node1", 1).file("1500-batch.sock");
    assertThat(Threads.until(PATIENCE, () -> socket.toFile().exists())).isTrue();
    FakeStep step = node.step(1, 100, 0, 100);
    step.retryMemory = script.retryMemory;
    step.slurm.variables.put("SLURMD_NODENAME", "node1");
    kill(step.start()).end();
    script.end();
    assertThat(node.outputs.note).contains("step 0", "was killed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "batch     | QOSMaxMemoryPerJob  | 1 | false | true",
        "batch     | AssocMaxCpuPerNode  | 1 | false | true",
        "batch     | QOSMaxMemoryPerUser | 1 | true  | true",
        "batch     | QOSMaxMemoryPerUser | 1 | false | false",
        "batch     | Resources           | 1 | false | false",
        "batch     | JobHeldUser         | 0 | false | false",
        "batch,big | QOSMaxMemoryPerJob  | 1 | false | true",
        "batch,qos | QOSMaxMemoryPerJob  | 1 | false | false",
        "batch,big | BadConstraints      | 0 | false | true",
        "batch,big | BadConstraints      | 1 | false | false",
        "batch,big | MaxMemPerLimit      | 1 | false | false"
      })
  void onlyAJobThatCanNeverStartIsCancelledAndOneThatWaitsCostsFewCalls(
      String partitions, String reason, String priority, boolean exceeds, boolean cancelled) {
    slurm.jobsPartitions = List.of(partitions.split(",", -1));
    slurm.addPartition("batch", 500);
    slurm.addPartition("big", 4000);
    slurm.addPartitionWithQos("qos", "large");
    runOutOfMemory("200");
    slurm.otherFields.put("Reason", reason);
    slurm.otherFields.put("PriorityLong", priority);
    slurm.exceedsSharedLimit = exceeds;
    slurm.looks = 0;

    serveFor(120, Duration.ofMinutes(1));

    assertThat(slurm.changes.contains("cancel")).isEqualTo(cancelled);
    assertThat(String.join("", node.outputs.appended).contains(reason)).isEqualTo(cancelled);
    assertThat(node.outputs.note == null).isEqualTo(cancelled);
    assertThat(slurm.looks).isBetween(2, 12);
    slurm.state = "RUNNING";
    serveFor(1, Duration.ofHours(1));
    assertThat(orders()).isEmpty();
  }
}
