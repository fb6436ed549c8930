package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Every kind of step is fenced, and a healthy one sees nothing of us. */
@Tag("placement")
class StepsIT extends GuestCase {
  @Test
  void aBatchScriptAndItsStepAreFencedApart() {
    Result job =
        sbatch(
            "--mem 300 --fence-task-mem=50",
            SHOW_FENCE + "; srun --mem 200 " + SHOW_FENCE + " >step.out");
    Fence script = fenceIn(job);
    Fence step = fenceIn(cluster.root("cat step.out"));

    assertThat(job.told()).isEmpty();
    assertThat(script.folder().toString()).contains("/step_batch/");
    assertThat(script.stepMemory()).isEqualTo(300);
    assertThat(script.taskMemory()).as("task limits skip the script").isEqualTo(300);
    assertThat(step.jobMemory()).isEqualTo(300);
    assertThat(step.stepMemory()).isEqualTo(200);
    assertThat(step.taskMemory()).as("srun inherits sbatch's option").isEqualTo(50);
    if (Lab.ownTree()) {
      assertThat(step.folder().toString()).matches(".*/node1/uid_1500/job_\\d+/step_0/task_0");
    }
    assertNothingLeft();
  }

  @Test
  void interactiveAndExternStepsAreCapped() {
    cluster.setup(
        "slurm=PrologFlags=Contain;LaunchParameters=use_interactive_step;"
            + "InteractiveStepOptions=\"--interactive --preserve-env hog -v -r shell 1 shell.go\"");
    cluster.config("JobMemoryCapPerNode=200", "DefaultTaskMemory=50");
    Running salloc = cluster.start("alice", "salloc --mem 400").awaitOutput("held");

    Fence shell = fenceIn(cluster.root("lab-cgroups shell"));
    assertThat(shell.folder().toString()).contains("/step_interactive/");
    assertThat(shell.jobMemory()).isEqualTo(200);
    assertThat(shell.taskMemory()).isEqualTo(200);
    if (!Lab.ownTree()) {
      // Processes adopted from ssh land here, and fire no hook.
      String limit = Lab.v1() ? "memory.limit_in_bytes" : "user/memory.max";
      cluster.root("cat " + shell.jobFolder() + "/step_extern/" + limit).prints("" + (200 << 20));
    }
    cluster.root("touch shell.go");
    salloc.finish().succeeds();
    assertNothingLeft();
  }

  @Test
  void containSpankChangesNothing() {
    assumeFalse(Lab.oldSlurm(), "contain_spank came with Slurm 24.05");
    cluster.setup("slurm=SlurmdParameters=contain_spank");

    Result job =
        cluster.alice(
            "srun --mem 300 --fence-task-mem=40 sh -c '" + SHOW_FENCE + "; hog 80; true'");

    assertThat(new Fence(job.fails().output()).stepMemory()).isEqualTo(300);
    Blamed.TASK.forKillIn(job);
    assertNothingLeft();
  }

  @Test
  void aTaskHasTheDescriptorsSignalsUmaskAndBindingThatItHasWithoutUs() {
    cluster.setup("host=none");
    List<String> stock = taskState();
    assertThat(stock).contains("0: Cpus_allowed_list:\t1", "1: Cpus_allowed_list:\t6");

    cluster.setup();

    assertThat(taskState()).isEqualTo(stock);
  }

  private List<String> taskState() {
    return cluster
        .alice(
            "umask 027; srun -l -n2 -c4 --mem 400 --cpu-bind=map_cpu:1,6 sh -c"
                + " 'ls /proc/self/fd; exec grep -E \"^(Sig[BI]|Umask|Cpus_allowed_list)\""
                + " /proc/self/status' | sort")
        .succeeds()
        .lines();
  }

  @Test
  void stepsThatStartAndEndTogetherAllGetTheirLimits() {
    Job job = salloc("--mem 800 -n1");
    // Each loop's next step begins as another's ends, which may be the job's last.
    job.run(
            "for mem in 150 200 250; do for round in 1 2; do srun --overlap --mem $mem "
                + SHOW_FENCE
                + " >$mem.$round || echo failed; done & done; wait")
        .neverPrints("failed");

    for (int mem : List.of(150, 200, 250)) {
      for (int round : List.of(1, 2)) {
        Fence fence = fenceIn(cluster.root("cat " + mem + "." + round));
        assertThat(fence.jobMemory()).isEqualTo(800);
        assertThat(fence.stepMemory()).isEqualTo(mem);
      }
    }
    job.end();
    assertNothingLeft();
  }

  @Test
  void anAllocationOfNoMemoryIsNoLimit() {
    cluster.setup("memory=no");

    Result job = cluster.alice("srun sh -c '" + SHOW_FENCE + "; env; hog 50'").prints("hog 50 ok");

    // Slurm 22.05 writes the node's memory instead of no limit.
    assertThat(fenceIn(job).jobMemory()).isGreaterThanOrEqualTo(2800);
    job.neverPrints("STEPFENCE_JOB_MEM", "STEPFENCE_STEP_MEM", "stepfence:");
  }

  @Test
  void enforceNoWritesNoLimitAndRefusesNoJob() {
    cluster.config("Enforce=no", "JobMemoryCapPerNode=50");

    cluster
        .alice("srun --mem 300 --fence-min-task-mem=1G sh -c 'cat /proc/self/cgroup; hog 100'")
        .succeeds()
        .prints("hog 100 ok")
        .neverPrints("/stepfence");
  }
}
