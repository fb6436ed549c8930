package org.stepfence.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.stepfence.api.Argument;
import org.stepfence.api.Command;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

class CommandOptionsTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm().load(Stager.class, "share=.5");

  @SpankPlugin(name = "stager")
  public static final class Stager implements Plugin {
    record Options(
        @Option(name = "stage", help = "h", commands = Command.SBATCH) Optional<List<String>> files,
        @Option(name = "stage-for", help = "h") Optional<Duration> time) {}

    record Arguments(@Argument(help = "h") double share) {}

    @Override
    public void taskInit(TaskInit hook) {
      hook.tell(hook.options(Options.class) + " " + hook.arguments(Arguments.class).share());
    }
  }

  @Test
  void anOptionReachesTheJobOfItsCommand() {
    assertThat(slurm.sbatch("--stage=a,b", "--stage-for=1:30").run().told())
        .singleElement()
        .asString()
        .endsWith("Options[files=Optional[[a, b]], time=Optional[PT1M30S]] 0.5");
  }

  @Test
  void anotherCommandRejectsIt() {
    JobResult job = slurm.srun("--stage=a").run();

    assertThat(job.fate()).isEqualTo(JobResult.Fate.REJECTED);
    assertThat(job.told())
        .singleElement()
        .asString()
        .contains("srun: unrecognized option '--stage=a'");
  }
}
