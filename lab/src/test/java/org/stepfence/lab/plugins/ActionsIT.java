package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

class ActionsIT extends PluginCase {
  @Test
  void eachActionReachesItsTaskAndEachStepHasItsOwnInstance() throws IOException {
    cluster.config(install("Doer"));
    cluster.write(
        "/lab/show",
        "echo $SEEN/$FROM_CLIENT/$FACTS/${UNWANTED-gone}/$(ulimit -x)/$(ulimit -Hx)/$(printf %s $RAW | od -An -tx1)/$WRAPPED");
    String rest = "/LOCAL/alice batch/gone/77/88/ e9/" + (Lab.oldSlurm() ? "" : "yes");

    Result job =
        cluster
            .alice(
                "salloc -Q -n2 sh -c 'for i in 1 2; do UNWANTED=1 SLURM_JOB_PARTITION=grid srun bash show; done'")
            .succeeds();

    assertThat(job.lines())
        .filteredOn(line -> !line.contains("stepfence:"))
        .containsExactlyInAnyOrder("1" + rest, "2" + rest, "1" + rest, "2" + rest);
    job.prints("stepfence: hello \\x1b[2J%s").neverPrints("doer sees");
    assertThat(cluster.slurmdLog()).contains("doer sees job");
  }
}
