package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.relay.Message;

/** What a kill means for the job beyond its step: its state in Slurm, its output, and its end. */
class WholeJobTest {
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(20);

  @TempDir Path folder;

  private static void kill(FakeStep step) {
    step.node.oomKill(step.node.kernel.fork(step.pid(0)), step.fence.stepCgroup(), true);
    step.node.pass(Duration.ofMillis(300));
  }

  private static FakeStep batch(FakeNode node) {
    return node.step(1, 400, 0, 400)
        .with(
            it -> {
              it.stepId = StepId.Special.BATCH;
              it.taskCount = 1;
            });
  }

  private static FakeStep listening(FakeStep step) {
    step.start();
    Path socket = step.node.store.job("node1", 1).file("1500-" + step.stepId + ".sock");
    assertThat(Threads.until(LONG_ENOUGH, () -> listens(socket))).isTrue();
    return step;
  }

  private static boolean listens(Path socket) {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      return channel.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  private static FakeStep silentStepOn(FakeNode node, int nodeId, int nodeCount) {
    return node.step(1, 400, 0, 200)
        .with(
            it -> {
              it.nodeName = "node" + (nodeId + 1);
              it.nodeId = nodeId;
              it.nodeCount = nodeCount;
              it.slurm.discardsStderr = true;
              it.slurm.variables.put("SLURM_STEP_NODELIST", "node1,node2");
            });
  }

  @ParameterizedTest
  @CsvSource({
    "process, false, false, true",
    "process, true, false, true",
    "process, true, true, true",
    "task, true, false, true"
  })
  void aKillCountsWhetherOrNotATaskHasEndedBeforeIt(
      String policy, boolean late, boolean firstFails, boolean outOfMemory) {
    FakeStep step = Ways.OWN_V2.node(folder, "OnOOM=" + policy).step(1, 400, 0, 200).start();
    if (late) {
      step.endTask(1, firstFails);
      assertThat(step.failed).isFalse();
    }
    kill(step);
    step.end();

    assertThat(step.failed).isEqualTo(outOfMemory);
  }

  @ParameterizedTest
  @EnumSource
  void aScriptIsLeftToSlurmsSigtermWhenItsJobIsEnded(Ways way) {
    FakeStep script = batch(way.node(folder, "OnOOM=job")).start();
    kill(script);
    assertThat(Threads.until(LONG_ENOUGH, () -> !script.slurm.calls.isEmpty())).isTrue();

    assertThat(script.node.kernel.isAlive(script.pid(0))).isTrue();
    assertThat(script.node.cgroups.memory().killsTogether(script.taskCgroup(0))).isFalse();
    kill(script);
    script.end();
    assertThat(script.slurm.calls).containsExactly("end job 1");
    assertThat(script.failed).isTrue();
  }

  @Test
  void killsOnManyNodesCostOneCallAndAScreenfulOfTheBatchOutput() {
    FakeNode node = Ways.OWN_V2.node(folder, "OnOOM=job");
    FakeStep script = listening(batch(node));
    List<FakeStep> steps =
        IntStream.range(1, 100).mapToObj(id -> silentStepOn(node, id, 100)).toList();
    for (FakeStep step : steps) {
      step.slurm.variables.put("SLURMD_NODENAME", "node1");
      kill(step.start());
      step.end();
    }
    assertThat(Threads.until(LONG_ENOUGH, () -> script.told.size() == 9)).isTrue();
    script.end();

    assertThat(steps).allMatch(step -> step.slurm.calls.isEmpty());
    assertThat(script.slurm.calls).containsExactly("end job 1");
    assertThat(script.told).hasSize(9).last().asString().contains("further kills");
    assertThat(script.told.get(0)).startsWith("node2: job 1 step 0: out of memory");
    assertThat(script.failed).isTrue();
  }

  @Test
  void withNoBatchStepTheStepsFirstNodeCallsForAll() {
    FakeNode node = Ways.OWN_V2.node(folder, "OnOOM=step");
    FakeStep first = listening(silentStepOn(node, 0, 100));
    List<FakeStep> others =
        IntStream.range(1, 100).mapToObj(id -> silentStepOn(node, id, 100)).toList();
    for (FakeStep step : others) {
      kill(step.start());
      step.end();
    }
    assertThat(Threads.until(LONG_ENOUGH, () -> first.slurm.calls.size() == 10)).isTrue();
    first.end();

    assertThat(others).allMatch(step -> step.slurm.calls.isEmpty());
    assertThat(first.slurm.calls).hasSize(10).containsOnlyOnce("kill step 1.0");
  }

  @Test
  void aNodeThatReachesNeitherCallsTheControllerItself() {
    FakeStep step = silentStepOn(Ways.OWN_V2.node(folder, "OnOOM=step"), 1, 2).start();
    kill(step);
    step.end();

    assertThat(step.slurm.calls).hasSize(2).endsWith("kill step 1.0");
    assertThat(step.slurm.calls.get(0)).startsWith("notify job 1: stepfence: node2: job 1 step 0");
  }

  @Test
  void aForgedLeaderReachesNoOtherUsersJob() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    FakeStep alices = listening(batch(node));
    FakeStep bobs = node.step(2, 400, 0, 200).with(it -> it.uid = 1501);
    bobs.slurm.discardsStderr = true;
    bobs.slurm.variables.putAll(
        Map.of(
            "SLURMD_NODENAME",
            "node1",
            "SLURM_JOB_ID_PACK_GROUP_0",
            "1",
            "SLURM_JOB_ID_PACK_GROUP_1",
            "2"));
    kill(bobs.start());
    bobs.end();
    alices.end();

    assertThat(alices.told).isEmpty();
    assertThat(bobs.slurm.calls).last().asString().startsWith("notify job 2:");
  }

