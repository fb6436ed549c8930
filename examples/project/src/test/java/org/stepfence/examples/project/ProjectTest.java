package org.stepfence.examples.project;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.stepfence.testkit.FakeSlurm;
import org.stepfence.testkit.JobResult;

class ProjectTest {
  @RegisterExtension
  final FakeSlurm slurm = new FakeSlurm().load(Project.class, "known=climate,genome");

  @Test
  void aKnownProjectReachesTheJob() {
    JobResult job = slurm.sbatch("--project=genome").variable("PROJECT", "forged").run();
    assertThat(job.tasks().get(0).variable("PROJECT")).contains("genome");
  }

  @Test
  void aJobWithNoProjectIsNotSubmitted() {
    JobResult job = slurm.sbatch().run();
    assertThat(job.fate()).isEqualTo(JobResult.Fate.REJECTED);
    assertThat(job.told())
        .containsExactly(
            "project: the job names no project; add --project= with one of climate, genome");
  }

  @Test
  void anUnknownProjectIsNamed() {
    assertThat(slurm.srun("--project=gnome").run().told().get(0)).contains("no project 'gnome'");
  }
}
