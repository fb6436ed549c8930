package org.stepfence.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientHook;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Gres;
import org.stepfence.api.HelperExit;
import org.stepfence.api.Hook;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobRecord;
import org.stepfence.api.JobScript;
import org.stepfence.api.JobSummary;
import org.stepfence.api.LimitKind;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Request;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Size;
import org.stepfence.api.Stall;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskInit;
import org.stepfence.testkit.JobResult.Fate;

class ActionsAndItemsTest {
  private static final Path TMP = Path.of("/tmp");
  private static final Size GIB = Size.parse("1G");

  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
  private final List<Object> seen = new ArrayList<>();

  private <H> void at(String wanted, Class<H> type, Consumer<H> work) {
    on(
        (event, hook) ->
            Optional.of(hook).filter(h -> event.equals(wanted)).map(type::cast).ifPresent(work));
  }

  private void on(Everything.Listener listener) {
    slurm.load(Everything.class, () -> new Everything(listener));
  }

  @Test
  void aTaskShowsEveryAction() {
    at(
        "remote task_init_privileged 0",
        TaskInit.class,
        hook -> {
          hook.changeDirectory(TMP);
          hook.bindMount(Path.of("/a"), TMP);
          hook.mountTmpfs(TMP, GIB);
          hook.setAffinity(IdSet.of(3, 1));
          hook.setScheduler(Scheduler.RR, 5);
          hook.setOomScoreAdj(-3);
          hook.environment().setIfAbsent("KEPT", "new");
        });

    LaunchedTask task = slurm.srun().variable("KEPT", "").run().tasks().get(0);

    assertThat(task.mounts())
        .containsExactly(
            new LaunchedTask.Bind(Path.of("/a"), TMP), new LaunchedTask.Tmpfs(TMP, GIB));
    assertThat(task.directory()).contains(TMP);
    assertThat(task.variable("PWD")).contains("/tmp");
    assertThat(task.affinity()).contains(IdSet.parse("1,3"));
    assertThat(task.scheduling()).contains(new LaunchedTask.Scheduling(Scheduler.RR, 5));
    assertThat(task.oomScoreAdj()).isEqualTo(OptionalInt.of(-3));
    assertThat(task.variable("KEPT")).contains("");
  }

