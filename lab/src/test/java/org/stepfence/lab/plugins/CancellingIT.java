package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Cluster;

/** A plugin cancels all of what it names, and nothing else. */
class CancellingIT extends PluginCase {
  @BeforeEach
  void loadThePlugin() throws IOException {
    cluster.setup("nodes=2", "slurm=SchedulerParameters=batch_sched_delay=0,bf_interval=1");
    cluster.config(install("Canceller"));
  }

  private String submit(String options, String script) {
    return cluster
        .alice("sbatch --parsable -o out " + options + " --wrap " + Cluster.quote(script))
        .succeeds()
        .output();
  }

  // The element that starts last keeps the array's own id.
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void cancellingAnArrayElementSparesTheOthers(int cancelled) {
    String script =
        "[ $SLURM_ARRAY_TASK_ID = %d ] || exec hog -r spared 1 end; await spared; srun --cancel=job true; await end";
    String array = submit("-a 0-1", script.formatted(cancelled));

    assertThat(cluster.endOf(array + "_" + cancelled))
        .singleElement()
        .asString()
        .startsWith("CANCELLED");
    cluster.root("touch end");
    assertThat(cluster.endOf(array + "_" + (1 - cancelled))).containsExactly("COMPLETED 0:0");
  }

  @Test
  void cancellingALaterComponentCancelsTheWholeJob() {
    String job = submit("-n1 : -n1", "srun --het-group=1 --cancel=job true; await never");

    assertThat(cluster.endOf(job)).hasSize(2).allMatch(end -> end.startsWith("CANCELLED"));
  }

  @Test
  void cancellingAStepReachesAllItsComponentsAndNoOtherStep() {
    String script =
        """
        srun --overlap --het-group=1 hog -r other 1 end &
        await other
        srun --overlap --cancel=step await never : --overlap true
        touch end; wait
        """;
    cluster.endOf(submit("-n1 : -n1", script));

    cluster.root("cat out").prints("task 0: Killed", "hog 1 ok");
  }

  @Test
  void cancellingAStepOfOneComponentReachesAllItsNodesAndSparesTheJob() {
    cluster.setup("nodes=3", "slurm=SchedulerParameters=batch_sched_delay=0,bf_interval=1");
    String script =
        "srun --het-group=0 --cancel=step sh -c '[ $SLURM_PROCID = 0 ] || exec await never'; echo went on";
    cluster.endOf(submit("-N2 : -N1", script));

    cluster.root("cat out").prints("task 1: Killed", "went on");
  }
}
