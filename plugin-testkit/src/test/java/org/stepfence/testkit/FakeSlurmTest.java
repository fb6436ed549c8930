package org.stepfence.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientInit;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Hook;
import org.stepfence.api.Job;
import org.stepfence.api.JobMemory;
import org.stepfence.api.JobScript;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Size;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepMemory;
import org.stepfence.api.TaskExit;
import org.stepfence.api.TaskInit;
import org.stepfence.testkit.JobResult.Fate;

class FakeSlurmTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
  private final List<String> events = new CopyOnWriteArrayList<>();

  /** The lab's RecorderIT holds the same file to real Slurm. */
  @Test
  void hooksComeInTheOrderRecordedOnRealSlurm() throws IOException {
    at("never", hook -> {});
    slurm.srun().tasks(2).run();
    events.remove("summary"); // SPANK has no such hook.
    assertThat(events).isEqualTo(Files.readAllLines(Path.of("src/test/resources/slurm-order.txt")));
  }

  @Test
  void sbatchIsOverBeforeItsJobStartsAndTheExternStepEnclosesTheOther() {
    at("never", hook -> {});
    slurm.sbatch().withExternStep().run();
    assertThat(events)
        .startsWith(
            "allocator init",
            "allocator init_post_opt",
            "allocator exit",
            "job_script job_prolog",
            "remote init",
            "remote init_post_opt",
            "extern",
            "remote init")
        .endsWith(
            "remote task_exit 0", "summary", "remote exit", "remote exit", "job_script job_epilog");
  }

  @Test
  void actionsAreRecordedForEachTask() {
    at(
        "remote task_init 1",
        hook -> {
          TaskInit task = (TaskInit) hook;
          task.environment().set("B", task.environment().get("A").orElseThrow() + "!");
          task.environment().unset("A");
          task.setPriority(task.options(Everything.Options.class).level().orElseThrow());
          task.setRlimit(Rlimit.CORE, OptionalLong.of(0), OptionalLong.empty());
          task.prependArgv(List.of(Bytes.of("time")));
          task.tell("two\nlines");
        });

    JobResult job = slurm.srun("--level=3").tasks(2).variable("A", "a").command("ls").run();

    assertThat(job.fate()).isEqualTo(Fate.RAN);
    assertThat(job.told()).containsExactly("two", "lines");
    assertThat(job.tasks().get(0).variable("A")).contains("a");
    LaunchedTask second = job.tasks().get(1);
    assertThat(second.environment()).isEqualTo(Map.of(Bytes.of("B"), Bytes.of("a!")));
    assertThat(second.priority()).hasValue(3);
    assertThat(second.rlimits().get(Rlimit.CORE).soft()).hasValue(0);
    assertThat(second.argv()).containsExactly(Bytes.of("time"), Bytes.of("ls"));
  }

  @Test
  void hooksSeeTheJobAsDescribed() {
    at(
        "remote task_exit 0",
        hook -> {
          TaskExit exit = (TaskExit) hook;
          Job job = exit.job();
          assertThat(job.userName()).contains("bob");
          assertThat(job.groupNames()).containsExactly("staff");
          assertThat(job.arrayElement()).contains(new ArrayElement(5, 2));
          assertThat(job.record().partition()).isEqualTo("grid");
          assertThat(job.record().account()).contains("physics");
          assertThat(job.record().qos()).contains("low");
          assertThat(job.cores().cpus()).hasToString("0-3");
          assertThat(exit.step().cores().cpus()).hasToString("2");
          assertThat(exit.fence().orElseThrow().jobLimit()).contains(Size.ofMebibytes(1200));
          assertThat(exit.fence().orElseThrow().stepLimit()).contains(Size.ofMebibytes(200));
          assertThat(exit.status()).isEqualTo(new ExitStatus.Exited(3));
          assertThat(exit.slurmVersion()).hasToString("22.05.8");
          exit.running().cancelJob();
        });

    JobResult job =
        slurm
            .version(22, 5, 8)
            .srun()
            .user("bob", 7, 8, "staff")
            .partition("grid")
            .account("physics")
            .qos("low")
            .arrayElement(new ArrayElement(5, 2))
            .cores("0-3", "2")
            .memory(JobMemory.ofSlurm(1200), StepMemory.ofSlurm(200))
            .ending(0, new ExitStatus.Exited(3))
            .run();

    assertThat(slurm.log()).isEmpty();
    assertThat(job.jobCancelled()).isTrue();
    assertThat(job.stepCancelled()).isFalse();
  }

  @Test
  void jobControlVariablesReachTheProlog() {
    slurm.load(
        Everything.class,
        () ->
            new Everything(
                (event, hook) -> {
                  if (hook instanceof ClientInit client) {
                    client.jobControlEnvironment().set("NOTE", "hi");
                  } else if (hook instanceof JobScript script) {
                    events.add(script.jobControlVariable("NOTE").orElseThrow().toString());
                  }
                }));
    slurm.sbatch().run();
    assertThat(events).containsExactly("hi", "hi");
  }

  @ParameterizedTest
  @CsvSource({
    "local init_post_opt, REJECTED, local exit",
    "job_script job_prolog, REFUSED, job_script job_epilog",
    "remote init, REFUSED, remote exit",
    "remote task_init 0, REFUSED, remote task_exit 0"
  })
  void aRefusalStartsNoTask(String event, Fate fate, String stillCalled) {
    at(
        event,
        hook -> {
          throw new Refusal("no");
        });
    JobResult job = slurm.srun().run();
    assertThat(job.fate()).isEqualTo(fate);
    assertThat(job.told()).containsExactly("everything: no");
    assertThat(job.tasks()).isEmpty();
    assertThat(events).containsSubsequence(event, stillCalled);
  }

  @Test
  void aNodeFaultInInitSkipsExit() {
    at(
        "remote init",
        hook -> {
          throw new NodeFault("no disk");
        });
    assertThat(slurm.srun().run().fate()).isEqualTo(Fate.NODE_FAULT);
    assertThat(slurm.log()).anyMatch(line -> line.contains("no disk"));
    assertThat(events).doesNotContain("remote exit");
  }

  @Test
  void aHangMissesItsDeadline() {
    slurm.deadline(Duration.ofSeconds(2));
    at("remote user_init", hook -> new CountDownLatch(1).await());
    assertThat(slurm.srun().run().told())
        .singleElement()
        .asString()
        .contains("userInit", "deadline");
  }

  @Test
  void anOptionalPluginsFailureCostsNoJob() {
    at("remote init", hook -> Files.size(Path.of("/absent")), "optional=yes");
    assertThat(slurm.srun().run().fate()).isEqualTo(Fate.RAN);
    assertThat(slurm.log()).anyMatch(line -> line.contains("/absent"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"remote exit", "job_script job_epilog", "local exit"})
  void aFailureThatIsOnlyLoggedFailsTheTestUntilItIsRead(String event) {
    at(event, hook -> Files.size(Path.of("/absent")));
    assertThat(slurm.srun().run().fate()).isEqualTo(Fate.RAN);
    assertThatThrownBy(() -> slurm.afterEach(null)).hasMessageContaining("/absent");
    assertThat(slurm.log()).isNotEmpty();
  }

  @Test
  void outputOfExitReachesOnlyABatchJob() {
    at("remote exit", hook -> ((StepHook) hook).tell("bye"));
    assertThat(slurm.srun().run().told()).isEmpty();
    assertThat(slurm.sbatch().run().told()).containsExactly("bye");
  }

  @Test
  void aRestartAndAKillHaveTheirHooks() {
    at("kill", hook -> assertThat(((MemoryKill) hook).task().orElseThrow().globalId()).isZero());
    slurm
        .srun()
        .tasks(2)
        .withRestartedService()
        .killedForMemory(0)
        .whileRunning(task -> events.add("runs"))
        .run();
    assertThat(events)
        .containsSequence(
            "runs",
            "runs",
            "resume",
            "remote task_exit 0",
            "remote task_exit 1",
            "kill",
            "summary",
            "remote exit");
  }

  @Test
  void aNodeFaultKeepsSlurmdFromStarting() {
    at(
        "slurmd init",
        hook -> {
          throw new NodeFault("no disk");
        });
    assertThatThrownBy(slurm::startSlurmd).isInstanceOf(NodeFault.class);
    slurm.stopSlurmd();
    assertThat(events).containsExactly("slurmd init", "slurmd slurmd_exit");
  }

  @Test
  void mistakesInOptionsAndArgumentsAreCaught() {
    assertThatThrownBy(() -> slurm.load(Everything.class, "x=1"))
        .hasMessageContaining("unknown argument");
    slurm.load(Everything.class);
    assertThatThrownBy(() -> slurm.load(Everything.class)).hasMessageContaining("loaded already");
    assertThatThrownBy(() -> slurm.srun("--levle=1").run()).hasMessageContaining("--levle");
    assertThat(slurm.srun("--level=10").run().fate()).isEqualTo(Fate.REJECTED);
  }

  private interface Body {
    void run(Hook hook) throws Exception;
  }

  private void at(String wanted, Body body, String... arguments) {
    Everything.Listener listener =
        (event, hook) -> {
          events.add(event);
          if (event.equals(wanted)) {
            body.run(hook);
          }
        };
    slurm.load(Everything.class, () -> new Everything(listener), arguments);
  }
}