  static Stream<Consumer<TaskInit>> mistakes() {
    return Stream.of(
        hook -> hook.bindMount(TMP, TMP),
        hook -> hook.changeDirectory(Path.of("relative")),
        hook -> hook.setAffinity(IdSet.of()),
        hook -> hook.setScheduler(Scheduler.FIFO, 0),
        hook -> hook.setScheduler(Scheduler.IDLE, 1),
        hook -> hook.setOomScoreAdj(1001),
        hook -> hook.running().startHelper("true"),
        hook -> hook.running().startHelper("/bin/echo", "\0"),
        hook -> hook.running().runHelper(Duration.ZERO, "/bin/true"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void aMistakeInTaskInitRefusesTheStep(Consumer<TaskInit> mistake) {
    at("remote task_init 0", TaskInit.class, mistake);

    JobResult job = slurm.srun().run();

    assertThat(job.fate()).isEqualTo(Fate.REFUSED);
    assertThat(job.told()).singleElement().asString().contains("java.lang.Illegal");
  }

  @Test
  void helpersAreListedAndEndAsTheTestSays() {
    HelperExit failed = new HelperExit(Optional.of(new ExitStatus.Exited(3)), Bytes.of("no"));
    at(
        "remote task_init 0",
        StepHook.class,
        hook -> {
          seen.add(hook.running().runHelper(Duration.ofSeconds(1), "/bin/a", "b"));
          hook.running().startHelper("/bin/c");
        });

    JobResult job = slurm.srun().helpers(command -> failed).run();

    assertThat(seen).containsExactly(failed);
    assertThat(job.helpers()).containsExactly(List.of("/bin/a", "b"), List.of("/bin/c"));
  }

  @Test
  void aStepThatIsOverTakesNoHelper() {
    at("remote exit", StepHook.class, hook -> hook.running().startHelper("/bin/c"));

    assertThat(slurm.srun().run().helpers()).isEmpty();
    assertThat(String.join("\n", slurm.log())).contains("a helper needs a step with tasks");
  }

  @Test
  void aClientReadsEachFormInWhichSlurmPrintsATime() {
    at(
        "local init_post_opt",
        ClientHook.class,
        hook -> seen.add(hook.request().timeLimit().orElseThrow()));

    for (String printed : List.of("01:30:00", "400-00:01:00", "00:00:00", "UNLIMITED", "INVALID")) {
      slurm.srun().slurmOption("time", printed).run();
    }

    assertThat(seen)
        .containsExactly(
            Duration.ofMinutes(90),
            Duration.ofDays(400).plusMinutes(1),
            Request.UNLIMITED,
            Request.UNLIMITED,
            Request.UNLIMITED);
  }

  @Test
  void aClientSeesTheRequest() {
    at(
        "allocator init_post_opt",
        ClientHook.class,
        hook -> {
          Request asked = hook.request();
          seen.addAll(
              List.of(
                  hook.command(),
                  hook.commandLine().get(1),
                  asked.memoryPerNode().orElseThrow(),
                  asked.memoryPerCpu().orElseThrow(),
                  asked.memoryPerGpu().orElseThrow(),
                  asked.timeLimit().orElseThrow(),
                  asked.partitions(),
                  asked.scriptDirectives()));
        });

    slurm
        .sbatch()
        .requestedMemory(GIB)
        .slurmOption("mem-per-cpu", "2T")
        .slurmOption("mem-per-gpu", "0?")
        .requestedTime(Duration.ofHours(25))
        .partition("a")
        .script("#!/bin/sh\n\n#SBATCH -n2\r\n #SBATCH -n3\nls\n#SBATCH -n4")
        .run();

    assertThat(seen)
        .hasToString("[SBATCH, --mem=1024, 1024 MiB, 2048 GiB, 0 MiB, PT25H, [a], [#SBATCH -n2]]");
  }

  @Test
  void theNodeSeesTheRecordAndThePrologItsVariables() {
    Gres gpus = new Gres("gpu", Optional.of("a100"), 2, IdSet.of(0, 2));
    on(
        (event, hook) -> {
          if (hook instanceof JobScript script && seen.isEmpty()) {
            JobRecord job = script.record();
            seen.addAll(
                List.of(
                    job.name(),
                    job.workingDirectory(),
                    job.timeLimit().orElseThrow(),
                    job.nodes(),
                    job.comment().orElseThrow()));
            seen.addAll(
                List.of(
                    job.gres().equals(List.of(gpus)),
                    script.gpus(),
                    script.environment().get("SLURM_X").orElseThrow()));
          }
        });

    slurm
        .srun()
        .name("n")
        .workingDirectory("/w")
        .timeLimit(Duration.ofHours(1))
        .nodes("node[1-2]")
        .comment("c")
        .gres(gpus)
        .scriptVariable("SLURM_X", "x")
        .run();

    assertThat(seen).hasToString("[n, /w, PT1H, [node1, node2], c, true, 0,2, x]");
  }

  @Test
  void whatIsToldBeforeTheForkReachesTheUser() {
    at("remote init_post_opt", StepSetup.class, hook -> hook.tell("early"));

    assertThat(slurm.srun().tasks(2).run().told()).containsExactly("early");
  }

  @Test
  void eventsComeInOrderAndBeforeExit() {
    on((event, hook) -> seen.add(event + figures(event, hook)));

    slurm
        .srun()
        .warned(Size.ofMebibytes(900), LimitKind.JOB, GIB)
        .stalled(Duration.ofSeconds(10), LimitKind.STEP, GIB)
        .killedForMemory(0)
        .needing(GIB, Optional.of("--mem=2G"))
        .run();

    assertThat(seen)
        .containsSubsequence(
            "warning 900 MiB", "stall PT10S", "kill", "summary 1 --mem=2G", "remote exit");
  }

  private static String figures(String event, Hook hook) {
    return switch (event) {
      case "warning" -> " " + ((MemoryWarning) hook).held();
      case "stall" -> " " + ((Stall) hook).duration();
      case "summary" ->
          " "
              + ((JobSummary) hook).kills()
              + " "
              + ((JobSummary) hook).advisedOption().orElseThrow();
      default -> "";
    };
  }
}
