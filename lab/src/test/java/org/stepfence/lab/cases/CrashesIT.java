package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Any of our processes, or Slurm's, may die at any time: the kernel holds the limits. */
@Tag("faults")
class CrashesIT extends GuestCase {
  @ParameterizedTest
  @CsvSource({
    "systemctl kill -s KILL stepfence, systemctl start stepfence",
    "systemctl stop stepfence, systemctl start stepfence",
    "systemctl kill -s STOP stepfence, systemctl kill -s CONT stepfence"
  })
  void aKillWhileTheServiceIsAwayIsStillToldOnce(String fault, String repair) {
    assumeTrue(Lab.service(), "there is no service");
    Running step =
        cluster.start(
            "alice",
            "srun --mem 100 sh -c 'echo up; await gap; hog 200; echo child $?; await end'");
    step.awaitOutput("up");

    try {
      cluster.root(fault + " && touch gap").succeeds();
      step.awaitOutput("child 137");
    } finally {
      cluster.root(repair).succeeds();
    }

    step.awaitOutput(Blamed.JOB.words);
    cluster.root("touch end");
    assertThat(step.finish().told()).containsOnlyOnce(Blamed.JOB.words);
    assertNothingLeft();
  }

  @Test
  void aStepThatEndsWhileTheServiceIsDownIsCleanedUp() {
    assumeTrue(Lab.service(), "there is no service");
    cluster.setup("host=auto");
    Hogs step = hog("alice", "step", "--mem 200", 10);

    cluster.root("systemctl stop stepfence").succeeds();

    assertThat(step.fence().jobMemory()).isEqualTo(200);
    assertThat(fenceIn(cluster.alice("srun --mem 300 " + SHOW_FENCE)).jobMemory()).isEqualTo(300);
    step.survive();
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aStoppedServiceDoesNotHoldUpScancel() {
    assumeTrue(Lab.service(), "there is no service");
    cluster.setup("slurm=MessageTimeout=10");
    Hogs step = hog("alice", "step", "", 10);

    try {
      cluster.root("systemctl kill -s STOP stepfence && scancel -u alice").succeeds();
      cluster.await(step.gone());
      cluster.assertIdle();
    } finally {
      cluster.root("systemctl kill -s CONT stepfence; systemctl start stepfence").succeeds();
    }

    cluster.root("stepfence sweep").succeeds();
    assertNothingLeft();
  }

  @Test
  void theStraysOfKilledSlurmstepdsEndWithTheirJobsAndLiveJobsAreSpared() {
    Hogs live = hog("alice", "live", "", 1);
    List<Hogs> orphans = Stream.of("a", "b").map(name -> hog("bob", name, "", 1)).toList();
    cluster.root("kill -KILL $(awk '/^PPid/ { print $2 }' a.0/status b.0/status)").succeeds();

    cluster.root("stepfence sweep").succeeds();
    cluster.root("test -e a.0/exe -a -e b.0/exe").succeeds();

    Running starting = cluster.start("alice", "srun hog 1");
    cluster.root("scancel -u bob").succeeds();
    orphans.forEach(orphan -> cluster.await(orphan.gone()));
    cluster.root("pkill -KILL -u bob -x srun");
    starting.finish().succeeds();
    live.survive();
    assertNothingLeft();
  }

  @Test
  void soDoTheyWithoutTheService() {
    cluster.setup("host=embedded");
    Hogs orphan = hog("bob", "orphan", "", 1);
    cluster.root("kill -KILL $(awk '/^PPid/ { print $2 }' orphan.0/status)").succeeds();
    cluster.await("pgrep -f 'Main sweep --wai[t]'");
    cluster.root("test -e orphan.0/exe && scancel -u bob").succeeds();

    cluster.await(orphan.gone());
    cluster.root("pkill -KILL -u bob -x srun");
    cluster.await("! pgrep -f 'sweep-after-ste[p]|sweep --wai[t]'");
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void sweepEndsWhatARequeuedJobLeftButDoesNothingInDoubtOrInADryRun() {
    cluster.setup("host=embedded");
    String id = submit("--requeue", "exec hog -r orphan 1 never");
    // The shell that would sweep goes first.
    cluster.root("await orphan; pkill -KILL -f 'sweep-after-ste[p]'").succeeds();
    cluster.root(
        "kill -KILL $(awk '/^PPid/ { print $2 }' orphan/status); scontrol requeuehold " + id);
    cluster.await("[[ $(squeue -h -o %T) == PENDING ]]");

    cluster.root("stepfence sweep --dry-run").succeeds().prints("job " + id + ": over");
    cluster
        .root("systemctl stop slurmctld; stepfence sweep; systemctl start slurmctld")
        .prints("job " + id + ": left alone")
        .neverPrints("said ''");
    cluster.root("test -e orphan/exe").succeeds();
    cluster.awaitController();
    cluster.root("stepfence sweep").succeeds().prints("job " + id + ": over");
    cluster.root("test ! -e orphan/exe && scancel " + id).succeeds();
    assertNothingLeft();
  }

  @Test
  void aJobOutlivesARestartOfSlurmdAndAReloadOfSystemd() {
    Job job = salloc("--mem 400");
    Hogs step = job.hogs("step", 1, "--overlap --mem 200 --fence-task-mem=50", 10).holding();

    cluster.root("systemctl restart slurmd && systemctl daemon-reload").succeeds();

    Fence fence = step.fence();
    assertThat(List.of(fence.jobMemory(), fence.stepMemory(), fence.taskMemory()))
        .containsExactly(400L, 200L, 50L);
    assertThat(fence.stepCpus()).hasSize(2);
    Blamed.STEP.forKillIn(job.run("srun --overlap --mem 100 hog 150"));
    step.survive();
    job.end();
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aFullRunFailsNewStepsAtWorstAndSparesRunningOnes() {
    Hogs running = hog("alice", "running", "--mem 200", 10);
    try {
      cluster.root("mount -o remount,size=40M /run; cat /dev/zero >/run/full").prints("No space");

      Result next = cluster.alice("srun --mem 300 " + SHOW_FENCE);

      if (next.status() == 0) {
        assertThat(fenceIn(next).jobMemory()).isEqualTo(300);
      } else {
        assertThat(cluster.slurmdLog()).containsPattern("stepfence: .*No space left");
      }
      assertThat(running.fence().jobMemory()).isEqualTo(200);
      running.survive();
    } finally {
      cluster.root("rm /run/full; mount -o remount,size=20% /run").succeeds();
    }
    cluster.alice("srun true").succeeds();
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aFullLogDiskFailsNoJobAndHidesNoKill() {
    String logs = "/var/log/stepfence";
    cluster
        .root(
            "mkdir -p %1$s; mount -t tmpfs -o size=4k,mode=700 full %1$s; cat /dev/zero >%1$s/full"
                .formatted(logs))
        .prints("No space");
    try {
      Result step = cluster.alice("srun --mem 100 sh -c 'hog 200; echo went on'").prints("went on");
      Blamed.JOB.forKillIn(step.fails());
    } finally {
      cluster.root("umount --lazy " + logs).succeeds();
    }
    assertNothingLeft();
  }

  @Test
  void stateFilesThatAreCutShortLoseNoLimit() {
    cluster.config("JobMemoryCapPerNode=300");
    Job job = salloc("--mem 800");
    Hogs first = job.hogs("first", 1, "--overlap", 10).holding();

    cluster
        .root(
            "for f in $(find /run/stepfence -type f -size +0); do truncate -s $(($(stat -c %s $f) / 2)) $f; echo cut $f; done")
        .prints("cut /run/stepfence/");

    assertThat(fenceIn(job.run("srun --overlap " + SHOW_FENCE)).jobMemory()).isEqualTo(300);
    first.survive();
    job.end();
    assertNothingLeft();
  }
}
