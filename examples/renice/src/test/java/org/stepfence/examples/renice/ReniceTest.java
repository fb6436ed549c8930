package org.stepfence.examples.renice;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.stepfence.testkit.FakeSlurm;
import org.stepfence.testkit.JobResult;
import org.stepfence.testkit.LaunchedTask;

class ReniceTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();

  @Test
  void everyTaskGetsTheValue() {
    JobResult job = slurm.load(Renice.class, "min=-5").srun("--renice=-3").tasks(2).run();
    assertThat(job.tasks())
        .extracting(LaunchedTask::priority)
        .containsExactly(OptionalInt.of(-3), OptionalInt.of(-3));
    assertThat(job.told()).isEmpty();
  }

  @Test
  void aValueBelowTheMinimumIsRaisedAndTheUserIsToldOnce() {
    JobResult job = slurm.load(Renice.class).srun("--renice=-3").tasks(2).run();
    assertThat(job.tasks().get(1).priority()).hasValue(0);
    assertThat(job.told()).containsExactly("--renice=-3 is below this site's minimum; using 0");
  }

  @Test
  void withoutTheOptionNothingChanges() {
    assertThat(slurm.load(Renice.class, "min=5").srun().run().tasks().get(0).priority()).isEmpty();
  }
}
