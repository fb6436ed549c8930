package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Jobs that are hard to start or to end drain no node and leave nothing. */
@Tag("faults")
class HardJobsIT extends GuestCase {
  @Test
  void aRequeuedJobIsFencedAgainUnderTheSameId() {
    cluster.write("script", "#!/bin/sh\nexec hog -r run${SLURM_RESTART_COUNT:-0} 10 go\n");
    String id = cluster.alice("sbatch --parsable --requeue --mem 300 script").succeeds().output();
    cluster.root("await run0").succeeds();

    cluster.root("scontrol requeue " + id).succeeds();
    cluster.await("[[ $(squeue -h -o %T) == PENDING ]]");
    cluster.root("scontrol update JobId=" + id + " MinMemoryNode=500 StartTime=now+2").succeeds();

    assertThat(fenceIn(cluster.root("await run1; lab-cgroups run1")).jobMemory()).isEqualTo(500);
    cluster.root("touch go");
    assertNothingLeft();
  }

  @Test
  void aJobThatForksWithoutPauseEndsWhenItIsCancelled() {
    Running storm = cluster.start("alice", "srun sh -c 'spawn storm & sleep 1; echo raging; wait'");
    storm.awaitOutput("raging");

    cluster.root("scancel -u alice").succeeds();

    storm.finish().fails();
    assertNothingLeft();
  }

  @Test
  void aFrozenJobEndsWhenItIsCancelled() {
    assumeTrue(Lab.ownTree(), "in Slurm's tree the freezer is Slurm's");
    Hogs step = hog("alice", "step", "", 1);
    cluster.root("stepfence signal " + step.jobId() + " STOP").succeeds();
    cluster.await(step.stopped());

    cluster.root("scancel -s KILL -u alice; scancel -u alice");

    step.srun().finish().fails();
    assertNothingLeft();
  }

  @Test
  void slurmStillSuspendsResumesSignalsAndCancels() {
    Hogs step = hog("alice", "step", "--fence-task-mem=50", 1);
    String id = step.jobId();

    cluster.root("scontrol suspend " + id).succeeds();
    cluster.await(step.stopped());
    cluster.root("scontrol resume " + id).succeeds();
    cluster.await("! " + step.stopped());
    cluster.root("scancel -s USR1 " + id).succeeds();
    step.srun().finish().prints("User defined signal 1");

    Hogs suspended = hog("alice", "suspended", "", 1);
    cluster.root("scontrol suspend " + suspended.jobId()).succeeds();
    cluster.await(suspended.stopped());
    cluster.root("scancel -u alice").succeeds();
    assertThat(suspended.srun().finish().fails().told()).isEmpty();
    assertNothingLeft();
  }

  @Test
  void aJobOfOneMebibyteDiesAlone() {
    Blamed.JOB.forKillIn(cluster.alice("srun --mem 1M hog 50").fails());
    sbatch("--mem 1M", "hog 50").neverPrints("hog 50 ok");

    assertNothingLeft();
  }

  @Test
  void aJobInItsOwnMountNamespaceIsFencedAndTold() {
    cluster.write("/etc/slurm/job_container.conf", "AutoBasePath=true\nBasePath=/var/tmp/jobs\n");
    cluster.setup("slurm=JobContainerType=job_container/tmpfs;PrologFlags=Contain");

    Result job =
        cluster.alice(
            "srun --mem 100 sh -c 'touch /tmp/private; " + SHOW_FENCE + "; hog 200; true'");

    assertThat(new Fence(job.output()).jobMemory()).isEqualTo(100);
    Blamed.JOB.forKillIn(job);
    cluster.root("test ! -e /tmp/private").succeeds();
    assertNothingLeft();
  }
}
