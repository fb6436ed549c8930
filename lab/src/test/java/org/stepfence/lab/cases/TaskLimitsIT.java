package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Limits for each task, and promised minimums. */
@Tag("limits")
class TaskLimitsIT extends GuestCase {
  @Test
  @Tag("own-tree")
  void withoutTaskCgroupEitherOneTaskEndsOrTheUserIsToldThatTheStepWill() {
    cluster.setup("slurm=TaskPlugin=task/affinity");
    cluster.write(
        "task",
        """
        [ $SLURM_PROCID = 1 ] && exec hog -r held 1 end
        await held; hog 200; await end; echo rank 0 went on
        """);

    Running step = cluster.start("alice", "srun -n2 --mem 100 --fence-oom=task sh task");
    boolean endsOneTask = Lab.ownTree() || Lab.v1();
    if (endsOneTask) {
      step.awaitOutput("task 0: ");
      cluster.root("touch end");
    }
    Result result = step.finish().fails().neverPrints("went on");

    if (endsOneTask) {
      result.prints("The whole task is ended", "hog 1 ok").neverPrints("whole step");
    } else {
      result
          .prints("will end the whole step", "The whole step is ended")
          .neverPrints("The whole task", "hog 1 ok");
    }
  }

  @Test
  void manySmallChildrenCountTogetherAndOtherTasksLive() {
    cluster.write(
        "task",
        """
        [ $SLURM_PROCID = 1 ] && exec hog 80 done
        for child in 1 2 3 4 5 6; do hog 25 done & done
        wait -n; echo "a child ended with $?"; touch done; wait
        """);

    Result job = cluster.alice("srun -n2 --mem 600 --fence-task-mem=100 bash task");

    job.prints("a child ended with 137", "hog 80 ok");
    Blamed.TASK
        .forKillIn(job)
        .prints("100 MiB", "rank 0", "--fence-task-mem")
        .neverPrints("rank 1");
  }

  @ParameterizedTest
  @CsvSource({
    "'--fence-task-mem=100,50', 100, 50",
    "--fence-task-mem=share, 200, 200",
    "--fence-task-mem=none, 600, 600",
    "--fence-task-mem=1G, 600, 600",
    "'', 70, 70"
  })
  void eachTasksOwnCgroupShowsItsEffectiveLimit(String option, long first, long rest) {
    cluster.config("DefaultTaskMemory=70");

    Hogs step = salloc("-n3 --mem 600").hogs("step", 3, option, 1).holding();

    assertThat(step.fence(0).taskMemory()).isEqualTo(first);
    assertThat(step.fence(1).taskMemory()).isEqualTo(rest);
    assertThat(step.fence(2).taskMemory()).isEqualTo(rest);
    assertThat(step.variable("STEPFENCE_TASK_MEM")).isEqualTo(Long.toString(first));
    step.survive();
  }

  @Test
  void aStepThatCannotHaveItsMinimumFailsBeforeAnyTaskRuns() {
    cluster.config("JobMemoryCapPerNode=600");

    cluster
        .alice("srun -n2 --mem 1200 --fence-min-task-mem=500 touch ran")
        .fails()
        .prints("500 MiB per task", "leaves 300 MiB", Blamed.SITE_CAP.words);

    cluster.root("test ! -e ran").succeeds();
    cluster.alice("srun -n2 --mem 1200 --fence-min-task-mem=300 touch ran").succeeds();
    assertNothingLeft();
  }

  @Test
  void badOptionsAndRefusalsInABatchJobDrainNoNode() {
    cluster.config("UserMemoryQuota=200");
    for (String client : List.of("srun %s true", "sbatch %s --wrap true", "salloc %s true")) {
      cluster.alice(client.formatted("--fence-task-mem=lots")).fails().prints("stepfence:", "lots");
    }

    sbatch("--mem 800", "srun --fence-min-task-mem=500 true || echo refused; hog 300")
        .prints("refused", Blamed.USER_QUOTA.words, "killed");

    assertNothingLeft();
  }
}
