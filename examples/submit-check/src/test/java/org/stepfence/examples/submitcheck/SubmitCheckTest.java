package org.stepfence.examples.submitcheck;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Request;
import org.stepfence.api.Size;
import org.stepfence.api.StepMemory;
import org.stepfence.testkit.FakeJob;
import org.stepfence.testkit.FakeSlurm;
import org.stepfence.testkit.JobResult;
import org.stepfence.testkit.JobResult.Fate;

class SubmitCheckTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();

  @BeforeEach
  void load() {
    slurm.load(SubmitCheck.class, "memory=2G", "time=60");
  }

  private FakeJob job() {
    return slurm.sbatch().timeLimit(Duration.ofHours(1));
  }

  @Test
  void aJobAtBothLimitsRuns() {
    JobResult job =
        job().requestedMemory(Size.parse("2G")).requestedTime(Duration.ofHours(1)).run();

    assertThat(job.fate()).isEqualTo(Fate.RAN);
  }

  @Test
  void tooMuchIsRejectedAtSubmissionWithTheFix() {
    JobResult large = job().requestedMemory(Size.parse("3G")).run();

    assertThat(large.fate()).isEqualTo(Fate.REJECTED);
    assertThat(large.told()).singleElement().asString().contains("3072 MiB", "--mem=2048M");
    assertThat(job().requestedMemory(Size.ZERO).run().fate()).isEqualTo(Fate.REJECTED);
    assertThat(job().requestedTime(Request.UNLIMITED).run().fate()).isEqualTo(Fate.REJECTED);
  }

  @Test
  void aStepMayAskForAllOfItsJobsMemory() {
    FakeJob step = slurm.srun().variable("SLURM_JOB_ID", "1").timeLimit(Duration.ofHours(1));

    assertThat(step.requestedMemory(Size.ZERO).run().fate()).isEqualTo(Fate.RAN);
  }

  @Test
  void whatTheSubmissionDidNotShowIsRefusedOnTheNode() {
    FakeJob large = job().memory(JobMemory.ofSlurm(4096), StepMemory.ofSlurm(4096));

    assertThat(large.run().fate()).isEqualTo(Fate.REFUSED);
    assertThat(job().timeLimit(Duration.ofMinutes(61)).run().fate()).isEqualTo(Fate.REFUSED);
    assertThat(slurm.sbatch().run().told()).singleElement().asString().contains("no limit");
  }
}
