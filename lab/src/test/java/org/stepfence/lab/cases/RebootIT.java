package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;

/** A node that goes down under a fenced job comes back ready. */
@Tag("slow")
class RebootIT extends GuestCase {
  @Test
  void theUnitsComeBackAndTheNextJobIsFenced() {
    String units = "slurmctld slurmd" + (Lab.service() ? " stepfence" : "");
    cluster.root("systemctl enable " + units).succeeds();
    assertThat(hog("alice", "lost", "--mem 200", 10).fence().jobMemory()).isEqualTo(200);

    cluster.reboot();

    cluster.root("systemctl is-system-running --wait");
    assertThat(cluster.root("systemctl is-active stepfence-jobs " + units).lines())
        .containsOnly("active");
    // Its srun went down with the node, and Slurm keeps such an allocation until it is cancelled.
    cluster.root("scancel -u alice").succeeds();
    assertNothingLeft();
    assertThat(fenceIn(cluster.alice("srun --mem 300 " + SHOW_FENCE)).jobMemory()).isEqualTo(300);
    assertNothingLeft();
  }
}