  @Test
  void theScriptsNameForItsJobStandsOverWhatAStepInherited() throws IOException {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    batch(node).with(it -> it.element = Optional.of(new ArrayElement(1030, 2))).start();
    FakeStep step =
        node.step(1, 400, 0, 200)
            .with(it -> it.element = Optional.of(new ArrayElement(9, 9)))
            .start();
    kill(step);
    step.end();

    assertThat(step.output()).startsWith("node1: job 1030_2 step 0:");
    assertThat(node.records(1)).hasSize(2).allMatch(entry -> "1030_2".equals(entry.jobName()));
  }

  @Test
  void aHeterogeneousStepAsksTheControllerForItsRanksOnlyIfItsLimitsDependOnThem() {
    for (String sizes : List.of("50", "50,40,30,20")) {
      FakeStep step =
          Ways.OWN_V2
              .node(folder.resolve(sizes), "DefaultTaskMemory=" + sizes)
              .step(8, 400, 0, 200);
      step.slurm.firstRank = 2;
      step.slurm.variables.putAll(
          Map.of(
              "SLURM_STEP_NUM_TASKS",
              "4",
              "SLURM_JOB_ID_HET_GROUP_0",
              "7",
              "SLURM_JOB_ID_HET_GROUP_1",
              "8"));
      kill(step.start());
      assertThat(step.fence.taskLimit(step.tasks.get(0)))
          .contains(Size.ofMebibytes(sizes.equals("50") ? 50 : 30));
      step.end();

      assertThat(step.slurm.calls).hasSize(sizes.equals("50") ? 0 : 1);
      assertThat(step.output()).contains("job 7+1 step 0", "of rank 2");
      assertThat(step.notices.get(0).task()).contains(step.tasks.get(0));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "orted",
        "/usr/bin/prted",
        "apptainer exec mpi.sif /opt/intel/bin/hydra_bstrap_proxy"
      })
  void aLaunchersDaemonIsNoRank(String command) {
    FakeStep daemon = Ways.OWN_V2.node(folder, "DefaultTaskMemory=70").step(1, 400, 0, 200);
    daemon.taskCount = 1;
    daemon.onOom = Optional.of(OomPolicy.TASK);
    daemon.slurm.command = List.of(command.split(" ", -1));
    daemon.start();
    assertThat(daemon.node.limit(daemon.taskCgroup(0))).contains(200L);
    kill(daemon);
    assertThat(Threads.until(LONG_ENOUGH, () -> !daemon.slurm.calls.isEmpty())).isTrue();

    assertThat(daemon.node.kernel.isAlive(daemon.pid(0))).isTrue();
    assertThat(daemon.told).isEmpty();
    assertThat(daemon.slurm.calls.get(0)).contains("was killed").doesNotContain("rank");
    daemon.end();
  }

