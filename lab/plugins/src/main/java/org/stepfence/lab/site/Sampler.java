package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.slf4j.LoggerFactory;
import org.stepfence.api.Argument;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientHook;
import org.stepfence.api.Command;
import org.stepfence.api.Environment;
import org.stepfence.api.Hook;
import org.stepfence.api.Job;
import org.stepfence.api.JobScript;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.Step;
import org.stepfence.api.StepInit;
import org.stepfence.api.StepSetup;
import org.stepfence.api.Task;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;

/** Does one everyday thing of a SPANK plugin, which {@code --sample} chooses. */
@SpankPlugin(name = "sampler")
public final class Sampler implements Plugin {
  enum Sample {
    WRAP,
    ITEMS,
    FAIL_IN_CLIENT,
    FAIL_IN_STEP,
    FAIL_IN_TASK,
    OPTIONS,
    VARIABLES,
    JOB_CONTROL
  }

  record Options(
      @Option(
              name = "sample",
              label = "NAME",
              help = "Choose a sample for the job",
              helpIn = @Option.Help(command = Command.SRUN, text = "Choose a sample for the step"))
          Optional<Sample> sample,
      @Option(name = "sample-words", help = "Any words") Optional<List<String>> words,
      @Option(name = "sample-flag", help = "A flag") boolean flag,
      @Option(name = "welcome", label = "WHO", help = "Say hello") Optional<String> who) {
    boolean is(Sample wanted) {
      return sample.equals(Optional.of(wanted));
    }
  }

  record Arguments(@Argument(help = "Any words") List<String> tags) {}

  @Override
  public void slurmdInit(Hook hook) {
    LoggerFactory.getLogger(Sampler.class).info("tags {}", hook.arguments(Arguments.class).tags());
  }

  @Override
  public void clientInitPostOpt(ClientHook hook) {
    Options given = hook.options(Options.class);
    failIf(given.is(Sample.FAIL_IN_CLIENT));
    if (given.is(Sample.OPTIONS)) {
      hook.tell("client has " + given.words() + " " + given.flag());
    } else if (given.is(Sample.JOB_CONTROL)) {
      hook.jobControlEnvironment().set("SAMPLE", "first");
      hook.jobControlEnvironment().setIfAbsent("SAMPLE", "second");
    }
  }

  @Override
  public void jobProlog(JobScript hook) throws IOException {
    if (hook.options(Options.class).is(Sample.JOB_CONTROL)) {
      Files.writeString(
          Path.of("/lab/control"),
          hook.jobControlVariable("SAMPLE").orElseThrow()
              + " for "
              + hook.environment().get("SLURM_JOB_USER").orElseThrow());
    }
  }

  @Override
  public void init(StepInit hook) {
    if (hook.environment().get("CHATTY").isPresent()) {
      hook.tell("in init");
    }
  }

  @Override
  public void initPostOpt(StepSetup hook) {
    Options given = hook.options(Options.class);
    failIf(given.is(Sample.FAIL_IN_STEP));
    if (given.is(Sample.ITEMS)) {
      tellItems(hook, hook.job(), hook.step());
    } else if (given.is(Sample.OPTIONS)) {
      hook.tell("node has " + given.words() + " " + given.flag());
    } else if (given.is(Sample.VARIABLES)) {
      Environment variables = hook.environment();
      hook.tell("found " + variables.get("KEPT").orElseThrow());
      variables.setIfAbsent("KEPT", "new");
      variables.setIfAbsent("ADDED", "new");
      variables.set("REPLACED", "new");
    }
  }

  private static void tellItems(StepSetup hook, Job job, Step step) {
    hook.tell(
        "step %d.%s of %d:%d, with %s"
            .formatted(job.id(), step.id(), job.uid(), job.gid(), job.supplementaryGids()));
    hook.tell(
        "node %d of %d, %d of %d tasks, %d CPUs each"
            .formatted(
                step.nodeId(),
                step.nodeCount(),
                step.localTaskCount(),
                step.totalTaskCount(),
                step.cpusPerTask()));
    hook.tell(
        "%d CPUs, cores %s and %s"
            .formatted(step.cpuCount(), job.cores().abstractCores(), step.cores().abstractCores()));
    hook.tell(
        "memory %s and %s, running %s"
            .formatted(
                job.memory().size().orElseThrow(),
                step.memory().size().orElseThrow(),
                step.argv()));
  }

  @Override
  public void userInit(StepSetup hook) {
    hook.options(Options.class).who().ifPresent(who -> hook.tell("hello, " + who));
  }

  @Override
  public void taskPostFork(TaskHook hook) {
    Task task = hook.task();
    if (hook.options(Options.class).is(Sample.ITEMS) && task.localId() == 5) {
      boolean found =
          List.of(
                  hook.taskByPid(task.pid()),
                  hook.taskByLocalId(5),
                  hook.taskByGlobalId(task.globalId()))
              .stream()
              .allMatch(Optional.of(task)::equals);
      hook.tell("rank %d has pid %d, found %s".formatted(task.globalId(), task.pid(), found));
    }
  }

  @Override
  public void taskInit(TaskInit hook) {
    failIf(hook.options(Options.class).is(Sample.FAIL_IN_TASK));
    if (hook.options(Options.class).is(Sample.WRAP)) {
      hook.prependArgv(List.of(Bytes.of("/bin/echo"), Bytes.of("wrapped")));
    }
  }

  private static void failIf(boolean asked) {
    if (asked) {
      throw new Refusal("failing as asked");
    }
  }
}