  @Test
  void aDaemonsNameDoesNotSoftenTheSitesRule() {
    FakeStep step =
        Ways.OWN_V2.node(folder, "OnOOM=task").step(1, 400, 0, 200).with(it -> it.taskCount = 1);
    step.slurm.command = List.of("hog", "orted");
    kill(step.start());

    assertThat(Threads.until(LONG_ENOUGH, () -> !step.node.kernel.isAlive(step.pid(0)))).isTrue();
    step.end();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "gpu[007-120],node1 | gpu007",
        "a[1-65000]b[1-65000]c[1-65000] | a1b1c1",
        "../../etc |",
        "a b |",
        "node[1- |"
      })
  void onlyOnePlainNameOfAUsersHostListReachesSlurm(String list, String name) {
    FakeStep step = silentStepOn(Ways.OWN_V2.node(folder, ""), 1, 2);
    List<String> nodes = new CopyOnWriteArrayList<>();
    step.slurm.beforeForward = nodes::add;
    step.slurm.variables.put("SLURM_STEP_NODELIST", list);
    kill(step.start());
    step.end();

    assertThat(nodes).isEqualTo(Stream.ofNullable(name).toList());
    assertThat(step.slurm.calls).singleElement().asString().contains("was killed");
  }

  @Test
  void warningsFromManyNodesDoNotCrowdOutAKill() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    FakeStep script = listening(batch(node));
    FakeStep step =
        silentStepOn(node, 1, 2)
            .with(it -> it.slurm.variables.put("SLURMD_NODENAME", "node1"))
            .start();
    Path socket = node.store.job("node1", 1).file("1500-batch.sock");
    for (int i = 0; i < 20; i++) {
      step.slurm.forward(
          "node1", socket, new Message.Tell(Message.Topic.WARNING, "nearly full").encode());
    }
    assertThat(Threads.until(LONG_ENOUGH, () -> script.told.size() == 9)).isTrue();
    kill(step);
    step.end();

    assertThat(Threads.until(LONG_ENOUGH, () -> script.output().contains("was killed"))).isTrue();
    script.end();
  }

  @Test
  void aJobIsCancelledIfItsStepEndsWhileANodeKeepsSilent() {
    FakeStep step = silentStepOn(Ways.OWN_V2.node(folder, "OnOOM=job"), 1, 2);
    Semaphore answers = new Semaphore(0);
    step.slurm.beforeForward = node -> answers.acquireUninterruptibly();
    step.timeLeft = Duration.ofMillis(100);
    kill(step.start());
    step.end();

    assertThat(step.cancelled).containsExactly("job");
    answers.release();
  }

  @Test
  void aScriptOutlastsTheSrunOfItsLauncher() {
    FakeStep script = batch(Ways.OWN_V2.node(folder, "")).start();
    FakeKernel kernel = script.node.kernel;
    long srun = kernel.fork(script.pid(0));
    kernel.put(Path.of("/proc/" + srun + "/comm"), "srun");
    kernel.put(Path.of("/proc/" + srun + "/cmdline"), "srun\0--nodes=1\0orted\0");
    script.timeLeft = Duration.ofMinutes(10);
    Thread ending = Threads.start("ending", script::end);

    assertThat(Threads.until(LONG_ENOUGH, () -> ending.getState() == Thread.State.TIMED_WAITING))
        .isTrue();
    assertThat(kernel.isAlive(srun)).isTrue();
    kernel.exit(srun);
    assertThat(Threads.until(LONG_ENOUGH, () -> !ending.isAlive())).isTrue();
  }
}
